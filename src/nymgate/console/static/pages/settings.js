// What this gateway is set to do, and what its redaction cannot do. Nothing here can be changed.

import { html } from "../dom.js";
import { words } from "../format.js";
import { admin, session, tenantPath } from "../session.js";
import { badge, card, category, code, facts, notice, quiet, tags } from "../ui/parts.js";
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

/** Nested settings as `[names, value]`, without the ones that are unset. */
function flattened(node, names = []) {
  if (node?.constructor !== Object) return node === null ? [] : [[names, node]];
  return Object.entries(node).flatMap(([name, value]) => flattened(value, [...names, name]));
}

/** One fold for each table of the configuration file that holds something. */
function sections(settings) {
  const tables = Map.groupBy(flattened(settings), ([names]) =>
    names.length > 1 ? names[0] : "general",
  );
  const pair = ([names, value]) => [
    names.slice(1).join(".") || names[0],
    code(JSON.stringify(value)),
  ];
  return [...tables].map(([name, entries]) =>
    html("details", html("summary", name), facts(entries.map(pair))),
  );
}

function instanceFacts({ redaction, providers, routing }) {
  // The API leaves out the redaction settings that are at their defaults.
  const { profile = "standard" } = redaction;
  const trusted = Object.keys(providers).filter((name) => providers[name].trusted);
  return [
    ["Redaction profile", badge(words(profile), profile === "off" ? "bad" : "good")],
    ["If the detector fails", "The call is refused, and nothing is sent"],
    ["Media", redaction.allow_media ? badge("Passes unread", "warn") : "Not sent"],
    ["Trusted providers", trusted.join(", ") || "None"],
    ["Privacy mode", routing.privacy_mode ? "On" : "Off"],
  ];
}

async function render() {
  const meta = await admin.get("/meta");
  const { version, configuration_id: id, settings } = meta;
  const categories = meta.redaction_categories.map((name) => category(name, name));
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
        facts([
          ["Version", version],
          ["Configuration id", code(id)],
          ["Masked for every tenant", categories.length ? tags(categories) : "No category"],
          ...particulars,
        ]),
      ),
      card({ title: "The limits of redaction" }, html("ul.limits", limits)),
    ),
    card(
      {
        title: "Configuration",
        about: "Provider keys, connection strings and protected terms are never shown",
      },
      session.root
        ? html("div.sections", sections(settings))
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
