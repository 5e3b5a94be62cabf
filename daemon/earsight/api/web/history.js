// The stored conversations.

import { call, emit } from "./api.js";
import { $, h, link, when } from "./dom.js";
import { keepFresh, showListing } from "./views.js";

function turn({ heard, said, outcome, sources }) {
  return h(
    "li",
    heard && h("h3.prose", heard),
    h("p.prose", said, outcome !== "answered" && h("small", ` (${outcome})`)),
    sources.map((source) => h("p.quiet", link(source))),
  );
}

function card({ id, at, turn_count, turns }) {
  const erase = () =>
    confirm("Erase this conversation for good?") &&
    call("DELETE", `/v1/history/${id}`).then(() => emit("view"));
  const shown = turn_count > turns.length ? ` · ${turns.length} of ${turn_count} turns` : "";
  return h(
    "article.card",
    h("div.between", h("small", when(at) + shown), h("button.danger", { onclick: erase }, "Erase")),
    h("ul.rows", turns.map(turn)),
  );
}

keepFresh("history", "state forgotten", () => {
  const query = new URLSearchParams({ limit: 10, q: $("search").q.value });
  const nothing = $("search").q.value ? "Nothing matches." : "No conversations are stored.";
  return showListing($("conversations"), `/v1/history?${query}`, card, nothing);
});

$("search").onsubmit = (event) => {
  event.preventDefault();
  emit("view");
};
