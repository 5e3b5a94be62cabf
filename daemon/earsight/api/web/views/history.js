// The stored conversations. #/history/12/34 is the whole of conversation 12, at its turn 34.

import { call, get, ignoring } from "../core/api.js";
import { $, asLines, badge, button, citation, fill, h } from "../core/dom.js";
import { confirmErasing } from "../core/forms.js";
import { address, listing, refreshWhileVisible, searchQuery } from "../core/router.js";
import { when } from "../core/time.js";

const query = searchQuery($("search"));
const opened = () =>
  address()[0] === "history" && /^\d+$/.test(address()[1]) ? address()[1] : null;

function toolCall({ tool, arguments: given, outcome, approved_by, response }) {
  return h(
    "details.call",
    h("summary", `${tool.replaceAll("_", " ")} `, badge(outcome)),
    h("pre", { tabIndex: 0 }, [asLines(given), asLines(response)].filter(Boolean).join("\n\n")),
    approved_by && h("small", `Allowed by: ${approved_by}`),
  );
}

function turn({ id, heard, said, outcome, calls, sources }, href) {
  const title = heard || (href && "Open");
  return h(
    "li.turn",
    { id: `turn-${id}`, tabIndex: -1 },
    title && h("h3.prose", href ? h("a", { href }, title) : title),
    calls.map(toolCall),
    h("p.prose", said, outcome !== "answered" && h("small", ` (${outcome})`)),
    sources.map((source) => h("p.source", citation(source))),
  );
}

function card({ id, at, turn_count, turns }) {
  const erase = () =>
    confirmErasing(
      "Erase this conversation?",
      "It goes for good. Memories, list items and timers that it made stay.",
      async () => {
        await call("DELETE", `/v1/history/${id}`);
        if (opened()) location.replace("#/history");
      },
    );
  const isPart = turn_count > turns.length;
  return h(
    "article.card",
    h(
      "div.between",
      h("h2", when(at)),
      button("Erase", erase, { about: when(at), kind: "danger" }),
    ),
    isPart && h("p", h("a", { href: `#/history/${id}` }, `Show all ${turn_count} turns`)),
    h(
      "ul.rows",
      turns.map((each) => turn(each, !opened() && `#/history/${id}/${each.id}`)),
    ),
  );
}

const showMany = listing($("conversations"), card);
let shownAt = "";

async function showOne(id) {
  const conversation = await get(`/v1/history/${id}`).catch(ignoring("not_found"));
  const gone = "This conversation is no longer stored.";
  fill($("conversations"), [conversation ?? gone], conversation ? card : () => h("p.quiet", gone));
}

refreshWhileVisible($("conversations"), "state tool changed", async () => {
  const [id, moved] = [opened(), shownAt !== location.hash];
  shownAt = location.hash;
  [$("search").hidden, $("all-conversations").hidden] = [Boolean(id), !id];
  if (moved) $("conversations").replaceChildren();
  if (!id)
    return showMany(
      `/v1/history?limit=10&q=${query()}`,
      query() ? "Nothing matches." : "No conversations are stored.",
    );
  await showOne(id);
  if (moved) (document.getElementById(`turn-${address()[2]}`) ?? $("all-conversations")).focus();
});
