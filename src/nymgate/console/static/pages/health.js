// The health of the detector, the store, the providers and their breakers.

import { html } from "../dom.js";
import { plural } from "../format.js";
import { tenantName } from "../session.js";
import { badge, card, state, twoLines } from "../ui/parts.js";

const DETECTOR = {
  ok: "Scans requests before they leave",
  unavailable: "Calls that need it are refused, and nothing is sent",
  unused: "No call needs redaction",
};
const NO_PROVIDER = "Only the built-in echo. Set a key such as OPENAI_API_KEY, and restart";

const line = (name, detail, status) => html("li", twoLines(name, detail), status);

function providerLine({ name, kind, status, problem, models, keys_set_aside: setAside }) {
  const detail = [
    kind,
    plural(models, "model"),
    setAside && `${plural(setAside, "key")} set aside`,
  ];
  return line(name, problem ?? detail.filter(Boolean).join(" · "), state(status));
}

function breakerLine(breaker) {
  const whose = breaker.tenant_id ? `for ${tenantName(breaker.tenant_id)}` : "for every tenant";
  return line(`${breaker.provider}/${breaker.model}`, `Breaker, ${whose}`, state(breaker.state));
}

export function healthCard({ sidecar, store, catalog, breakers, ...report }) {
  const degraded = [...report.degraded_aliases, ...report.degraded_rules];
  return card(
    { title: "Health", about: "As the worker that answered sees it" },
    html(
      "ul.health",
      line("Detector", DETECTOR[sidecar], state(sidecar)),
      line("Store", null, state(store)),
      catalog.providers.map(providerLine),
      !catalog.providers.length && line("Providers", NO_PROVIDER, badge("None")),
      breakers.length
        ? breakers.map(breakerLine)
        : line("Breakers", null, badge("All closed", "good")),
      degraded.map(({ name, reason }) => line(name, reason, state("degraded"))),
    ),
  );
}
