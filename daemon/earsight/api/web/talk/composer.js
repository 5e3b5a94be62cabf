// A typed question, with a picture that is chosen, pasted or dropped, or with the glasses' view.

import { Refusal, call, on } from "../core/api.js";
import { $, h, iconButton, picture } from "../core/dom.js";
import { withoutKey } from "../core/forms.js";
import { clearMessage, showFailure, showMessage } from "../core/messages.js";

const LARGEST_PICTURE_MB = 30;
const LOST = "No answer came, and your question may not have arrived. It is back in the box.";

const [question, look] = [$("question"), $("look")];
let attached = null;

export function draft(text) {
  question.value = [text, question.value].filter(Boolean).join(" ");
}

function attach(file) {
  if (file && !file.type.startsWith("image/") && !/\.hei[cf]$/i.test(file.name)) {
    return showMessage("question", `${file.name} is not a picture.`);
  }
  if (file?.size > LARGEST_PICTURE_MB * 1e6) {
    return showMessage("question", `A picture may have ${LARGEST_PICTURE_MB} MB at most.`);
  }
  attached = file;
  const remove = () => {
    attach(null);
    question.focus();
  };
  const preview = file && [
    picture(file, ""),
    h("span", file.name),
    iconButton("close", "Remove", remove, file.name),
  ];
  $("attached").replaceChildren(...(preview ?? []));
  $("look-choice").hidden = Boolean(file); // a question has one picture
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(new Refusal(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });

async function ask(event) {
  event.preventDefault();
  const [text, file] = [question.value.trim(), attached];
  if (!text) return;
  question.value = "";
  attach(null);
  clearMessage("question");
  clearMessage("failure");
  try {
    const image = file && (await base64(file));
    await call("POST", "/v1/ask", { text, image, look: look.checked, speak: true });
  } catch (error) {
    if (error.code === "withdrawn") return;
    draft(text);
    attach(attached ?? file);
    if (error.code === "unreachable") showMessage("question", LOST);
    else if (error.code === "invalid_request")
      showMessage("question", `Not sent. ${withoutKey(error)}`);
    else showFailure(error);
  }
}

function take(event, [file]) {
  if (!file || $("dialog").open) return;
  event.preventDefault();
  attach(file);
  if (!question.offsetParent) location.hash = "/talk";
}

$("ask").onsubmit = ask;
$("attach").onclick = () => $("file").click();
$("file").onchange = (event) => {
  take(event, event.target.files);
  event.target.value = "";
};
document.addEventListener("paste", (event) => take(event, event.clipboardData.files));
document.addEventListener("drop", (event) => take(event, event.dataTransfer.files));
document.addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
);

look.checked = localStorage.getItem("look") === "true";
look.onchange = () => localStorage.setItem("look", look.checked);
on("unpaired", () => attach(null));
