// What has been spent, the timers and the lists.

import { get } from "./api.js";
import { $, h } from "./dom.js";
import { keepFresh } from "./views.js";

const DAYS = 7;

const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;

async function showSpend() {
  const usage = await get(`/v1/usage?days=${DAYS}`);
  const spent = new Map(usage.days.map(({ day, usd }) => [day, usd]));
  const most = Math.max(...spent.values(), 0.01);
  const bars = Array.from({ length: DAYS }, (_, index) => {
    const date = new Date();
    date.setDate(date.getDate() - (DAYS - 1 - index));
    const usd = spent.get(date.toLocaleDateString("sv")) ?? 0; // Swedish dates are ISO's
    const bar = h("i", { title: dollars(usd), role: "img", ariaLabel: dollars(usd) });
    bar.style.setProperty("--share", usd / most);
    return h("li", bar, date.toLocaleDateString([], { weekday: "short" }));
  });
  const limit = h("small", ` of ${dollars(usage.daily_usd)}, estimated`);
  $("spend").replaceChildren(h("p.figure", dollars(usage.today_usd), limit), h("ul.chart", bars));
}

async function showTimers() {
  const rows = (await get("/v1/timers")).items.map(({ label, kind, paused, remaining_s }) => {
    const left = paused ? h("span", "Paused") : h("time", { due: Date.now() + remaining_s * 1000 });
    return h("li.between", h("span", label || kind[0].toUpperCase() + kind.slice(1)), left);
  });
  $("timers").replaceChildren(rows.length ? h("ul.rows", rows) : h("p.quiet", "None is running."));
  countDown();
}

function countDown() {
  for (const time of $("timers").querySelectorAll("time")) {
    const s = Math.max(0, Math.round((time.due - Date.now()) / 1000));
    const parts = [Math.floor(s / 3600), Math.floor(s / 60) % 60, s % 60].slice(s < 3600 ? 1 : 0);
    time.textContent = parts.map((part, i) => String(part).padStart(i ? 2 : 1, "0")).join(":");
  }
}

async function list({ id, size }) {
  const { items } = await get(`/v1/lists/${encodeURIComponent(id)}`);
  const more = size > items.length && h("p.quiet", `And ${size - items.length} more.`);
  return h("div.card", h("h2", id), h("ul.rows", items.map(({ item }) => h("li.prose", item))), more);
}

async function showLists() {
  $("lists").replaceChildren(...(await Promise.all((await get("/v1/lists")).items.map(list))));
}

keepFresh("today", "usage task settings", showSpend);
keepFresh("today", "timers state", showTimers);
keepFresh("today", "lists", showLists);
setInterval(countDown, 1000);
