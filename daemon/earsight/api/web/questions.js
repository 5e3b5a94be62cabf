// The questions that wait for the network.

import { call } from "./api.js";
import { draft } from "./composer.js";
import { $, button, h } from "./dom.js";
import { when } from "./time.js";
import { keepFresh, listing } from "./views.js";

function row({ id, at, text, has_picture }) {
  const about = text ?? "A spoken question";
  const drop = () => call("DELETE", `/v1/questions/${id}`);
  async function edit() {
    await drop();
    draft(text);
    location.hash = "/talk";
  }
  return h(
    "article.entry",
    h("small", when(at), has_picture && " · with a picture"),
    h("p.prose", about),
    h(
      "div.buttons",
      text && !has_picture && button("Edit", edit, { about }),
      button("Drop", drop, { about }),
    ),
  );
}

const show = listing($("questions"), row);
keepFresh($("questions"), "state changed", () =>
  show("/v1/questions?limit=20", "None is waiting."),
);
