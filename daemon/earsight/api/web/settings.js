// The main settings, each saved as it is changed, and privacy. A field's name is its key.

import { call, get, on, serially } from "./api.js";
import { $, toast } from "./dom.js";

const form = $("config");

const load = serially(async () => {
  const config = await get("/v1/config");
  for (const field of form.elements) {
    const [table, key] = field.name.split(".");
    if (field !== document.activeElement) field.value = config[table][key] ?? "";
  }
  const word = config.listen.wake_word.replace(/.*\/|\.\w+$/g, "").replaceAll("_", " ");
  const spoken = { wake: `Say “${word}”, hold`, open: "Just speak, hold", push: "Hold" };
  $("how").textContent = `${spoken[config.listen.mode]} the button, or type.`;
});

form.onsubmit = (event) => event.preventDefault();
form.onchange = async ({ target: field }) => {
  const [table, key] = field.name.split(".");
  try {
    // The daemon reads a number from its text, and null restores the default.
    await call("PATCH", "/v1/config", { [table]: { [key]: field.value.trim() || null } });
    toast("Saved.");
  } catch (error) {
    field.blur();
    await load();
    throw error;
  }
};

$("private-hour").onclick = () => call("PUT", "/v1/privacy", { private: true, minutes: 60 });
$("forget").onclick = async () => {
  if (!confirm("Erase the last hour's history, memories, list items and tasks for good?")) return;
  toast((await call("POST", "/v1/forget", { minutes: 60 })).message);
};

on("online settings", load);
