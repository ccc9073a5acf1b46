// The audit log.

import { moment, words } from "../format.js";
import { session, tenantName } from "../session.js";
import { showDetails } from "../ui/dialogs.js";
import { badge, card, code, empty, facts, quiet, time, twoLines } from "../ui/parts.js";
import { actions, pagedTable } from "../ui/tables.js";

const outcome = ({ error }) => (error ? badge(`Refused: ${error}`, "bad") : badge("Done", "good"));
const actor = (entry) => entry.actor ?? quiet("No working key");
const origin = (entry) => (entry.source === "cli" ? "Command line" : entry.address);
const tenant = (entry) => entry.tenant_id && tenantName(entry.tenant_id);

function details(entry) {
  const pairs = [
    ["Time", `${moment(entry.created_at)} UTC`],
    ["Outcome", outcome(entry)],
    ["Actor", actor(entry)],
    ["Key", entry.key_id && code(entry.key_id)],
    ["From", origin(entry)],
    ["Call", entry.method && code(`${entry.method} ${entry.path}`)],
    ["Status", entry.status],
    ["Tenant", tenant(entry)],
    ["Resource", entry.resource_id && code(entry.resource_id)],
    ["Request id", entry.request_id && code(entry.request_id)],
    ["Unrecorded attempts before it", entry.skipped || null],
  ];
  showDetails(words(entry.action), facts(pairs));
}

async function render() {
  const list = await pagedTable({
    route: "/audit",
    query: { tenant_id: session.chosen?.id },
    columns: [
      ["Time (UTC)", (entry) => time(entry.created_at)],
      ["Action", (entry) => words(entry.action)],
      ["Actor", (entry) => twoLines(actor(entry), origin(entry))],
      ["Tenant", tenant],
      ["Outcome", outcome],
      actions((entry) => ({ Details: () => details(entry) })),
    ],
    whenEmpty: empty(
      "Nothing has been changed",
      "Making a key or setting a quota leaves an entry here.",
    ),
  });
  return card({}, list);
}

export default {
  title: "Audit log",
  about: "Every write to the admin plane, refused ones too. An entry holds nothing of the body.",
  scope: "either",
  rootOnly: true,
  render,
};
