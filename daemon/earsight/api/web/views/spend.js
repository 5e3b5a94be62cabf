// What has been spent.

import { get } from "../core/api.js";
import { $, h } from "../core/dom.js";
import { refreshWhileVisible } from "../core/router.js";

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

refreshWhileVisible($("spend"), "usage task settings", showSpend);
