// Numbers, money and times as people read them. Times are UTC, as the gateway's windows are.

const numbers = (options) => new Intl.NumberFormat("en", options).format;
const times = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (seconds) => format(seconds * 1000);
};
const DOLLARS = { style: "currency", currency: "USD" };
const cents = numbers(DOLLARS);
const fractions = numbers({ ...DOLLARS, maximumSignificantDigits: 2 });

export const count = numbers({});
export const compact = numbers({ notation: "compact", maximumFractionDigits: 1 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 1 });
export const dollars = (usd) => (usd > 0 && usd < 0.1 ? fractions(usd) : cents(usd));
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${compact(ms / 1000)} s`);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const hour = times({ timeStyle: "short" });
export const day = times({ day: "numeric", month: "short" });
export const date = times({ dateStyle: "medium" });
export const moment = times({ dateStyle: "medium", timeStyle: "medium" });

export const now = () => Date.now() / 1000;
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** `half_open` as "Half open". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll(/[_-]/g, " ");
