// Which view is open, by the address: #/history/12. A view holds nothing while it cannot be seen.

import { emit, get, on, reloadOn } from "./api.js";
import { $, button, fill, h } from "./dom.js";

const tabs = new Map(
  [...document.querySelectorAll("nav a")].map((tab) => [tab.hash.slice(2), tab]),
);
const isVisible = (element) => element.offsetParent !== null;

// The view's name, and then its own parts of the address.
export const address = () => location.hash.split("/").slice(1);

export function openView() {
  const name = tabs.has(address()[0]) ? address()[0] : "talk";
  const side = name === "talk" ? "today" : name; // which a wide screen shows beside the talk
  document.body.dataset.view = name;
  const current = isVisible($("side")) ? side : name;
  for (const [view, tab] of tabs) {
    tab.setAttribute("aria-current", view === current ? "page" : "false");
    if (view !== "talk") $(view).hidden = view !== side;
  }
  document.title = `${tabs.get(current).textContent} · earsight`;
  emit("view");
}

// Keeps `into` up to date while it can be seen, and else empty, so nothing erased lingers in it.
export function refreshWhileVisible(into, events, load) {
  const view = into.closest("#side > section");
  const clear = () => isVisible(view) || into.replaceChildren();
  into.classList.add("fetched");
  on("view", clear);
  on("long_offline", () => into.replaceChildren());
  reloadOn(`view ${events}`, async () => {
    if (isVisible(view)) await load();
    clear();
  });
}

// Gives a function that shows a listing in `into`, with a button for each further page.
export function listing(into, render) {
  let [shown, pages] = ["", 1];
  const more = { more: true };
  const showMore = () => {
    pages++;
    emit("view");
  };
  return async (path, nothing) => {
    if (path !== shown) [shown, pages] = [path, 1];
    const rows = [];
    let offset = 0;
    for (let page = 0; page < pages && offset !== undefined; page++) {
      const { items, next } = await get(`${path}&offset=${offset}`);
      rows.push(...items);
      offset = next;
    }
    if (offset) rows.push(more);
    fill(into, rows.length ? rows : [nothing], (row) => {
      if (row === nothing) return h("p.quiet", nothing);
      return row === more ? h("div.buttons", button("Show more", showMore)) : render(row);
    });
  };
}

export function searchQuery(form) {
  form.oninput = () => emit("view");
  form.onsubmit = (event) => event.preventDefault();
  return () => encodeURIComponent(form.q.value.trim());
}

addEventListener("hashchange", () => {
  $("side").scrollTop = $("frame").scrollTop = 0;
  openView();
});

let sideWasVisible;
new ResizeObserver(() => {
  const sideIsVisible = isVisible($("side"));
  if (sideIsVisible !== sideWasVisible) openView();
  sideWasVisible = sideIsVisible;
  // A keyboard that opens may change the layout under the field that it is for.
  if (document.activeElement.matches("input"))
    document.activeElement.scrollIntoView({ block: "nearest" });
}).observe($("app"));
