// Tenants, and what root can set on each.

import { date, words } from "../format.js";
import { admin, chooseTenant, learnTenants, loadTenants, tenantPath } from "../session.js";
import { ask, confirm } from "../ui/dialogs.js";
import { checkbox, fieldset, numberField, selectField, textField } from "../ui/forms.js";
import { badge, button, card, code, empty, state, tags, twoLines } from "../ui/parts.js";
import { actions, pagedTable } from "../ui/tables.js";

const LIMITS = ["requests_per_second", "requests_per_minute", "tokens_per_minute", "concurrency"];
const PROFILES = [
  ["", "As the instance"],
  ["standard", "Standard"],
  ["strict", "Strict"],
];
const CACHING = [
  ["", "When a request asks"],
  ["true", "On"],
  ["false", "Off"],
];

/** A switch is a boolean, or an object with `enabled`. */
const isOn = (value) => value?.enabled ?? value;

function create() {
  ask({
    title: "New tenant",
    fields: textField("name", "Name", { required: true, hint: "A team, a product or a customer." }),
    submit: "Create",
    save: (values) => admin.post("/tenants", { name: values.text("name") }),
  });
}

function edit(tenant) {
  const fields = [
    textField("name", "Name", { required: true, value: tenant.name }),
    fieldset(
      "Policy",
      selectField("profile", "Redaction profile", PROFILES, { value: tenant.redaction.profile }),
      selectField("cache", "Response cache", CACHING, { value: String(isOn(tenant.cache)) }),
    ),
    checkbox("privacy", "Privacy mode: call only local or trusted providers", tenant.privacy_mode),
    checkbox("capture", "Debug captures: keep pseudonymised bodies", isOn(tenant.debug_capture)),
    fieldset(
      "Rate limits",
      LIMITS.map((name) =>
        numberField(name, words(name), {
          value: tenant.limits[name],
          min: 1,
          placeholder: "As the instance",
        }),
      ),
    ),
  ];
  // A switch that has not moved is left out of the patch, and so keeps its other settings.
  const moved = (name, enabled) =>
    enabled === isOn(tenant[name]) ? {} : { [name]: enabled === null ? null : { enabled } };
  const save = (values) =>
    admin.patch(tenantPath(tenant), {
      name: values.text("name"),
      privacy_mode: values.checked("privacy"),
      redaction: { profile: values.text("profile") },
      limits: Object.fromEntries(LIMITS.map((name) => [name, values.number(name)])),
      ...moved("cache", JSON.parse(values.text("cache"))),
      ...moved("debug_capture", values.checked("capture")),
    });
  ask({ title: `Edit ${tenant.name}`, fields, save });
}

function suspend(tenant) {
  confirm({
    title: `Suspend ${tenant.name}?`,
    warning: "All of its keys are refused until you resume it.",
    submit: "Suspend",
    act: () => admin.patch(tenantPath(tenant), { status: "suspended" }),
  });
}

function resume(tenant) {
  const save = () => admin.patch(tenantPath(tenant), { status: "active" });
  ask({ title: `Resume ${tenant.name}?`, submit: "Resume", save });
}

function remove(tenant) {
  confirm({
    title: `Delete ${tenant.name}?`,
    warning: "Its keys, webhooks and captures go with it, for good. Its usage is kept.",
    submit: "Delete",
    typed: tenant.name,
    act: () => admin.delete(tenantPath(tenant)),
  });
}

async function openKeys(tenant) {
  await learnTenants([tenant.id]);
  chooseTenant(tenant.id);
  location.hash = "keys";
}

export function policyTags(tenant) {
  const { profile, allow_media: allowMedia } = tenant.redaction;
  return tags([
    badge(profile ? `${words(profile)} redaction` : "Default redaction"),
    tenant.privacy_mode && badge("Privacy mode"),
    isOn(tenant.cache) && badge("Cache"),
    Object.keys(tenant.limits).length > 0 && badge("Rate limits"),
    allowMedia && badge("Media passes unread", "warn"),
    isOn(tenant.debug_capture) && badge("Debug captures", "warn"),
  ]);
}

async function render() {
  await loadTenants();
  const list = await pagedTable({
    route: "/tenants",
    columns: [
      ["Name", (tenant) => twoLines(tenant.name, code(tenant.id))],
      ["Status", (tenant) => state(tenant.status)],
      ["Policy", policyTags],
      ["Created", (tenant) => date(tenant.created_at)],
      actions((tenant) => ({
        Keys: () => openKeys(tenant),
        Edit: () => edit(tenant),
        ...(tenant.status === "active"
          ? { Suspend: () => suspend(tenant) }
          : { Resume: () => resume(tenant) }),
        Delete: () => remove(tenant),
      })),
    ],
    whenEmpty: empty("There are no tenants", "Create one, then give it a key."),
  });
  return card({ title: "All tenants", action: button("New tenant", create, "primary") }, list);
}

export default {
  title: "Tenants",
  about: "Each has its own keys, quotas, model names and pseudonyms.",
  scope: "instance",
  rootOnly: true,
  render,
};
