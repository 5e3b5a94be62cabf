// The questions that wait for the network.

import { call } from "../core/api.js";
import { $, button, h } from "../core/dom.js";
import { listing, refreshWhileVisible } from "../core/router.js";
import { when } from "../core/time.js";
import { draft } from "../talk/composer.js";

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
refreshWhileVisible($("questions"), "state changed", () =>
  show("/v1/questions?limit=20", "None is waiting."),
);
