// Starts and stops modes. One that is on is named above every view, since it may be capturing.

import { call, get, ignoring, reloadOn } from "../core/api.js";
import { $, button, capitalized, h } from "../core/dom.js";
import { decimal, field, openDialog, select } from "../core/forms.js";
import { listing, refreshWhileVisible } from "../core/router.js";
import { when } from "../core/time.js";

const ABOUT = {
  notes: "A title, if you like",
  guide: "The steps, one to a line",
  interpret: "The two languages, as in English and Spanish",
  watch: "What to watch for",
};

function row({ id, mode, about, ends_at, announced }) {
  const stop = () => call("DELETE", `/v1/modes/${id}`).catch(ignoring("not_found"));
  return h(
    "article.entry",
    h(
      "div.between",
      h("h3", capitalized(mode)),
      h("small", announced ? `until ${when(ends_at)}` : "starting"),
    ),
    about && h("p.prose", about.slice(0, 300)),
    h("div.buttons", button("Stop", stop, { about: mode })),
  );
}

async function start() {
  const { modes } = await get("/v1/choices");
  const choice = select(
    "mode",
    modes.map(({ id }) => [id, capitalized(id)]),
  );
  const [does, about] = [h("p.quiet"), h("span")];
  const minutes = h("input", { name: "minutes", inputMode: "decimal", required: true });
  choice.onchange = () => {
    const { id, request, default_minutes } = modes[choice.selectedIndex];
    does.textContent = `earsight will ${request}.`;
    about.textContent = ABOUT[id] ?? "What it is about";
    minutes.value = default_minutes;
  };
  choice.onchange();
  openDialog({
    title: "Start a mode",
    content: [
      field("Mode", choice),
      does,
      field(about, h("textarea", { name: "about", rows: 3 })),
      field("Minutes at most", minutes),
    ],
    verb: "Start",
    action(values) {
      const range = { least: 1, most: modes[choice.selectedIndex].longest_minutes };
      return call("POST", "/v1/modes", { ...values, minutes: decimal(values.minutes, range) });
    },
  });
}

$("new-mode").onclick = start;

const show = listing($("modes"), row);
refreshWhileVisible($("modes"), "mode changed", () => show("/v1/modes?", "No mode is on."));

reloadOn("mode changed", async () => {
  const { items } = await get("/v1/modes");
  const sentence = ({ mode, ends_at }) => `Mode ${capitalized(mode)} is on until ${when(ends_at)}.`;
  $("modes-on").textContent = items.map(sentence).join(" ");
});
