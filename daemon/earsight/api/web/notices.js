// What needs the wearer: actions that wait for approval, and problems with their fixes.

import { call, get, on, serially } from "./api.js";
import { $, h } from "./dom.js";

const ARMING_MS = 700;

const problems = new Map();
let armingTimer;

// A character that is invisible, or that turns text around, could disguise the action.
const exact = (text) =>
  text.replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}\p{DI}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function approval({ id, tool, arguments: given, action }) {
  const decide = (approve) => () => call("POST", `/v1/approvals/${id}`, { approve });
  const lines = Object.entries(given).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return h(
    "article.notice.approval",
    h("h2", "Waiting for your approval"),
    h("h3.prose", exact(action[0].toUpperCase() + action.slice(1))),
    h("details", h("summary", "The whole call"), h("pre", exact([tool, ...lines].join("\n")))),
    h(
      "div.buttons",
      h("button", { onclick: decide(false) }, "Refuse"),
      h("button.primary", { onclick: decide(true), disabled: true }, "Approve"),
    ),
  );
}

async function showApprovals() {
  const { items } = await get("/v1/approvals");
  $("approvals").replaceChildren(...items.map(approval));
  // A request that has just slid under a finger must not take a tap that was meant for another.
  clearTimeout(armingTimer);
  armingTimer = setTimeout(() => {
    for (const button of $("approvals").querySelectorAll("button")) button.disabled = false;
  }, ARMING_MS);
}

function showProblems() {
  const distinct = new Map([...problems.values()].map((each) => [each.message, each.fix]));
  const notices = [...distinct].map(([message, fix]) =>
    h("p.notice.problem", h("strong", message), h("span", withCode(fix))),
  );
  $("problems").replaceChildren(...notices);
}

const withCode = (text) => text.split("`").map((piece, i) => (i % 2 ? h("code", piece) : piece));

on("online approval approval_closed", serially(showApprovals));
on("offline", () => $("approvals").replaceChildren());
on("online offline", () => problems.clear());
on("problem", (problem) => problems.set(problem.part, problem));
on("problem_cleared", ({ part }) => problems.delete(part));
on("online offline problem problem_cleared", showProblems);
