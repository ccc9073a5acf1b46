// Recent requests and their attempts. The gateway keeps no prompt or answer to show.

import { html } from "../dom.js";
import { count, dollars, duration, moment, plural, words } from "../format.js";
import { session, tenantName, tenantPath } from "../session.js";
import { showDetails } from "../ui/dialogs.js";
import {
  badge,
  card,
  categoryCounts,
  code,
  empty,
  facts,
  quiet,
  state,
  tags,
  time,
  twoLines,
} from "../ui/parts.js";
import { actions, pagedTable, table } from "../ui/tables.js";

const target = ({ provider, model }) => `${provider}/${model}`;
const succeeded = ({ status }) => status !== null && status < 400;
const cost = (row) => (row.cost_usd === null ? quiet("Unpriced") : dollars(row.cost_usd));
const latency = (row) => (row.latency_ms === null ? null : duration(row.latency_ms));
const masked = (row) => (Object.keys(row.redacted).length ? categoryCounts(row.redacted) : null);

function outcome(row) {
  return tags([
    badge(row.status ?? "Cut off", succeeded(row) ? "good" : "bad"),
    row.attempts.length > 0 && badge(plural(row.attempts.length, "failed attempt"), "warn"),
    row.cache_hit && badge("Cached"),
  ]);
}

function attempts(row) {
  const columns = [
    ["Model", (attempt) => code(target(attempt))],
    ["Outcome", ({ failure }) => (failure ? badge(words(failure), "bad") : state("ok"))],
    ["Status", ({ status }) => status, "number"],
  ];
  const all = [...row.attempts, ...(succeeded(row) && !row.cache_hit ? [row] : [])];
  return all.length > 0 && [html("h3", "Attempts, in order"), table(columns, all)];
}

function details(row) {
  const pairs = [
    ["Request id", code(row.id)],
    ["Made for", row.parent_id && code(row.parent_id)],
    ["Time", `${moment(row.created_at)} UTC`],
    ["Route", code(row.route)],
    ["Model", code(target(row))],
    ["Outcome", outcome(row)],
    ["Tenant", tenantName(row.tenant_id)],
    ["Key", code(row.key_id)],
    ["End user", row.user],
    ["Client's label", row.client_request_id],
    ["Masked", masked(row) ?? "Nothing"],
    ["Prompt tokens", `${count(row.prompt_tokens)}, of which ${count(row.cached_tokens)} cached`],
    [
      "Output tokens",
      `${count(row.completion_tokens)}, of which ${count(row.reasoning_tokens)} reasoning`,
    ],
    ["Cost", [cost(row), row.estimated && ", from estimated tokens"]],
    ["Latency", latency(row)],
  ];
  showDetails("Request", facts(pairs), attempts(row));
}

async function render() {
  const list = await pagedTable({
    route: `${session.chosen ? tenantPath() : ""}/requests`,
    columns: [
      [
        "Time (UTC)",
        (row) => twoLines(time(row.created_at), session.chosen ? null : tenantName(row.tenant_id)),
      ],
      ["Model", (row) => twoLines(row.model, row.provider)],
      ["Outcome", outcome],
      ["Masked", masked],
      ["Tokens", (row) => count(row.prompt_tokens + row.completion_tokens), "number"],
      ["Cost", cost, "number"],
      ["Latency", latency, "number"],
      actions((row) => ({ Details: () => details(row) })),
    ],
    whenEmpty: empty(
      "No requests yet",
      "Each call that reaches a provider or the cache leaves a row here.",
      html("a", { href: "#playground" }, "Send one from the playground"),
    ),
  });
  return card({}, list);
}

export default {
  title: "Requests",
  about: "The newest first. Rows hold counts and names, never a prompt or an answer.",
  scope: "either",
  render,
};
