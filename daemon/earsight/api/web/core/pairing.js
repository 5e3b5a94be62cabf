// Trades a link's code for this browser's token, and shuts the page when that is revoked.

import { abortRequests, call, emit, on, token } from "./api.js";
import { $ } from "./dom.js";
import { showMessage } from "./messages.js";

const SYSTEMS = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  Mac: "Mac",
  Windows: "Windows",
  CrOS: "ChromeOS",
};
const BROWSERS = {
  Edg: "Edge",
  Samsung: "Samsung Internet",
  Firefox: "Firefox",
  FxiOS: "Firefox",
  Chrome: "Chrome",
  CriOS: "Chrome",
  Safari: "Safari",
};

const codeInLink = () => new URLSearchParams(location.hash.slice(1)).get("pair");
const named = (names) =>
  Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];

function showUnpaired(why) {
  $("app").remove();
  $("unpaired").hidden = false;
  $("unpaired-why").textContent = why;
  document.title = "Pair this device · earsight";
}

async function pair(code) {
  const name = `${named(BROWSERS) ?? "A browser"} on ${named(SYSTEMS) ?? "Linux"}`;
  try {
    const key = await call("POST", "/pair", { code, name, replaces: token() ?? "" });
    localStorage.setItem("token", key.token);
    localStorage.setItem("paired-as", `device ${key.id}, ${name}`);
  } catch (error) {
    return error;
  }
}

export async function paired() {
  const refusal = codeInLink() && (await pair(codeInLink()));
  if (codeInLink() && refusal?.code !== "unreachable") history.replaceState(null, "", "/");
  if (!token()) showUnpaired(refusal?.message ?? "");
  else if (refusal) showMessage("pairing", refusal.message);
  const identity = localStorage.getItem("paired-as");
  $("paired-as").textContent = identity ? `This is ${identity}.` : "";
  return Boolean(token());
}

addEventListener("hashchange", () => codeInLink() && location.reload());
on("revoked", () => {
  localStorage.clear();
  abortRequests();
  emit("unpaired");
  showUnpaired("This device has been revoked.");
});
