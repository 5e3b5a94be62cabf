// Background tasks, with their results, pictures and sources.

import { blob, call } from "./api.js";
import { $, h, link, picture, when } from "./dom.js";
import { keepFresh, showListing } from "./views.js";

const MOST_PICTURES = 4;

function file(task, path, index) {
  const row = h("p.quiet", path);
  if (/\.(jpe?g|png|webp)$/i.test(path) && index < MOST_PICTURES) {
    blob(`/v1/tasks/${task.id}/files/${index}`).then(
      (data) => row.replaceWith(picture(data, task.request)),
      () => row.append(" is no longer there."),
    );
  }
  return row;
}

function card(task) {
  const button = (label, verb) =>
    h("div.buttons", h("button", { onclick: () => call("POST", `/v1/tasks/${task.id}/${verb}`) }, label));
  return h(
    "article.card",
    h("div.between", h("small", `${task.kind} · ${when(task.at)}`), h(`span.badge.${task.status}`, task.status)),
    h("h3", task.request.length > 300 ? `${task.request.slice(0, 300)}…` : task.request),
    task.note && h("p.quiet", task.note),
    task.result && h("p.result.prose", { tabIndex: 0 }, task.result),
    task.files.map((path, index) => file(task, path, index)),
    task.sources.length && h("ul.quiet", task.sources.map((source) => h("li", link(source)))),
    ["waiting", "running"].includes(task.status) && button("Cancel", "cancel"),
    task.kind === "music" && task.status === "completed" && button("Play", "play"),
  );
}

keepFresh("tasks", "task forgotten", () =>
  showListing($("task-list"), "/v1/tasks?limit=10", card, "No tasks yet. Ask for some research, or a picture."),
);
