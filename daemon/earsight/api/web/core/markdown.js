// Shows Markdown. The daemon parses it, and only these elements are ever built from it.

import { call } from "./api.js";
import { h, link } from "./dom.js";

const LONGEST = 100_000;
const DEEPEST = 40;
const ELEMENTS = new Set(
  "p ul ol li blockquote pre code strong em s hr br table thead tbody tr th td".split(" "),
);

function element({ tag, text, attributes: { href, src, start } }) {
  if (!tag) return text;
  if (tag === "a") return link(href);
  if (tag === "img") return link(src, text || src); // loading it would tell its host
  if (/^h\d$/.test(tag)) return h("h4");
  const scrolls = (tag === "table" || tag === "pre") && { tabIndex: 0 };
  return h(ELEMENTS.has(tag) ? tag : "span", start && { start }, scrolls, text);
}

function build(items) {
  const open = [document.createDocumentFragment()];
  for (const item of items) {
    if (item.nesting < 0) {
      open.pop();
      continue;
    }
    const made = element(item);
    open[Math.min(open.length - 1, DEEPEST)].append(made);
    if (item.nesting > 0) open.push(made);
  }
  return open[0];
}

// It shows the plain text until that has been parsed, and for good if it cannot be.
export function markdown(text) {
  const into = h("div.markdown", h("p.prose", text));
  if (text.length <= LONGEST) {
    call("POST", "/v1/markdown", { text }).then(
      ({ items }) => into.replaceChildren(build(items)),
      () => {},
    );
  }
  return into;
}
