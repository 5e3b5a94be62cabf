// What earsight remembers.

import { blob, call } from "../core/api.js";
import { $, button, h, picture } from "../core/dom.js";
import { confirmErasing, field, openDialog } from "../core/forms.js";
import { listing, refreshWhileVisible, searchQuery } from "../core/router.js";
import { when } from "../core/time.js";

function write(title, method, path, { text = "", preference = false } = {}) {
  openDialog({
    title,
    content: [
      field(
        "What to remember",
        h("textarea", { name: "text", value: text, required: true, rows: 4, maxLength: 2000 }),
      ),
      h(
        "label.choice",
        h("input", { type: "checkbox", name: "preference", checked: preference }),
        "A preference, which goes with every question",
      ),
    ],
    verb: "Save",
    action: (values) =>
      call(method, path, { text: values.text, preference: "preference" in values }),
  });
}

function card(memory) {
  const [path, about] = [`/v1/memories/${memory.id}`, memory.text];
  const erase = () =>
    confirmErasing(
      "Erase this memory?",
      "It goes for good, with the turns that stored it or drew on it.",
      () => call("DELETE", path),
    );
  const entry = h(
    "article.entry",
    h(
      "small",
      when(memory.at),
      memory.preference && " · preference",
      !memory.confirmed && " · not confirmed by you",
    ),
    h("p.prose", memory.text),
    h(
      "div.buttons",
      button("Edit", () => write("Edit the memory", "PATCH", path, memory), { about }),
      button("Erase", erase, { about, kind: "danger" }),
    ),
  );
  if (memory.picture)
    blob(memory.picture).then(
      (data) => entry.lastChild.before(picture(data, "What you saw then")),
      () => {},
    );
  return entry;
}

$("new-memory").onclick = () => write("New memory", "POST", "/v1/memories");

const [show, query] = [listing($("memories"), card), searchQuery($("search-memories"))];
refreshWhileVisible($("memories"), "tool state changed", () =>
  show(
    `/v1/memories?limit=5&q=${query()}`,
    query() ? "Nothing matches." : "Nothing is remembered.",
  ),
);
