// Lends this device's microphone, speaker and camera to the daemon. See docs/page.md.

import { backoffMs, get, on, token } from "./api.js";
import { $, toast } from "./dom.js";
import { Media } from "./media.js";

const AUDIO = 1;
const PICTURE = 2;
const POLICY_VIOLATION = 1008;
const REPLACED = 4001;
const MOST_UNSENT_BYTES = 2 ** 21;

let wanted = [];
let media = null;
let socket = null;
let ready = false;
let isPrivate = false;
let failures = 0;
let redial;
let wakeLock;

export function sendGesture(kind) {
  if (ready) socket.send(JSON.stringify({ type: "gesture", kind }));
  return ready;
}

async function start() {
  if (!isSecureContext) throw new Error("A microphone needs HTTPS. Pair with: earsight phone");
  const parts = wanted.filter((part) => part !== "camera" || $("with-camera").checked);
  $("use-device").disabled = true;
  try {
    media = await Media.open(parts, $("viewfinder"), (pcm) => send(AUDIO, pcm), follow);
  } finally {
    $("use-device").disabled = false;
  }
  media.mute(isPrivate);
  follow();
}

function stop(why) {
  media?.close();
  media = null;
  follow();
  if (why) toast(why);
}

// The socket is open only while the media flows, so the daemon knows when it would not be heard.
function follow() {
  if (media?.ended) return stop("The microphone or the camera was taken away.");
  if (!media?.flowing) hangUp();
  else if (!socket) openSocket();
  keepAwake();
  show();
}

function openSocket() {
  const url = `${location.origin.replace("http", "ws")}/v1/phone/socket`;
  socket = new WebSocket(url, ["earsight", `bearer.${token()}`]);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => socket.send(JSON.stringify({ type: "hello", ...media.offer }));
  socket.onmessage = ({ data }) => receive(data);
  socket.onclose = ({ code, reason }) =>
    code === REPLACED || code === POLICY_VIOLATION ? stop(reason) : dialAgain();
}

function hangUp() {
  clearTimeout(redial);
  if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
  socket?.close();
  socket = null;
  ready = false;
  media?.flush();
}

function dialAgain() {
  hangUp();
  show();
  redial = setTimeout(follow, backoffMs(failures++));
}

async function receive(data) {
  if (data instanceof ArrayBuffer) return media.play(data.slice(1));
  const { type } = JSON.parse(data);
  if (type === "flush") media.flush();
  if (type === "capture") send(PICTURE, await media.shoot());
  if (type === "ready") {
    ready = true;
    failures = 0;
    show();
  }
}

function send(kind, bytes) {
  if (!ready || !bytes || (isPrivate && kind === AUDIO)) return;
  if (socket.bufferedAmount > MOST_UNSENT_BYTES) return dialAgain();
  const message = new Uint8Array(1 + bytes.byteLength);
  message[0] = kind;
  message.set(new Uint8Array(bytes), 1);
  socket.send(message);
}

// The browser lets go of the lock whenever the page is hidden, and may refuse it on a low battery.
async function keepAwake() {
  const held = wakeLock;
  wakeLock = media && navigator.wakeLock?.request("screen").catch(() => null);
  (await held)?.release();
}

function show() {
  $("device").hidden = !wanted.length && !media;
  $("camera-choice").hidden = Boolean(media) || !wanted.includes("camera");
  $("viewfinder").hidden = !media?.offer.camera;
  $("use-device").textContent = media ? "Stop using it" : "Use this device";
  $("use-device").classList.toggle("primary", !media);
  $("device-state").textContent = !media ? "Not in use" : ready ? "In use" : "Connecting…";
}

$("use-device").onclick = () => (media ? stop() : start());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) media?.resume();
  follow();
});
on("unpaired", () => stop());
on("state", ({ state }) => {
  isPrivate = state === "private";
  media?.mute(isPrivate);
});
on("online", async () => {
  wanted = (await get("/v1/phone")).parts;
  if (media && !wanted.length) stop("earsight no longer expects a phone.");
  show();
});
