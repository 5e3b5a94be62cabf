// What needs the wearer: actions that wait for approval, and problems with their fixes.

import { call, get, ignoring, on, reloadOn } from "../core/api.js";
import { $, asLines, button, capitalized, fill, h, withCode } from "../core/dom.js";

const ARMING_MS = 700;

const problems = new Map();
let armingTimer;

// A character that is invisible, or that turns text around, could disguise the action.
const exact = (text) =>
  text.replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}\p{DI}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function approval({ id, tool, arguments: given, action }) {
  // It may have been decided a moment ago, here or on the glasses, and is then about to go.
  const decide = (approve) => () =>
    call("POST", `/v1/approvals/${id}`, { approve }).catch(ignoring("not_found"));
  return h(
    "article.notice.approval",
    h("h2", "Waiting for your approval"),
    h(
      "div.request",
      { tabIndex: 0, role: "group", ariaLabel: "The request" },
      h("h3.prose", exact(capitalized(action))),
      h("details", h("summary", "The whole call"), h("pre", exact(`${tool}\n${asLines(given)}`))),
    ),
    h(
      "div.buttons.end",
      button("Refuse", decide(false)),
      button("Approve", decide(true), { kind: "primary" }),
    ),
  );
}

function arm(armed) {
  for (const each of $("approvals").querySelectorAll(".primary")) each.disabled = !armed;
}

async function showApprovals() {
  const { items } = await get("/v1/approvals");
  const before = [...$("approvals").children];
  fill($("approvals"), items, approval);
  const moved = [...$("approvals").children].find((each, i) => each !== before[i]);
  if (!moved) return;
  // A request that has just slid under a finger must not take a tap that was meant for another.
  arm(false);
  clearTimeout(armingTimer);
  armingTimer = setTimeout(arm, ARMING_MS, true);
  moved.scrollIntoView({ block: "nearest" });
}

function showProblems() {
  const distinct = new Map([...problems.values()].map((each) => [each.message, each.fix]));
  fill($("problems"), [...distinct], ([message, fix]) =>
    h("p.notice.problem", h("strong", message), h("span", withCode(fix))),
  );
}

reloadOn("approval approval_closed", showApprovals);
on("replay", () => problems.clear()); // a stream starts with those that are open
on("problem", (problem) => problems.set(problem.part, problem));
on("problem_cleared", ({ part }) => problems.delete(part));
on("replay problem problem_cleared", showProblems);
