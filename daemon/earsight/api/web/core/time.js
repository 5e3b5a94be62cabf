// Times in words, in this device's language and time zone.

const TIME = { hour: "numeric", minute: "2-digit" };
const DAY = { weekday: "short", day: "numeric", month: "short" };

export function when(time) {
  const [date, today] = [new Date(time), new Date()];
  if (date.toDateString() === today.toDateString()) return date.toLocaleTimeString([], TIME);
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return date.toLocaleString([], { ...DAY, ...TIME, year });
}

export function countdown(seconds) {
  const s = Math.max(0, Math.round(seconds));
  const parts = [Math.floor(s / 3600), Math.floor(s / 60) % 60, s % 60].slice(s < 3600 ? 1 : 0);
  return parts.map((part, i) => String(part).padStart(i ? 2 : 1, "0")).join(":");
}
