// Starts the page.

import { Refusal } from "./core/api.js";
import { followEvents } from "./core/connection.js";
import { $ } from "./core/dom.js";
import { showFailure } from "./core/messages.js";
import { paired } from "./core/pairing.js";
import { openView } from "./core/router.js";
import "./talk/composer.js";
import "./talk/controls.js";
import "./talk/transcript.js";
import "./views/history.js";
import "./views/lists.js";
import "./views/memories.js";
import "./views/modes.js";
import "./views/notes.js";
import "./views/notices.js";
import "./views/photos.js";
import "./views/privacy.js";
import "./views/questions.js";
import "./views/settings.js";
import "./views/spend.js";
import "./views/tasks.js";
import "./views/timers.js";

// Whatever fails is shown, and only a bug is logged too.
addEventListener("unhandledrejection", (event) => {
  showFailure(event.reason);
  if (event.reason instanceof Refusal) event.preventDefault();
});

if (await paired()) {
  $("app").hidden = false;
  openView();
  followEvents();
}
