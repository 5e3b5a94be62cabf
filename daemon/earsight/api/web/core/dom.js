// Builds elements. A string always becomes a text node, so nothing from outside can be markup.

const byId = new Map([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
const rendered = new WeakMap();
const CONTROLS = "a, button, input, summary";

export const $ = (id) => byId.get(id);
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const withCode = (text) =>
  text.split("`").map((part, i) => (i % 2 ? h("code", part) : part));

export const asLines = (values) =>
  Object.entries(values ?? {})
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");

export function h(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat().filter(Boolean)) {
    if (child.constructor === Object) Object.assign(element, child);
    else element.append(child);
  }
  return element;
}

// A second press is ignored while the first is under way. Disabling would lose the focus.
export function oneAtATime(action) {
  let busy = false;
  return async (event) => {
    if (busy) return;
    busy = true;
    try {
      await action(event);
    } finally {
      busy = false;
    }
  };
}

// The second half of a double click, or a key that repeats, must not press the button that has
// taken the first one's place: it would remove the next item too.
let lastPressed;
function ignoreStrayClick(event) {
  const target = event.target.closest("button");
  const name = target?.ariaLabel ?? target?.textContent;
  if (event.detail < 2) lastPressed = name;
  if (!target || name === lastPressed) return;
  event.preventDefault();
  event.stopPropagation();
}
document.addEventListener("click", ignoreStrayClick, { capture: true });
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.matches("button"))
    event.preventDefault();
});

// `about` tells a screen reader which of many like buttons this is.
export function button(label, action, { about, kind = "plain" } = {}) {
  const named = about && { ariaLabel: `${label}: ${about.slice(0, 80)}` };
  return h(`button.${kind}`, { type: "button", onclick: oneAtATime(action) }, named, label);
}

export function iconButton(icon, label, action, about) {
  const element = Object.assign(button(label, action, { about, kind: "icon" }), { title: label });
  element.replaceChildren($("icon").content.firstElementChild.cloneNode(true));
  element.querySelector("use").setAttribute("href", `#i-${icon}`);
  return element;
}

export function link(url, ...content) {
  if (!/^https?:\/\//i.test(url)) return h("span", ...content);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, ...content);
}

export const citation = ({ title, url }) => link(url, title || url);
export const badge = (status) => h(`span.badge.${status}`, status);

export function picture(blob, alt) {
  const image = h("img", { alt, src: URL.createObjectURL(blob) });
  image.onload = image.onerror = ({ type }) => {
    URL.revokeObjectURL(image.src);
    image.hidden = type === "error" && !alt; // most browsers cannot show HEIC
  };
  return image;
}

// Makes `into` show the items. An element whose item is unchanged stays, under a finger or with
// the focus; if it must go, the focus moves to the same control of what takes its place.
export function fill(into, items, render, version = JSON.stringify) {
  const old = [...into.children];
  const kept = new Map(old.map((element) => [rendered.get(element), element]));
  const row = old.findIndex((element) => element.contains(document.activeElement));
  const control = [...(old[row]?.querySelectorAll(CONTROLS) ?? [])].indexOf(document.activeElement);
  const wanted = items.map((item) => {
    const element = kept.get(version(item)) ?? render(item);
    rendered.set(element, version(item));
    return element;
  });
  const staying = new Set(wanted);
  for (const element of old) if (!staying.has(element)) element.remove();
  wanted.forEach(
    (element, i) =>
      into.children[i] === element || into.insertBefore(element, into.children[i] ?? null),
  );
  if (row >= 0 && !into.contains(document.activeElement)) {
    const successor = (wanted[row] ?? wanted.at(-1))?.querySelectorAll(CONTROLS)[control];
    (successor ?? into.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
}
