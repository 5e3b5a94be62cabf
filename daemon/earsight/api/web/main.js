// Pairs this browser if the link says so, and starts the page.

import { call, followEvents, on, token } from "./api.js";
import { $, toast } from "./dom.js";
import { openView } from "./views.js";
import "./controls.js";
import "./history.js";
import "./notices.js";
import "./settings.js";
import "./tasks.js";
import "./today.js";
import "./transcript.js";

function showUnpaired(why) {
  $("app").hidden = true;
  $("unpaired").hidden = false;
  $("unpaired-why").textContent = why;
}

function deviceName() {
  const system = navigator.userAgent.match(/iPhone|iPad|Android(?=[ ;])|Mac|Windows|CrOS/);
  return `${system?.[0] ?? "Linux"} browser`;
}

async function pair(code) {
  history.replaceState(null, "", "/");
  try {
    localStorage.setItem("token", (await call("POST", "/pair", { code, name: deviceName() })).token);
  } catch (error) {
    return error.message;
  }
}

// Whatever fails is said. A plain Error is a refusal, and only the others are bugs to be logged.
addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if (event.reason.constructor === Error) event.preventDefault();
});
addEventListener("hashchange", () => location.reload());
on("unpaired", showUnpaired);

const code = new URLSearchParams(location.hash.slice(1)).get("pair");
const refusal = code && (await pair(code));
if (token()) {
  $("app").hidden = false;
  openView("talk");
  followEvents();
} else {
  showUnpaired(refusal ?? "");
}
