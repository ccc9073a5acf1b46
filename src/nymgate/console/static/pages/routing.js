// What a tenant's model names lead to: tiers, aliases and rules.

import { path } from "../api.js";
import { count, words } from "../format.js";
import { admin, tenantPath } from "../session.js";
import { ask, confirm } from "../ui/dialogs.js";
import { checkbox, fieldset, listField, numberField, selectField, textField } from "../ui/forms.js";
import { button, card, chain, code, empty, facts, quiet, state, tags } from "../ui/parts.js";
import { actions, pagedTable } from "../ui/tables.js";

const CAPABILITIES = ["chat", "embeddings", "tools", "vision", "reasoning", "structured_output"];
const COST_TIERS = [
  ["", "Default"],
  ["cheapest", "Cheapest"],
  ["balanced", "Balanced"],
  ["best", "Best"],
];

const aliasPath = (name) => tenantPath() + path`/aliases/${name}`;
const named = (name, degraded) => tags([name, degraded && state("degraded")]);
const leadsTo = (names) => (names.length ? chain(names) : quiet("No model fits"));

function editAlias(alias = {}) {
  const needs = (name) => checkbox("needs", words(name), alias.capabilities?.includes(name), name);
  const fields = [
    !alias.name && textField("name", "Name", { required: true }),
    textField("pin", "Pinned model", {
      value: alias.pin,
      placeholder: "provider/model",
      hint: "Without a pin, or once it is gone, the catalogue is searched as below.",
    }),
    fieldset(
      "Search",
      selectField("cost", "Cost tier", COST_TIERS, { value: alias.cost_tier }),
      numberField("context", "Least context window", { value: alias.min_context_window }),
      CAPABILITIES.map(needs),
    ),
    listField("providers", "Preferred providers", {
      value: alias.provider_preference,
      hint: "One a line, in order.",
    }),
  ];
  const save = (values) =>
    admin.put(aliasPath(alias.name ?? values.text("name") ?? ""), {
      pin: values.text("pin"),
      cost_tier: values.text("cost"),
      min_context_window: values.number("context"),
      capabilities: values.all("needs"),
      provider_preference: values.lines("providers") ?? [],
    });
  ask({ title: alias.name ? `Edit ${alias.name}` : "New alias", fields, save });
}

function editRule(rule = {}) {
  const fields = [
    !rule.match &&
      textField("match", "Match", { required: true, hint: "A name, or a pattern such as gpt-4*." }),
    listField("chain", "Chain", {
      required: true,
      value: rule.chain,
      hint: "Models, aliases or tiers to try in order, one a line.",
    }),
  ];
  const save = (values) =>
    admin.put(`${tenantPath()}/routing-rules`, {
      match: rule.match ?? values.text("match"),
      chain: values.lines("chain"),
    });
  ask({ title: rule.match ? `Edit ${rule.match}` : "New rule", fields, save });
}

function remove(name, route) {
  confirm({
    title: `Delete ${name}?`,
    warning: "Calls that ask for it will go to another model, or be refused.",
    submit: "Delete",
    act: () => admin.delete(route),
  });
}

function definition({
  pin,
  cost_tier,
  capabilities,
  min_context_window: context,
  provider_preference,
}) {
  const parts = [
    pin ? `Pinned to ${pin}` : words(cost_tier ?? "balanced"),
    ...capabilities.map((name) => `with ${name}`),
    context && `${count(context)} tokens or more`,
    provider_preference.length && `preferring ${provider_preference.join(", ")}`,
  ];
  return parts.filter(Boolean).join(", ");
}

async function rulesCard() {
  const route = `${tenantPath()}/routing-rules`;
  const list = await pagedTable({
    route,
    columns: [
      ["Match", (rule) => named(code(rule.match), rule.degraded)],
      ["Chain", (rule) => chain(rule.chain)],
      actions((rule) => ({
        Edit: () => editRule(rule),
        Delete: () => remove(rule.match, route + path`/${rule.id}`),
      })),
    ],
    whenEmpty: empty(
      "No rules of its own",
      "A rule sends a name to other models, with no change in the client.",
    ),
  });
  const about = "Looked up first, and before the configuration's rules";
  return card(
    { title: "Rules", about, action: button("New rule", () => editRule(), "primary") },
    list,
  );
}

async function aliasesCard() {
  const list = await pagedTable({
    route: `${tenantPath()}/aliases`,
    columns: [
      ["Name", (alias) => named(alias.name, alias.degraded)],
      ["Definition", definition],
      ["Resolves to", (alias) => leadsTo(alias.resolves_to)],
      actions((alias) => ({
        Edit: () => editAlias(alias),
        Delete: () => remove(alias.name, aliasPath(alias.name)),
      })),
    ],
    whenEmpty: empty("No aliases", "An alias is a steady name for a model, or for a search."),
  });
  const about = "A pinned model, or a search of the catalogue";
  return card(
    { title: "Aliases", about, action: button("New alias", () => editAlias(), "primary") },
    list,
  );
}

async function tiersCard() {
  const { name, tiers } = await admin.get(`${tenantPath()}/preset`);
  const pairs = Object.entries(tiers).map(([tier, names]) => [tier, leadsTo(names)]);
  return card(
    { title: "Tiers", about: name ? `From the preset ${name}` : "From the configuration" },
    pairs.length
      ? facts(pairs)
      : empty("No tier has a model", "Add a provider to the configuration, and restart."),
  );
}

export default {
  title: "Routing",
  about: "Each name that a client may ask for, and the models that are tried for it.",
  scope: "tenant",
  render: () => Promise.all([rulesCard(), aliasesCard(), tiersCard()]),
};
