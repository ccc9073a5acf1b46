// What this gateway is set to do, and what its redaction cannot do. Nothing here can be changed.

import { html } from "../dom.js";
import { words } from "../format.js";
import { admin, session, tenantPath } from "../session.js";
import { badge, card, code, facts, notice, quiet } from "../ui/parts.js";
import { policyTags } from "./tenants.js";

const LIMITS = [
  [
    "It is scoped to categories.",
    "Text outside them, such as a diagnosis or a business plan, goes out as it was written.",
  ],
  [
    "The detector misses some values.",
    "Redaction reduces exposure, and is no proof that no personal data leaves.",
  ],
  ["Context can still identify someone.", "A job title and a town may do so without a name."],
  [
    "Pseudonyms are stable.",
    "A provider can tell that two requests of one tenant mention the same value.",
  ],
  [
    "Images, audio and PDFs cannot be read.",
    "They are refused or left out, unless media is allowed to pass unread.",
  ],
  [
    "Trusted providers see real values.",
    "A call whose candidates are all trusted skips redaction.",
  ],
];

/** Nested settings as `[dotted.name, value]`, without the ones that are unset. */
function flattened(node, names = []) {
  if (node?.constructor !== Object) return node === null ? [] : [[names.join("."), node]];
  return Object.entries(node).flatMap(([name, value]) => flattened(value, [...names, name]));
}

function section([name, node]) {
  const pairs = flattened(node).map(([setting, value]) => [
    setting || name,
    code(JSON.stringify(value)),
  ]);
  return html(
    "details",
    html("summary", name),
    pairs.length ? facts(pairs) : quiet("Nothing is set."),
  );
}

function instanceFacts({ redaction, providers, routing }) {
  const trusted = Object.keys(providers).filter((name) => providers[name].trusted);
  return [
    [
      "Redaction profile",
      badge(words(redaction.profile), redaction.profile === "off" ? "bad" : "good"),
    ],
    ["If the detector fails", "The call is refused, and nothing is sent"],
    ["Media", redaction.allow_media ? badge("Passes unread", "warn") : "Not sent"],
    ["Trusted providers", trusted.join(", ") || "None"],
    ["Privacy mode", routing.privacy_mode ? "On" : "Off"],
  ];
}

async function render() {
  const { version, configuration_id: id, settings } = await admin.get("/meta");
  const particulars = settings
    ? instanceFacts(settings)
    : [["Tenant's policy", policyTags(await admin.get(tenantPath()))]];
  const limits = LIMITS.map(([claim, detail]) =>
    html("li", html("strong", claim), " ", quiet(detail)),
  );
  return [
    html(
      "div.grid",
      card(
        { title: "This gateway" },
        facts([["Version", version], ["Configuration id", code(id)], ...particulars]),
      ),
      card({ title: "The limits of redaction" }, html("ul.limits", limits)),
    ),
    card(
      {
        title: "Configuration",
        about: "Provider keys, connection strings and protected terms are never shown",
      },
      session.root
        ? html("div.sections", Object.entries(settings).map(section))
        : notice("Only root may read the configuration."),
    ),
  ];
}

export default {
  title: "Settings",
  about: "Read-only. They come from the configuration file and the environment.",
  scope: "instance",
  render,
};
