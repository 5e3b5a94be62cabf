// The state, and the ways to ask: typing, a tap, and holding to talk.

import { call, on, serially, sleep } from "./api.js";
import { sendGesture } from "./device.js";
import { $ } from "./dom.js";

const LAST_WORD_MS = 200; // audio takes longer to reach the daemon than a button does

const hold = $("hold");
const isHeld = () => hold.getAttribute("aria-pressed") === "true";

const gesture = serially(async (kind) => {
  if (kind === "release") await sleep(LAST_WORD_MS);
  if (!sendGesture(kind)) await call("POST", "/v1/gestures", { kind });
});

function setHeld(held) {
  if (held === isHeld()) return;
  hold.setAttribute("aria-pressed", held);
  gesture(held ? "hold" : "release");
}

function showState(state) {
  document.body.dataset.state = state;
  $("state").textContent = state[0].toUpperCase() + state.slice(1);
  $("private").setAttribute("aria-pressed", state === "private");
  const idle = ["asleep", "private", "offline"].includes(state);
  $("tap").textContent = idle ? "Listen" : "Stop";
  for (const id of ["tap", "hold"]) $(id).disabled = state === "private" || state === "offline";
}

async function ask(event) {
  event.preventDefault();
  const text = $("question").value;
  $("question").value = "";
  try {
    await call("POST", "/v1/ask", { text, speak: true });
  } catch (error) {
    $("question").value ||= text;
    throw error;
  }
}

const holdingKey = (held) => (event) => {
  if (event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  setHeld(held);
};

hold.onpointerdown = (event) => {
  hold.setPointerCapture(event.pointerId);
  setHeld(true);
};
hold.onpointerup = hold.onpointercancel = hold.onblur = () => setHeld(false);
hold.onkeydown = holdingKey(true);
hold.onkeyup = holdingKey(false);
hold.oncontextmenu = (event) => event.preventDefault();
// A screen reader can click but not hold, so its clicks take turns to hold and to release.
hold.onclick = (event) => event.detail === 0 && setHeld(!isHeld());

$("ask").onsubmit = ask;
$("tap").onclick = () => gesture("tap");
$("private").onclick = () =>
  call("PUT", "/v1/privacy", { private: document.body.dataset.state !== "private" });
on("state", ({ state }) => showState(state));
on("offline", () => showState("offline"));
