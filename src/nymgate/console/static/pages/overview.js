// Traffic, spend and redactions at a glance.

import { html } from "../dom.js";
import { compact, count, day, dollars, duration, hour, percent, plural, sum } from "../format.js";
import { admin, refresh, session, tenantPath } from "../session.js";
import { bar, columnChart } from "../ui/charts.js";
import { picker } from "../ui/forms.js";
import { card, empty, state } from "../ui/parts.js";
import { healthCard } from "./health.js";
import { standingBar } from "./quota-form.js";

const PERIODS = [
  ["hour", "Last 24 hours"],
  ["day", "Last 30 days"],
];
const LATENCY_BOUNDS_MS = [10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, Infinity];
// Latency and redactions are in the rows alone, which are read up to this many.
const SAMPLE = 1000;
const BUDGETS_SHOWN = 6;

let interval = "hour";

async function render() {
  const base = session.chosen ? tenantPath() : "";
  const [series, health, budget] = await Promise.all([
    admin.get(`${base}/usage/series`, { interval }),
    admin.get("/status"),
    budgetCard(),
  ]);
  const rows = await admin.get(`${base}/requests`, { limit: SAMPLE, since: series.since });
  const basis = `In ${rows.has_more ? "the newest " : ""}${plural(rows.data.length, "request")}`;
  const masked = maskedByCategory(rows.data);
  const period = picker("Period", PERIODS, interval, (chosen) => {
    interval = chosen;
    refresh();
  });
  const charts = [...usageCards(series.data), latencyCard(rows.data, basis)];
  return [
    html("div.row.spread", html("p.row", "Gateway", state(health.status)), period),
    rows.data.length ? tiles(series.data, masked, basis) : noTraffic(),
    html("div.grid.thirds", redactionCard(masked, basis), budget, healthCard(health)),
    rows.data.length > 0 && html("div.grid", charts),
  ];
}

function noTraffic() {
  const base = new URL("v1", location.href);
  const advice = `Point a client at ${base} with a data key, or send a first prompt from here.`;
  const link = html("a", { href: "#playground" }, "Open the playground");
  return card({}, empty("No requests in this period", advice, link));
}

function tiles(points, masked, basis) {
  const total = (field) => sum(points, (point) => point[field]);
  const tile = (label, figure, detail) =>
    html("div.card.tile", html("h2", label), html("strong", figure), html("p.quiet.small", detail));
  const [answered, failed] = [total("requests"), total("failed_requests")];
  const unpriced = total("unpriced_requests");
  const pricing = unpriced ? `Leaves out ${plural(unpriced, "unpriced request")}` : "In US dollars";
  return html(
    "div.tiles",
    tile("Values masked", count(sum(masked, ([, n]) => n)), basis),
    tile(
      "Requests",
      count(answered + failed),
      `${percent(failed && failed / (answered + failed))} failed`,
    ),
    tile(
      "Tokens",
      compact(total("total_tokens")),
      `${compact(total("cached_tokens"))} from prompt caches`,
    ),
    tile("Spend", dollars(total("cost_usd")), pricing),
  );
}

function usageCards(points) {
  const labelOf = ({ start }) => (interval === "hour" ? hour(start) : day(start));
  const part = (name, tone, field) => ({ name, tone, valueOf: (point) => point[field] });
  const chart = (name, series, options) =>
    card(
      { title: name, about: `By ${interval}, UTC` },
      columnChart({ name, points, series, labelOf, format: compact, ...options }),
    );
  return [
    chart("Requests", [
      part("Answered", "first", "requests"),
      part("Failed", "bad", "failed_requests"),
    ]),
    chart("Tokens", [
      part("Prompt", "first", "prompt_tokens"),
      part("Output", "second", "completion_tokens"),
    ]),
    chart("Spend", [part("Cost", "first", "cost_usd")], { format: dollars, least: 1e-5 }),
  ];
}

function latencyCard(rows, basis) {
  const latencies = rows.flatMap((row) => row.latency_ms ?? []).sort((a, b) => a - b);
  if (!latencies.length) return null;
  const quantile = (q) => duration(latencies[Math.ceil(q * latencies.length) - 1]);
  const points = LATENCY_BOUNDS_MS.map((to, index) => ({
    from: LATENCY_BOUNDS_MS[index - 1] ?? 0,
    to,
  }));
  const valueOf = ({ from, to }) => latencies.filter((ms) => ms >= from && ms < to).length;
  const labelOf = ({ from, to }) =>
    to === Infinity ? `Over ${duration(from)}` : `${duration(from)} to ${duration(to)}`;
  const series = [{ name: "Requests", tone: "second", valueOf }];
  return card(
    {
      title: "Latency",
      about: `${basis}: median ${quantile(0.5)}, 95th percentile ${quantile(0.95)}`,
    },
    columnChart({ name: "Requests by latency", points, series, labelOf, format: compact }),
  );
}

function maskedByCategory(rows) {
  const totals = new Map();
  for (const [name, n] of rows.flatMap((row) => Object.entries(row.redacted))) {
    totals.set(name, (totals.get(name) ?? 0) + n);
  }
  return [...totals].sort(([, a], [, b]) => b - a);
}

function redactionCard(masked, basis) {
  const line = ([name, value]) =>
    bar({
      label: name,
      figure: count(value),
      value,
      whole: masked[0][1],
      tone: "hue",
      category: name,
    });
  return card(
    { title: "Redactions by category", about: basis },
    masked.length
      ? html("div.bars.compact", masked.map(line))
      : empty("Nothing masked yet", "Names, addresses and secrets are counted here, never kept."),
  );
}

async function budgetCard() {
  const tenants = session.chosen ? [session.chosen] : session.tenants.slice(0, BUDGETS_SHOWN);
  const lines = await Promise.all(tenants.map(budgetLines));
  const some = !session.chosen && session.tenants.length > tenants.length;
  const about = some
    ? `The first ${tenants.length} tenants. Choose another above`
    : "In UTC calendar windows";
  const action = html("a.small", { href: "#quotas" }, "Quotas");
  return card(
    { title: "Spend against budget", about, action },
    lines.length
      ? html("div.bars", lines)
      : empty("No tenants yet", "Each tenant can have a budget of its own."),
  );
}

async function budgetLines(tenant) {
  const usage = await admin.get(`${tenantPath(tenant)}/usage`, { window: "month" });
  const caps = usage.limits.filter(({ metric }) => metric === "cost");
  if (caps.length) return caps.map((cap) => standingBar(cap, tenant.name));
  const figure = `${dollars(usage.cost_usd)} this month, no cap`;
  return bar({ label: tenant.name, figure, value: 0 });
}

export default {
  title: "Overview",
  about: "What went to providers, what was masked on the way, and what it cost.",
  scope: "either",
  render,
};
