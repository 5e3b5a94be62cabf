// Forms, and the one dialog. A refusal is shown in the form that caused it, which keeps its input.

import { Refusal, on } from "./api.js";
import { $, button, capitalized, h, oneAtATime } from "./dom.js";

const dialog = $("dialog");

export const field = (label, control) => h("label.field", label, control);

export const select = (name, choices) =>
  h(
    "select",
    { name },
    choices.map(([value, label]) => new Option(label, value)),
  );

// The daemon starts with the key of the field, which the form has in its own words.
export const withoutKey = ({ message }) => capitalized(message.replace(/^[a-z_.]+: /, ""));

// Takes 1.50 and 1,50 alike. 1,500 could be either of two numbers, so it is refused.
export function decimal(text, example) {
  if (!/^(\d+|\d*[.,]\d{1,2})$/.test(text.trim())) {
    throw new Refusal(`Write a number, such as ${example}.`);
  }
  return Number(text.replace(",", "."));
}

// `action` gets the fields' values by name.
export function onSubmit(form, action) {
  const line = form.querySelector(".error");
  const submit = oneAtATime(async () => {
    line.textContent = "";
    try {
      await action(Object.fromEntries(new FormData(form)));
    } catch (error) {
      if (!(error instanceof Refusal && form.offsetParent)) throw error;
      line.textContent = withoutKey(error);
    }
  });
  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return form;
}

export const errorLine = () => h("p.error", { role: "alert" });

export function openDialog({ title, content, verb, kind = "primary", action }) {
  const form = h(
    "form.stack",
    h("h2", { id: "dialog-title" }, title),
    content,
    errorLine(),
    h(
      "div.buttons.end",
      button("Cancel", () => dialog.close()),
      h(`button.${kind}`, verb),
    ),
  );
  onSubmit(form, async (values) => {
    await action(values);
    if (form.isConnected) dialog.close();
  });
  dialog.replaceChildren(form);
  dialog.showModal();
}

export const confirmErasing = (title, text, action) =>
  openDialog({ title, content: h("p", text), verb: "Erase", kind: "danger", action });

dialog.onclose = () => dialog.open || dialog.replaceChildren();
on("forgotten unpaired", () => dialog.close()); // it may hold what was erased
