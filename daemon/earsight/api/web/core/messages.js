// Messages in a strip above the page, where they cover nothing. Each stays until it is dismissed,
// or until its topic has a newer one.

import { on } from "./api.js";
import { $, fill, h, iconButton, withCode } from "./dom.js";

const REWORDED = {
  unreachable: "earsight did not answer, so that may not have been done.",
  private: "That cannot be done while private. Press Private to end it.",
};

const messages = new Map();

function message({ topic, text, dismissible, tone }) {
  const dismiss = dismissible && iconButton("close", "Dismiss", () => clearMessage(topic), text);
  return h(`div.message.${tone}`, h("p", { tabIndex: 0 }, withCode(text)), dismiss);
}

export function showMessage(topic, text, { dismissible = true, tone = "bad" } = {}) {
  messages.set(topic, { topic, text, dismissible, tone });
  fill($("messages"), [...messages.values()], message);
}

export function clearMessage(topic) {
  if (messages.delete(topic)) fill($("messages"), [...messages.values()], message);
}

// Why the last action failed. It also goes with any change that may have ended its cause.
export const showFailure = ({ code, message }) => showMessage("failure", REWORDED[code] ?? message);
on("view problem_cleared settings privacy", () => clearMessage("failure"));
