// Starts the page.

import { Refusal, on } from "./api.js";
import { followEvents } from "./connection.js";
import { $ } from "./dom.js";
import { say, unsay } from "./messages.js";
import { paired } from "./pairing.js";
import { openView } from "./views.js";
import "./composer.js";
import "./controls.js";
import "./history.js";
import "./lists.js";
import "./memories.js";
import "./modes.js";
import "./notes.js";
import "./notices.js";
import "./photos.js";
import "./privacy.js";
import "./questions.js";
import "./settings.js";
import "./spend.js";
import "./tasks.js";
import "./timers.js";
import "./transcript.js";

// Whatever fails is said, and only a bug is logged too.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  say("failure", reason.code === "unreachable" ? "That did not reach earsight." : reason.message);
  if (reason instanceof Refusal) event.preventDefault();
});
on("view", () => unsay("failure"));

if (await paired()) {
  $("app").hidden = false;
  openView();
  followEvents();
}
