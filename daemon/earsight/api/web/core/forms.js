// Forms, and the one dialog. A refusal is shown in the form that caused it, which keeps its input.

import { Refusal, on, serially } from "./api.js";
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
export function decimal(text, { least, most }) {
  const number = /^(\d+|\d*[.,]\d{1,2})$/.test(text.trim()) ? Number(text.replace(",", ".")) : NaN;
  if (number >= least && number <= most) return number;
  throw new Refusal(`Write a number from ${least} to ${most}, in digits.`);
}

const valuesOf = (form) => Object.fromEntries(new FormData(form));

// `submit` gets the fields' values by name.
function onSubmit(form, submit) {
  const line = form.querySelector(".error");
  form.onsubmit = async (event) => {
    event.preventDefault();
    line.textContent = "";
    try {
      const blank = [...form.elements].find((each) => each.required && !each.value.trim());
      blank?.focus();
      if (blank) throw new Refusal("Write something first.");
      await submit(valuesOf(form));
    } catch (error) {
      if (!(error instanceof Refusal && form.offsetParent)) throw error;
      line.textContent = withoutKey(error);
    }
  };
}

// For a form that takes one entry after another. It is emptied at once, so that the next can be
// typed while this one is on its way. A refused entry comes back, or is named if the form is in use.
export function onEntry(form, add) {
  const addInOrder = serially(add);
  onSubmit(form, async (values) => {
    form.reset();
    try {
      await addInOrder(values);
    } catch (error) {
      if (Object.values(valuesOf(form)).some(Boolean)) {
        error.message = `“${Object.values(values).join(" ").trim()}”: ${withoutKey(error)}`;
      } else {
        for (const input of form.querySelectorAll("input")) input.value = values[input.name];
      }
      throw error;
    }
  });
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
  const submit = oneAtATime(async (values) => {
    await action(values);
    if (form.isConnected) dialog.close();
  });
  onSubmit(form, submit);
  dialog.replaceChildren(form);
  dialog.showModal();
}

export const confirmErasing = (title, text, action) =>
  openDialog({ title, content: h("p", text), verb: "Erase", kind: "danger", action });

dialog.onclose = () => dialog.open || dialog.replaceChildren();
on("forgotten unpaired", () => dialog.close()); // it may hold what was erased
