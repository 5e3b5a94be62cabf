// The state, and the two buttons that stand for the glasses' own: a tap, and holding to talk.

import { call, on, serially, sleep } from "../core/api.js";
import { $, capitalized } from "../core/dom.js";
import { clearMessage, showMessage } from "../core/messages.js";
import { sendGesture } from "../phone/device.js";

const SHORTEST_HOLD_MS = 200; // the daemon keeps the audio from longer ago than this
const LAST_WORD_MS = 200; // audio takes longer to reach the daemon than a button does
const DOUBLE_CLICK_MS = 500;

const [tap, hold] = [$("tap"), $("hold")];
let state = "connecting";
let online = true;
let pressing = null; // the timer that makes a press a hold
let pressedAt = 0;
let tappedAt = -Infinity;

const isHeld = () => hold.getAttribute("aria-pressed") === "true";
const isUsable = () => online && state !== "private";

const gesture = serially(async (kind) => {
  if (kind === "release") await sleep(LAST_WORD_MS);
  if (!sendGesture(kind)) await call("POST", "/v1/gestures", { kind });
});

async function setHeld(held) {
  if (held === isHeld() || (held && !isUsable())) return;
  hold.setAttribute("aria-pressed", held);
  try {
    await gesture(held ? "hold" : "release");
  } catch (error) {
    hold.setAttribute("aria-pressed", false);
    throw error;
  }
}

function press({ timeStamp }) {
  if (pressing !== null) return; // a key repeats
  pressedAt = timeStamp;
  pressing = setTimeout(setHeld, SHORTEST_HOLD_MS, true);
}

function letGo() {
  if (pressing === null) return;
  clearTimeout(pressing);
  pressing = null;
  setHeld(false);
}

function release(event) {
  if (isHeld()) clearMessage("hint");
  else if (pressing !== null && isUsable() && event.timeStamp - pressedAt < SHORTEST_HOLD_MS) {
    showMessage("hint", "Keep the button pressed while you talk.", { tone: "neutral" });
  }
  letGo();
}

function show() {
  const shown = online ? state : "offline";
  document.body.dataset.state = shown;
  $("state").textContent = capitalized(shown);
  tap.textContent = ["asleep", "private", "offline"].includes(shown) ? "Listen" : "Stop";
  for (const each of [tap, hold]) each.setAttribute("aria-disabled", !isUsable());
}

const withKey = (action) => (event) => {
  if (event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  action(event);
};

hold.onpointerdown = (event) => {
  hold.setPointerCapture(event.pointerId);
  press(event);
};
hold.onpointerup = release;
hold.onpointercancel = hold.onblur = letGo;
hold.onkeydown = withKey(press);
hold.onkeyup = withKey(release);
hold.oncontextmenu = (event) => event.preventDefault();
// A screen reader can click but not hold, so its clicks take turns to hold and to release.
hold.onclick = (event) => event.detail === 0 && setHeld(!isHeld());

// The second half of a double click on Stop would land on Listen.
tap.onclick = ({ timeStamp }) => {
  if (!isUsable() || timeStamp - tappedAt < DOUBLE_CLICK_MS) return;
  tappedAt = timeStamp;
  gesture("tap");
};

on("state", (event) => (state = event.state));
on("online", () => (online = true));
on("offline", () => (online = false));
on("state online offline", show);
