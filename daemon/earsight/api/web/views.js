// Which view is open. A side view is loaded only while it can be seen.

import { emit, get, on, serially } from "./api.js";
import { $, h } from "./dom.js";

const wide = matchMedia("(width >= 56rem)");
const tabs = [...document.querySelectorAll("nav button")];

export function openView(name) {
  if (name === "talk" && wide.matches) name = "today";
  document.body.dataset.view = name;
  for (const tab of tabs) {
    const { view } = tab.dataset;
    tab.setAttribute("aria-current", view === name);
    if (view !== "talk") $(view).hidden = view !== name;
  }
  emit("view");
}

export function keepFresh(view, events, load) {
  const refresh = serially(load);
  on(`view online ${events}`, () => document.body.dataset.view === view && refresh());
}

// Fills `into` with a listing's first page, and a button for each further one.
export async function showListing(into, path, card, nothing) {
  async function page(offset) {
    const { items, next } = await get(`${path}&offset=${offset}`);
    const more = h("button", "Show more");
    more.onclick = async () => more.replaceWith(...(await page(next)));
    return [...items.map(card), ...(next ? [more] : [])];
  }
  const cards = await page(0);
  into.replaceChildren(...(cards.length ? cards : [h("p.nothing", nothing)]));
}

for (const tab of tabs) tab.onclick = () => openView(tab.dataset.view);
wide.onchange = () => openView(document.body.dataset.view);
