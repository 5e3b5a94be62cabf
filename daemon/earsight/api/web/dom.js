// Builds elements. A string always becomes a text node, so nothing from outside can be markup.

export const $ = (id) => document.getElementById(id);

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

export function link({ title, url }) {
  if (!/^https?:\/\//i.test(url)) return h("span", title || url);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, title || url);
}

export function picture(blob, alt) {
  const image = h("img", { alt, src: URL.createObjectURL(blob) });
  image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
  return image;
}

export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

let toastTimer;

export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("toast").replaceChildren(), 3000 + 60 * text.length);
}
