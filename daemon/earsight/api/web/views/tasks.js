// Background tasks, with their results, pictures and sources.

import { blob, call } from "../core/api.js";
import { $, badge, button, citation, h, picture } from "../core/dom.js";
import { field, openDialog, select } from "../core/forms.js";
import { markdown } from "../core/markdown.js";
import { listing, refreshWhileVisible } from "../core/router.js";
import { when } from "../core/time.js";

const MOST_PICTURES = 4;
const KINDS = [
  ["think", "Think it through"],
  ["research", "Research it in depth"],
  ["agent", "Give it to an agent"],
  ["image", "Make a picture"],
  ["music", "Make music"],
];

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
  const act = (label, verb) =>
    h(
      "div.buttons",
      button(label, () => call("POST", `/v1/tasks/${task.id}/${verb}`), { about: task.request }),
    );
  const result = { tabIndex: 0, role: "group", ariaLabel: "The result" };
  return h(
    "article.entry",
    h("div.between", h("small", `${task.kind} · ${when(task.at)}`), badge(task.status)),
    h("h3.prose", task.request.length > 300 ? `${task.request.slice(0, 300)}…` : task.request),
    task.note && h("p.quiet", task.note),
    task.result && h("div.result", result, markdown(task.result)),
    task.files.map((path, index) => file(task, path, index)),
    task.sources.map((source) => h("p.source", citation(source))),
    ["waiting", "running"].includes(task.status) && act("Cancel", "cancel"),
    task.kind === "music" && task.status === "completed" && act("Play", "play"),
  );
}

$("new-task").onclick = () =>
  openDialog({
    title: "New task",
    content: [
      field(
        "What should be done?",
        h("textarea", { name: "request", required: true, rows: 4, maxLength: 100_000 }),
      ),
      field("How", select("kind", KINDS)),
      h("p.quiet", "It goes to Google, and counts against today's budget."),
    ],
    verb: "Start",
    action: (task) => call("POST", "/v1/tasks", task),
  });

const show = listing($("task-list"), card);
refreshWhileVisible($("task-list"), "task changed", () =>
  show("/v1/tasks?limit=10", "No tasks yet."),
);
