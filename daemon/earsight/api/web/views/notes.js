// The notes of meetings. One is read from the daemon only while it is open.

import { call, get, ignoring } from "../core/api.js";
import { $, button, fill, h } from "../core/dom.js";
import { confirmErasing, field, openDialog } from "../core/forms.js";
import { markdown } from "../core/markdown.js";
import { listing, refreshWhileVisible } from "../core/router.js";
import { when } from "../core/time.js";

function whole({ id, markdown: text, version }) {
  const path = `/v1/notes/${id}`;
  const edit = () =>
    openDialog({
      title: "Edit the note",
      content: field(
        "Its text, in Markdown",
        h("textarea", { name: "markdown", value: text, rows: 12 }),
      ),
      verb: "Save",
      action: (values) => call("PUT", path, { ...values, version }),
    });
  const summarise = () =>
    openDialog({
      title: "Summarise this note?",
      content: h("p", "Its text goes to Google."),
      verb: "Summarise",
      action: () => call("POST", `${path}/summary`),
    });
  const erase = () =>
    confirmErasing("Erase this note?", "It goes for good, with the turns that drew on it.", () =>
      call("DELETE", path),
    );
  return h(
    "div.stack",
    h("div.result", { tabIndex: 0, role: "group", ariaLabel: "The note" }, markdown(text)),
    h(
      "div.buttons",
      button("Edit", edit),
      button("Summarise", summarise),
      button("Erase", erase, { kind: "danger" }),
    ),
  );
}

function card({ id, at, title }) {
  const body = h("div");
  const details = h(
    "details",
    h("summary", h("h3", title || "Notes"), h("small", ` ${when(at)}`)),
    body,
  );
  details.ontoggle = async () => {
    const note = details.open && (await get(`/v1/notes/${id}`).catch(ignoring("not_found")));
    fill(body, note ? [note] : [], whole);
  };
  return h("article.entry", details);
}

const show = listing($("notes"), card);
refreshWhileVisible($("notes"), "mode tool changed", async () => {
  await show("/v1/notes?limit=5", "No notes yet. Start the mode Notes, under Tasks.");
  for (const details of $("notes").querySelectorAll("details[open]")) await details.ontoggle();
});
