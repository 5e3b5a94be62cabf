// Privacy, and forgetting.

import { call, emit, get, on, reloadOn, serially } from "../core/api.js";
import { $, h, oneAtATime } from "../core/dom.js";
import { field, openDialog, select } from "../core/forms.js";
import { showMessage } from "../core/messages.js";
import { when } from "../core/time.js";

const PRIVATE_FOR = [
  [15, "15 minutes"],
  [60, "1 hour"],
  [240, "4 hours"],
  [720, "12 hours"],
];
const SPANS = [
  [10, "The last 10 minutes"],
  [60, "The last hour"],
  [1440, "The last 24 hours"],
  [10_080, "The last 7 days"],
  [52_560_000, "Everything"],
];
const STAYS =
  "What stays: timers that are set, schedules, saved agents, other files in the workspace, " +
  "backups that you made, the costs, and the record of what was sent. " +
  "What Gemini Live was sent cannot be taken back.";

let isPrivate = false; // as last heard, so it holds while offline

function goPrivateForAWhile() {
  openDialog({
    title: "Private for a while",
    content: field("The microphone and the camera stay off for", select("minutes", PRIVATE_FOR)),
    verb: "Go private",
    action: ({ minutes }) =>
      call("PUT", "/v1/privacy", { private: true, minutes: Number(minutes) }),
  });
}

function forget() {
  const [span, preview] = [select("minutes", SPANS), h("p", { role: "status" })];
  span.onchange = serially(async () => {
    preview.textContent = "Counting…";
    preview.textContent = (
      await get(`/v1/forget?minutes=${span.value}`).catch((error) => error)
    ).message;
  });
  openDialog({
    title: "Forget",
    content: [field("How far back", span), preview, h("p.quiet", STAYS)],
    verb: "Erase",
    kind: "danger",
    async action({ minutes }) {
      const { message } = await call("POST", "/v1/forget", { minutes: Number(minutes) });
      showMessage("forgotten", message, { tone: "neutral" });
    },
  });
  span.onchange();
}

$("private").onclick = oneAtATime(() => call("PUT", "/v1/privacy", { private: !isPrivate }));
$("private-for").onclick = goPrivateForAWhile;
$("forget").onclick = forget;

on("state", ({ state }) => {
  if (isPrivate === (state === "private")) return;
  isPrivate = !isPrivate;
  emit("privacy");
  $("private").setAttribute("aria-pressed", isPrivate);
});
reloadOn("state changed settings", async () => {
  const privacy = isPrivate ? await get("/v1/privacy") : {};
  const end = privacy.until ? when(privacy.until) : "you end it";
  $("private-until").textContent = privacy.private ? `Private until ${end}.` : "";
});
