// Calls the daemon with this device's token, and carries events between the modules.

const listeners = new EventTarget();
let underWay = new AbortController();

export const token = () => localStorage.getItem("token");
export const emit = (type, detail) => listeners.dispatchEvent(new CustomEvent(type, { detail }));
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const backoffMs = (failures) => Math.min(3000, 250 * 2 ** failures);

// Something that could not be done, in words for the user. Any other error is a bug.
export class Refusal extends Error {
  constructor(message, code = "") {
    super(message);
    this.code = code;
  }
}

// For `catch`: a refusal with one of these codes is no news.
export const ignoring =
  (...codes) =>
  (error) => {
    if (!codes.includes(error.code)) throw error;
  };

// The types are the daemon's events, and the page's own: online, offline, long_offline, privacy,
// unpaired and view.
export function on(types, listener) {
  for (const type of types.split(" ")) listeners.addEventListener(type, (e) => listener(e.detail));
}

function unreachable() {
  throw new Refusal("earsight cannot be reached.", "unreachable");
}

export async function request(method, path, body) {
  const used = token();
  const headers = { Authorization: `Bearer ${used}`, "Content-Type": "application/json" };
  const options = { method, headers, signal: underWay.signal, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(unreachable);
  if (response.ok) return response;
  // Another tab may have paired anew meanwhile.
  if (response.status === 401 && path.startsWith("/v1") && [used, null].includes(token())) {
    emit("revoked");
  }
  const { error } = await response.json().catch(unreachable);
  throw new Refusal(error.message, error.code);
}

export const call = async (...given) => (await request(...given)).json().catch(unreachable);
export const get = (path) => call("GET", path);
export const blob = async (path) => (await request("GET", path)).blob().catch(unreachable);

// On a dead link a request would wait for minutes.
export function abortRequests() {
  underWay.abort();
  underWay = new AbortController();
}

// Runs `work` one at a time, so that an old answer never lands on a newer one.
export function serially(work) {
  let last = Promise.resolve();
  return (...given) => (last = last.catch(() => {}).then(() => work(...given)));
}

// Runs `load` after these events. A burst of them costs two loads at most.
export function reloadOn(types, load) {
  let waiting = false;
  const reload = serially(async () => {
    waiting = false;
    await load();
  });
  on(`online ${types}`, () => {
    if (waiting) return;
    waiting = true;
    reload().catch(ignoring("unreachable", "unauthorized")); // the page says so already
  });
}
