// Calls the daemon with this device's token, and follows its events.

const SILENT_MS = 45_000; // the daemon sends something every 20 s

const listeners = new EventTarget();

export const token = () => localStorage.getItem("token");
export const emit = (type, detail) => listeners.dispatchEvent(new CustomEvent(type, { detail }));
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const backoffMs = (failures) => Math.min(3000, 250 * 2 ** failures);

// The types are the daemon's events, and the page's own: online, offline, unpaired and view.
export function on(types, listener) {
  for (const type of types.split(" ")) listeners.addEventListener(type, (e) => listener(e.detail));
}

export async function request(method, path, body, signal) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(
    () => Promise.reject(new Error("earsight cannot be reached.")),
  );
  if (response.ok) return response;
  if (response.status === 401 && path.startsWith("/v1")) {
    localStorage.removeItem("token");
    emit("unpaired", "This device has been revoked.");
  }
  throw new Error((await response.json()).error.message);
}

export const call = async (method, path, body) => (await request(method, path, body)).json();
export const get = (path) => call("GET", path);
export const blob = async (path) => (await request("GET", path)).blob();

// Runs `work` one at a time, so that an old answer never lands on a newer one.
export function serially(work) {
  let last = Promise.resolve();
  return (...given) => (last = last.catch(() => {}).then(() => work(...given)));
}

export async function followEvents() {
  for (let failures = 0; token(); failures++) {
    try {
      await readEvents(() => (failures = 0));
    } catch {
      emit("offline");
    }
    await sleep(backoffMs(failures));
  }
}

// EventSource cannot send a token.
async function readEvents(onOpen) {
  const stop = new AbortController();
  let watchdog = setTimeout(() => stop.abort(), SILENT_MS);
  const response = await request("GET", "/v1/events", undefined, stop.signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onOpen();
  emit("online");
  for (let rest = ""; ; ) {
    const { done, value } = await reader.read();
    if (done) throw new Error("The events ended.");
    clearTimeout(watchdog);
    watchdog = setTimeout(() => stop.abort(), SILENT_MS);
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      emit(event.type, event);
    }
  }
}
