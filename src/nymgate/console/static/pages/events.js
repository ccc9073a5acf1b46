// Changes of state that concern a tenant.

import { html } from "../dom.js";
import { words } from "../format.js";
import { refresh, session, tenantName, tenantPath } from "../session.js";
import { picker } from "../ui/forms.js";
import { badge, card, empty, quiet, tags, time, twoLines } from "../ui/parts.js";
import { pagedTable } from "../ui/tables.js";
import { amount } from "./quota-form.js";

// By the last part of the type.
const TONES = {
  hard_cap_reached: "bad",
  opened: "bad",
  unavailable: "bad",
  threshold_crossed: "warn",
  degraded: "warn",
  enabled: "warn",
  closed: "good",
};

let wanted = "";

function quotaDetails({ scope, key_id: key, metric, window, used, cap, mode }) {
  const spent = `${words(metric)}: ${amount(metric, used)} of ${amount(metric, cap)} a ${window}`;
  const whose = [`The ${scope}'s quota`, key, mode === "observe" && "not enforced"];
  return twoLines(spent, whose.filter(Boolean).join(", "));
}

function details({ type, data }) {
  if (type.startsWith("quota.")) return quotaDetails(data);
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const known = Object.entries(data).filter(([, value]) => value !== null);
  const pair = ([name, value]) => html("span.pair", quiet(`${name} `), text(value));
  return known.length ? tags(known.map(pair)) : null;
}

async function render() {
  const list = await pagedTable({
    route: `${tenantPath()}/events`,
    query: { type: wanted },
    columns: [
      ["Time (UTC)", (event) => time(event.created_at)],
      ["Event", ({ type }) => badge(type, TONES[type.split(".").at(-1)])],
      ["Concerns", (event) => (event.tenant_id ? tenantName(event.tenant_id) : "The instance")],
      ["Details", details],
    ],
    whenEmpty: empty(
      "No events",
      "A quota that runs low, a breaker that opens or a model that goes away is listed here.",
    ),
  });
  const types = [["", "All types"], ...session.meta.event_types.map((type) => [type, type])];
  const action = picker("Type", types, wanted, (chosen) => {
    wanted = chosen;
    refresh();
  });
  return card({ title: `Events of ${session.tenant.name}`, action }, list);
}

export default {
  title: "Events",
  about: "Each change of state, once, however many calls noticed it.",
  scope: "tenant",
  render,
};
