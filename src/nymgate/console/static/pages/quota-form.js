// Reading, showing and editing a quota, whether a tenant's, a key's or each end user's.

import { html } from "../dom.js";
import { count, dollars, words } from "../format.js";
import { admin } from "../session.js";
import { bar } from "../ui/charts.js";
import { ask } from "../ui/dialogs.js";
import { checkbox, fieldset, numberField } from "../ui/forms.js";
import { toast } from "../ui/parts.js";

const WINDOWS = ["day", "month"];
const METRICS = { cost: "Dollars", tokens: "Tokens", requests: "Requests" };
const TONES = { ok: "first", "soft-exceeded": "warn", "hard-exceeded": "bad" };

export const amount = (metric, value) => (metric === "cost" ? dollars(value) : count(value));

/** A quota's caps, as a flat list. */
export function capsOf(quota) {
  return WINDOWS.flatMap((window) =>
    Object.entries(quota[window] ?? {}).map(([metric, cap]) => ({ window, metric, ...cap })),
  );
}

/** One entry of a usage report's `limits`. */
export function standingBar({ metric, window, used, cap, soft_threshold, state, mode }, label) {
  const remarks = [
    `${amount(metric, used)} of ${amount(metric, cap)} ${window === "day" ? "today" : "this month"}`,
    { "soft-exceeded": "near the cap", "hard-exceeded": "cap reached" }[state],
    mode === "observe" && "not enforced",
  ];
  return bar({
    label: label ?? words(metric),
    figure: remarks.filter(Boolean).join(", "),
    value: used,
    whole: cap,
    threshold: soft_threshold,
    tone: TONES[state],
  });
}

function capFields(quota, window, metric) {
  const { cap, soft_threshold_pct: threshold } = quota[window]?.[metric] ?? {};
  const step = metric === "cost" ? "any" : 1;
  return [
    numberField(`${window}.${metric}`, `${METRICS[metric]} a ${window}`, {
      value: cap,
      step,
      placeholder: "No cap",
    }),
    numberField(`${window}.${metric}.warn`, "Warn at %", {
      value: threshold,
      max: 100,
      step: "any",
      placeholder: 80,
    }),
  ];
}

function quotaFrom(values) {
  const quota = { mode: values.checked("observe") ? "observe" : "enforce" };
  for (const window of WINDOWS) {
    for (const metric of Object.keys(METRICS)) {
      const cap = values.number(`${window}.${metric}`);
      const threshold = values.number(`${window}.${metric}.warn`) ?? undefined;
      if (cap !== null) (quota[window] ??= {})[metric] = { cap, soft_threshold_pct: threshold };
    }
  }
  return quota;
}

export function editQuota(title, route) {
  admin
    .get(route)
    .then((quota) => askForCaps(title, route, quota))
    .catch((error) => toast(error.message));
}

function askForCaps(title, route, quota) {
  const caps = (window) => Object.keys(METRICS).map((metric) => capFields(quota, window, metric));
  const fields = [
    html("p.quiet", "An empty field is no cap, and a cap of 0 refuses every call."),
    html(
      "div.pairs.caps",
      WINDOWS.map((window) => fieldset(`Each UTC ${window}`, caps(window))),
    ),
    checkbox(
      "observe",
      "Observe only: count and warn, but refuse nothing",
      quota.mode === "observe",
    ),
  ];
  async function save(values) {
    const changed = quotaFrom(values);
    if (capsOf(changed).length) await admin.put(route, changed);
    else if (capsOf(quota).length) await admin.delete(route);
  }
  ask({ title, fields, save });
}
