// The lists. A ticked item stays in its place, so that nothing moves under a thumb.
// They are loaded whichever view is open, so that they are still there in a shop with no signal.

import { call, get, ignoring, reloadOn } from "../core/api.js";
import { $, button, capitalized, fill, h, iconButton } from "../core/dom.js";
import { errorLine, field, onEntry, openDialog } from "../core/forms.js";

const pathOf = (name) => `/v1/lists/${encodeURIComponent(name)}`;
const itemInput = (more) =>
  h("input", { name: "item", required: true, maxLength: 10_000, autocomplete: "off" }, more);

function row(name, { id, item, done }) {
  const path = `${pathOf(name)}/${id}`;
  const tick = h("input", { type: "checkbox", checked: done });
  tick.onchange = async () => {
    const wanted = tick.checked;
    try {
      await call("PATCH", path, { done: wanted });
    } catch (error) {
      tick.checked = !wanted;
      throw error;
    }
  };
  const edit = () =>
    openDialog({
      title: "Edit the item",
      content: field("Item", itemInput({ value: item })),
      verb: "Save",
      action: (values) => call("PATCH", path, values),
    });
  return h(
    "li.item",
    h("label.choice", tick, h("span.prose", item)),
    iconButton("edit", "Edit", edit, item),
    iconButton("bin", "Remove", () => call("DELETE", path).catch(ignoring("not_found")), item),
  );
}

function card(name) {
  const adding = h(
    "form.inline",
    itemInput({ ariaLabel: `Add to ${name}`, placeholder: "Add an item" }),
    h("button", "Add"),
    errorLine(),
  );
  onEntry(adding, async (values) => {
    const { duplicate } = await call("POST", pathOf(name), values);
    if (duplicate)
      adding.querySelector(".error").textContent = `“${values.item}” is on the list already.`;
  });
  const clear = button("Remove ticked", () => call("POST", `${pathOf(name)}/clear_done`), {
    about: name,
  });
  return h(
    "div.card.list",
    h("h2", capitalized(name)),
    h("ul.rows"),
    adding,
    h("div.buttons.when-ticked", clear),
  );
}

async function itemsOf(name, offset = 0) {
  const { items, next } = await get(`${pathOf(name)}?all=true&limit=1000&offset=${offset}`);
  return next ? [...items, ...(await itemsOf(name, next))] : items;
}

reloadOn("lists changed", async () => {
  const names = (await get("/v1/lists")).items.map(({ id }) => id).sort();
  const contents = await Promise.all(names.map((name) => itemsOf(name)));
  fill($("lists"), names, card);
  names.forEach((name, i) => {
    const items = contents[i].sort((a, b) => a.id - b.id);
    fill($("lists").children[i].querySelector("ul"), items, (item) => row(name, item));
  });
});

$("new-list").onclick = () =>
  openDialog({
    title: "New list",
    content: [
      field(
        "Name",
        h("input", { name: "list", value: "shopping", required: true, maxLength: 200 }),
      ),
      field("First item", itemInput()),
    ],
    verb: "Add",
    action: ({ list, item }) => call("POST", pathOf(list.trim()), { item }),
  });
