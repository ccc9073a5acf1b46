// The small pieces that every page is made of.

import { html, uniqueId } from "../dom.js";
import { count, moment, words } from "../format.js";

const TONES = {
  good: ["ok", "active", "delivered"],
  warn: ["degraded", "half_open", "pending", "soft-exceeded", "suspended"],
  bad: ["unavailable", "open", "failed", "hard-exceeded"],
};
const TOAST_MS = 4000;

export function button(label, onclick, kind) {
  return html("button", { type: "button", class: kind, onclick }, label);
}

export function card({ title, about, action }, ...content) {
  const id = title && uniqueId();
  const heading = html("div", html("h2", { id }, title), about && html("p.quiet.small", about));
  const header = title && html("header", heading, action);
  return html("section.card", { "aria-labelledby": id }, header, content);
}

export const badge = (label, tone) => html("span.badge", { "data-tone": tone }, label);

export function state(name) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(name));
  return badge(name === "ok" ? "OK" : words(name), tone);
}

export const code = (text) => html("code", text);
export const quiet = (text) => html("span.quiet", text);
export const time = (seconds) => html("span.whole", moment(seconds));
export const tags = (items) => html("span.tags", items);
export const notice = (...content) => html("p.notice", content);
export const twoLines = (first, second) =>
  html("div.two-lines", html("div", first), second && quiet(second));
export const chain = (names) =>
  html(
    "ol.chain",
    names.map((name) => html("li", code(name))),
  );

/** A redaction category in its own colour. */
export function category(name, ...content) {
  return html("mark", { "data-category": name }, content);
}

/** `{EMAIL: 2}` as coloured tags. */
export function categoryCounts(counts) {
  return tags(Object.entries(counts).map(([name, n]) => category(name, `${name} ${count(n)}`)));
}

export function empty(title, advice, action) {
  return html("div.empty", html("strong", title), html("p.quiet", advice), action);
}

/** An error in the API's own words. */
export function problem({ message, code: name, requestId }) {
  const detail = [name, requestId].filter(Boolean).join(" · ");
  return html("div.problem", { role: "alert" }, html("p", message), detail ? code(detail) : null);
}

/** Label and value pairs. A pair with no value is left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null);
  return html(
    "dl.facts",
    known.map(([label, value]) => [html("dt", label), html("dd", value)]),
  );
}

export function toast(message) {
  const element = html("p", message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}
