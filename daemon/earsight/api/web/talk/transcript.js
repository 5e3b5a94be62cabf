// The conversation as it happens.

import { blob, on, serially } from "../core/api.js";
import { $, citation, h, picture } from "../core/dom.js";

const MOST_ENTRIES = 200;
const NAMES = { wearer: "You: ", model: "Gemini: ", device: "earsight: " };

const log = $("transcript");
let open = null; // the bubble that further words of the same speaker join
let frame = null;

function autoscroll(change) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 80;
  change();
  while (log.childElementCount > MOST_ENTRIES) log.firstElementChild.remove();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

function add(entry) {
  open = null;
  autoscroll(() => log.append(entry));
}

// A note may come in the middle of a sentence, so it leaves the bubble open.
function note(...content) {
  autoscroll(() => log.append(h("p.aside", ...content)));
}

function showWords({ speaker, text }) {
  if (open?.classList.contains(speaker) && speaker !== "device") {
    return autoscroll(() => open.append(text));
  }
  const bubble = h(`p.said.prose.${speaker}`, text.trimStart());
  bubble.dataset.who = NAMES[speaker];
  add(bubble);
  open = bubble;
}

// Its place is taken at once, so that it stays before the answer however slowly it loads.
function showFrame() {
  frame?.remove();
  const figure = (frame = h(
    "figure.frame",
    h("img", { alt: "" }),
    h("figcaption", "Sent to Gemini"),
  ));
  autoscroll(() => log.append(figure));
  loadFrame(figure).catch(() => figure.remove());
}

const loadFrame = serially(async (figure) => {
  if (!figure.isConnected) return;
  const image = picture(await blob("/v1/picture"), "The picture that was sent");
  figure.firstElementChild.replaceWith(image);
});

function clear() {
  open = null;
  log.replaceChildren();
}

const SHOWN = {
  transcript: showWords,
  picture: showFrame,
  text: ({ text }) => add(h("p.shown.prose", text)),
  source: (source) => note("Source: ", citation(source)),
  tool: ({ name, outcome }) => note(`${name.replaceAll("_", " ")} · ${outcome}`),
  state({ state }) {
    if (state === "private") frame?.remove();
    if (state !== "thinking" && state !== "speaking") open = null;
  },
};

for (const [type, show] of Object.entries(SHOWN)) on(type, show);
on("forgotten long_offline", clear);
// The daemon alone keeps the conversation, so what was erased meanwhile does not come back.
on("replay", ({ events }) => {
  clear();
  for (const event of events) SHOWN[event.type](event);
});

// A notice or the keyboard takes room, and the newest words should stay in sight.
new ResizeObserver(() => (log.scrollTop = log.scrollHeight)).observe(log);
