// The main settings, each saved as it is changed. A control's name is its key.

import { Refusal, call, get, reloadOn, serially } from "../core/api.js";
import { $, h } from "../core/dom.js";
import { decimal, withoutKey } from "../core/forms.js";

const LANGUAGES =
  "ar-EG bn-IN de-DE en-AU en-GB en-IN en-US es-ES es-US fr-CA fr-FR hi-IN id-ID it-IT ja-JP " +
  "ko-KR mr-IN nl-NL pl-PL pt-BR ro-RO ru-RU ta-IN te-IN th-TH tr-TR uk-UA vi-VN zh-CN";

const DOLLARS = { least: 0, most: 100_000 };

const form = $("config");
const controls = [...form.elements];
const statuses = new Map();

function setStatus(control, text, invalid = false) {
  control.setAttribute("aria-invalid", invalid);
  statuses.get(control).textContent = text;
  statuses.get(control).className = invalid ? "error" : "quiet";
  if (invalid) statuses.get(control).scrollIntoView({ block: "nearest" });
}

function offer(select, value, label = value) {
  if (![...select.options].some((option) => option.value === value))
    select.add(new Option(label, value));
}

function show(config) {
  for (const control of controls) {
    const [table, key] = control.name.split(".");
    const value = String(config[table][key] ?? "");
    if (control.options) offer(control, value); // the file may hold what is not among the choices
    const isDraft = control === document.activeElement || control.ariaInvalid === "true";
    if (!(control.type === "text" && isDraft && control.value)) control.value = value;
  }
  const word = config.listen.wake_word.replace(/.*\/|\.\w+$/g, "").replaceAll("_", " ");
  const spoken = { wake: `Say “${word}”, hold`, open: "Just speak, hold", push: "Hold" };
  $("how").textContent = `${spoken[config.listen.mode]} the button, or type.`;
}

const load = serially(async () => show(await get("/v1/config")));

const save = serially(async (control, text) => {
  const [table, key] = control.name.split(".");
  for (const each of controls) if (each.ariaInvalid !== "true") setStatus(each, "");
  try {
    // The daemon reads a number from its text, and null restores the default.
    const value = control.type === "text" ? decimal(text.replace("$", ""), DOLLARS) : text || null;
    const saved = (await call("PATCH", "/v1/config", { [table]: { [key]: value } }))[table][key];
    setStatus(control, control.type === "text" ? `Saved: $${saved.toFixed(2)} a day.` : "Saved.");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    setStatus(control, `Not saved. ${withoutKey(error)}`, true);
    await load().catch(() => {});
  }
});

for (const control of controls) {
  statuses.set(control, h("p.quiet", { id: `${control.name}-status`, role: "status" }));
  control.setAttribute("aria-describedby", statuses.get(control).id);
  control.closest("label").after(statuses.get(control));
}

const languageNames = new Intl.DisplayNames(["en"], {
  type: "language",
  languageDisplay: "standard",
});
const languages = LANGUAGES.split(" ").map((code) => [code, languageNames.of(code)]);
for (const [code, name] of languages.sort((a, b) => a[1].localeCompare(b[1]))) {
  offer(form["gemini.language"], code, name);
}

form.onsubmit = (event) => event.preventDefault();
form.oninput = ({ target }) => setStatus(target, "");
form.onchange = ({ target }) => save(target, target.value);

reloadOn("replay", async () => {
  for (const voice of (await get("/v1/choices")).voices) offer(form["gemini.voice"], voice);
});
reloadOn("settings", load);
