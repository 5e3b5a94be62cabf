// Timers, alarms and reminders. One that rings shows above every view.

import { Refusal, call, get, ignoring, reloadOn } from "../core/api.js";
import { $, button, capitalized, fill, h } from "../core/dom.js";
import { decimal, field, onEntry, openDialog, select } from "../core/forms.js";
import { countdown, when } from "../core/time.js";

const LONGEST_COUNTDOWN_S = 12 * 3600; // beyond it, the day and the time say more
const MINUTES = { least: 0.01, most: 10_000 };
const REPEATS = [
  ["", "Never"],
  ["daily", "Every day"],
  ["weekdays", "On weekdays"],
  ["weekly", "Every week"],
];

const nameOf = ({ label, kind }) => label || capitalized(kind);
const version = ({ remaining_s, ...timer }) => JSON.stringify([timer, timer.paused && remaining_s]);

function actions(timer) {
  const { id, paused, length_s } = timer;
  const act = (label, method, path, body, kind) =>
    button(
      label,
      () => call(method, `/v1/timers/${id}${path}`, body).catch(ignoring("not_found")),
      { about: nameOf(timer), kind },
    );
  if (timer.missed) return [act("Dismiss", "DELETE", "")];
  if (timer.ringing)
    return [act("Snooze", "POST", "/snooze", {}), act("Stop", "POST", "/dismiss", {}, "primary")];
  return [
    length_s
      ? act("+1 min", "PATCH", "", { add_s: 60 })
      : act("+10 min", "PATCH", "", { add_s: 600 }),
    length_s && act(paused ? "Resume" : "Pause", "PATCH", "", { paused: !paused }),
    act("Cancel", "DELETE", ""),
  ];
}

function due({ missed, ringing, paused, length_s, remaining_s, due_at }) {
  if (missed) return h("span.badge.failed", `Missed, ${when(due_at)}`);
  if (ringing) return h("span.badge.running", "Ringing");
  if (paused) return h("span.due", `Paused at ${countdown(remaining_s)}`);
  if (!length_s || remaining_s > LONGEST_COUNTDOWN_S) return h("span.due", when(due_at));
  // By the time that is left, since this device's clock need not be the daemon's.
  return h(
    "span.due.counting",
    { endsAt: Date.now() + remaining_s * 1000 },
    countdown(remaining_s),
  );
}

const row = (timer) =>
  h(
    "li.stack",
    h(
      "div.between",
      h("span.prose", nameOf(timer), timer.repeat && h("small", ` · ${timer.repeat}`)),
      due(timer),
    ),
    h("div.buttons", actions(timer)),
  );

const alarm = (timer) =>
  h(
    "article.notice.alarm",
    h("h2", "Ringing"),
    h("h3.prose", nameOf(timer)),
    h("div.buttons.end", actions(timer)),
  );

function remind() {
  openDialog({
    title: "Alarm or reminder",
    content: [
      field("When", h("input", { name: "at", type: "datetime-local", required: true })),
      field(
        "What to say, if anything",
        h("input", { name: "label", maxLength: 500, autocomplete: "off" }),
      ),
      field("Repeat", select("repeat", REPEATS)),
    ],
    verb: "Set",
    action({ at, label, repeat }) {
      const first = new Date(at);
      if (!(first > Date.now())) throw new Refusal("Choose a time that is still to come.");
      // With its zone, which need not be the daemon's.
      return call("POST", "/v1/timers", { at: first.toISOString(), label, repeat });
    },
  });
}

onEntry($("new-timer"), ({ minutes, label }) =>
  call("POST", "/v1/timers", { seconds: decimal(minutes, MINUTES) * 60, label, kind: "timer" }),
);
$("new-reminder").onclick = remind;

reloadOn("timers ringing changed", async () => {
  const [set, missed] = await Promise.all([
    get("/v1/timers?limit=1000"),
    get("/v1/timers?missed=true"),
  ]);
  fill($("timers"), [...set.items, ...missed.items], row, version);
  const ringing = set.items.filter((timer) => timer.ringing);
  const isNews = ringing.length > $("ringing").childElementCount;
  fill($("ringing"), ringing, alarm, version);
  if (isNews) $("ringing").scrollIntoView({ block: "nearest" });
});

setInterval(() => {
  for (const each of $("timers").querySelectorAll(".counting")) {
    each.textContent = countdown((each.endsAt - Date.now()) / 1000);
  }
}, 1000);
