// Follows the daemon's events, and says when it cannot be heard.

import { abortRequests, backoffMs, emit, request, sleep, token } from "./api.js";
import { clearMessage, showMessage } from "./messages.js";

const KEEPALIVE_S = 1;
const STALLED_MS = 4000; // the page says so, but a stream that goes on has lost nothing
const DEAD_MS = 12_000;
const LONG_OFFLINE_MS = 120_000; // it may have been revoked, or have missed an erasure

const UNREACHABLE =
  "earsight cannot be reached. Check the network, and that this device is still paired. " +
  "If earsight has stopped, start it with `earsight run` or `systemctl --user start earsight`.";

let online = null;
let watchdogs = [];
let longOfflineTimer;

function setOnline(now) {
  if (now === online || !token()) return;
  online = now;
  document.body.classList.toggle("offline", !now);
  if (now) clearMessage("connection");
  else showMessage("connection", UNREACHABLE, { dismissible: false });
  clearTimeout(longOfflineTimer);
  if (!now) longOfflineTimer = setTimeout(emit, LONG_OFFLINE_MS, "long_offline");
  emit(now ? "online" : "offline");
}

function expectData() {
  watchdogs.forEach(clearTimeout);
  watchdogs = [setTimeout(setOnline, STALLED_MS, false), setTimeout(abortRequests, DEAD_MS)];
}

export async function followEvents() {
  for (let failures = 0; token(); failures++) {
    await readEvents().catch(() => {});
    if (online) failures = 0;
    setOnline(false);
    await sleep(backoffMs(failures));
  }
}

// EventSource cannot send a token.
async function readEvents() {
  expectData();
  const response = await request("GET", `/v1/events?replay=true&keepalive_s=${KEEPALIVE_S}`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { done, value } = await reader.read();
    if (done) return;
    expectData();
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      emit(event.type, event);
    }
    setOnline(true);
  }
}
