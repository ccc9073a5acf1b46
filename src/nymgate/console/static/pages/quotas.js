// A tenant's caps, how it stands against them, and where its spend went.

import { html } from "../dom.js";
import { count, dollars, words } from "../format.js";
import { admin, refresh, session, tenantPath } from "../session.js";
import { picker } from "../ui/forms.js";
import { button, card, empty, facts, quiet } from "../ui/parts.js";
import { slicedTable } from "../ui/tables.js";
import { amount, capsOf, editQuota, standingBar } from "./quota-form.js";

const CHOICES = {
  group_by: [
    ["model", "Model"],
    ["provider", "Provider"],
    ["key", "Key"],
    ["user", "End user"],
    ["client_request_id", "Client's label"],
  ],
  window: [
    ["month", "This month"],
    ["day", "Today"],
  ],
};
const query = { group_by: "model", window: "month" };

function editButton(title, route) {
  return button("Edit", () => editQuota(title, tenantPath() + route));
}

async function tenantCard() {
  const { limits } = await admin.get(`${tenantPath()}/usage`, { window: "month" });
  const title = "Tenant quota";
  const about = session.root ? "Binds all of its keys together" : "Only root changes it";
  return card(
    { title, about, action: session.root && editButton(title, "/quota") },
    limits.length
      ? html(
          "div.bars",
          limits.map((limit) => standingBar(limit)),
        )
      : empty("No cap", "Usage is recorded, and no call is refused for it."),
  );
}

async function userCard() {
  const quota = await admin.get(`${tenantPath()}/user-quota`);
  const title = "End-user quota";
  const pairs = capsOf(quota).map(({ window, metric, cap, soft_threshold_pct: threshold }) => [
    `${words(metric)} a ${window}`,
    [amount(metric, cap), quiet(`, warning at ${threshold}%`)],
  ]);
  return card(
    { title, about: "Binds each end user alone", action: editButton(title, "/user-quota") },
    pairs.length
      ? facts([...pairs, ["Mode", words(quota.mode ?? "enforce")]])
      : empty("No cap", "Set one, so that no single person can spend the tenant's budget."),
  );
}

async function spendCard() {
  const [{ data, truncated }, keys] = await Promise.all([
    admin.get(`${tenantPath()}/usage/breakdown`, query),
    query.group_by === "key" ? admin.all(`${tenantPath()}/keys`) : [],
  ]);
  const nameOf = ({ key }) => keys.find(({ id }) => id === key)?.name ?? key ?? quiet("None given");
  const choice = (label, name) =>
    picker(label, CHOICES[name], query[name], (chosen) => {
      query[name] = chosen;
      refresh();
    });
  const list = await slicedTable({
    rows: data,
    columns: [
      ["Name", nameOf],
      ["Requests", (group) => count(group.requests), "number"],
      ["Prompt tokens", (group) => count(group.prompt_tokens), "number"],
      ["Output tokens", (group) => count(group.completion_tokens), "number"],
      ["Cost", (group) => dollars(group.cost_usd), "number"],
    ],
    whenEmpty: empty("Nothing spent", "This tenant has made no call in this window."),
  });
  const about = truncated ? `The ${data.length} costliest` : "The costliest first";
  const action = html("div.row", choice("By", "group_by"), choice("Window", "window"));
  return card({ title: "Where it went", about, action }, list);
}

async function render() {
  const [tenant, users, spend] = await Promise.all([tenantCard(), userCard(), spendCard()]);
  return [html("div.grid", tenant, users), spend];
}

export default {
  title: "Quotas",
  about: "Caps on cost, tokens and requests. A single key's cap is set under Keys.",
  scope: "tenant",
  render,
};
