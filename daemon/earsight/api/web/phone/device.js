// Lends this device's microphone, speaker and camera to the daemon. See docs/reference/phone-protocol.md.

import { backoffMs, get, on, reloadOn, token } from "../core/api.js";
import { $ } from "../core/dom.js";
import { clearMessage, showMessage } from "../core/messages.js";
import { Media } from "./media.js";

const AUDIO = 1;
const PICTURE = 2;
const POLICY_VIOLATION = 1008;
const REPLACED = 4001;
const REVOKED = 4003;
const MOST_UNSENT_BYTES = 2 ** 21;

let wanted = [];
let media = null;
let socket = null;
let ready = false;
let offered = "";
let online = true;
let isPrivate = false;
let failures = 0;
let reconnectTimer;
let wakeLock;

// With the audio, a gesture keeps its place among the words. Any other goes over HTTP.
export function sendGesture(kind) {
  const hears = ready && Boolean(media.offer.mic_rate);
  if (hears) socket.send(JSON.stringify({ type: "gesture", kind }));
  return hears;
}

function start() {
  if (!isSecureContext)
    return showMessage("device", "A microphone needs HTTPS. Pair with `earsight phone`.");
  const parts = wanted.filter((part) => part !== "camera" || $("with-camera").checked);
  clearMessage("device");
  offered = "";
  media = new Media(parts, $("viewfinder"), (pcm) => send(AUDIO, pcm), update);
  media.mute(isPrivate);
  show();
  return media.open().then(update);
}

function stop(why) {
  media?.close();
  media = null;
  update();
  if (why) showMessage("device", why);
}

// The socket is open only while the media flows, so the daemon knows when it would not be heard.
function update() {
  if (media?.isOpen && offered !== JSON.stringify(media.offer)) {
    offered = JSON.stringify(media.offer);
    const faults = [...media.faults.values()].join(" ");
    if (!Object.values(media.offer).some(Boolean)) return stop(faults || "No part is chosen.");
    if (faults) showMessage("device", `${faults} The rest of this device is in use.`);
    closeSocket();
  }
  if (!media?.flowing) closeSocket();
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
  socket.onclose = ({ code, reason }) => {
    if (code === REPLACED) stop(`${reason} To take it back, press Use this device.`);
    else if (code === POLICY_VIOLATION || code === REVOKED) stop(reason);
    else reconnect();
  };
}

function closeSocket() {
  clearTimeout(reconnectTimer);
  if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
  socket?.close();
  socket = null;
  ready = false;
  media?.flush();
}

function reconnect() {
  closeSocket();
  show();
  reconnectTimer = setTimeout(update, backoffMs(failures++));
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
  if (!ready || !online || !bytes || (isPrivate && kind === AUDIO)) return;
  if (socket.bufferedAmount > MOST_UNSENT_BYTES) return reconnect();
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

function status() {
  if (!media) return "Not in use";
  if (!online) return media.isOpen ? "Not connected" : "Off until connected";
  if (media.isOpen && !media.flowing) return "No sound: the browser has paused it";
  if (!ready) return "Connecting…";
  return isPrivate ? "Off while private" : "In use";
}

function show() {
  $("device").hidden = !wanted.length && !media;
  $("camera-choice").hidden = Boolean(media) || !wanted.includes("camera");
  $("viewfinder").hidden = !media?.offer.camera;
  $("use-device").textContent = media ? "Stop using it" : "Use this device";
  $("use-device").classList.toggle("primary", !media);
  // A screen reader would repeat a text that is set again.
  if ($("device-state").textContent !== status()) $("device-state").textContent = status();
}

$("use-device").onclick = () => (media ? stop() : start());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) media?.resume();
  update();
});
// Leaving the page would cut the glasses off.
addEventListener("beforeunload", (event) => media && event.preventDefault());
on("unpaired", () => stop());
on("state", ({ state }) => {
  isPrivate = state === "private";
  media?.mute(isPrivate);
  show();
});
on("offline", () => {
  online = false;
  show();
});
on("long_offline", () => {
  media?.release();
  update();
});
on("online", () => {
  online = true;
  if (media && !media.isOpen) media.open().then(update);
  show();
});
reloadOn("replay", async () => {
  wanted = (await get("/v1/phone")).parts;
  if (media && !wanted.length) stop("earsight no longer expects a phone.");
  show();
});
