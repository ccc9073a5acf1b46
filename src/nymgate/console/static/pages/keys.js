// A tenant's keys, and for root the admin keys of the whole instance.

import { path } from "../api.js";
import { date, now, words } from "../format.js";
import { admin, session, tenantName, tenantPath } from "../session.js";
import { ask, confirm, revealSecret } from "../ui/dialogs.js";
import { fieldset, listField, numberField, selectField, textField } from "../ui/forms.js";
import { button, card, code, empty, quiet, state, tags, twoLines } from "../ui/parts.js";
import { actions, pagedTable } from "../ui/tables.js";
import { editQuota } from "./quota-form.js";

const DAY_SECONDS = 86400;
const PLANES = [
  ["data", "Data: calls models"],
  ["admin", "Admin: manages this tenant"],
];

function statusOf(key) {
  if (key.revoked_at) return "revoked";
  return key.expires_at !== null && key.expires_at <= now() ? "expired" : "active";
}

function create(title, route, fields = [], moreOf = () => ({})) {
  const save = (values) =>
    admin.post(route, {
      name: values.text("name"),
      expires_at: values.number("days") && Math.round(now() + values.number("days") * DAY_SECONDS),
      ...moreOf(values),
    });
  ask({
    title,
    fields: [
      textField("name", "Name", { required: true, hint: "What will hold it, such as web-app." }),
      numberField("days", "Days until it expires", { min: 1, placeholder: "Never" }),
      fields,
    ],
    submit: "Create",
    save,
    done: ({ key, secret }) => revealSecret(`The key ${key.name}`, secret),
  });
}

function createForTenant(route) {
  const fields = [
    fieldset(
      "Access",
      selectField("plane", "Plane", PLANES),
      textField("user", "End user", { placeholder: "Any" }),
    ),
    listField("models", "Allowed models", {
      placeholder: "All",
      hint: "One name or pattern a line.",
    }),
  ];
  create(`New key for ${session.tenant.name}`, route, fields, (values) => ({
    plane: values.text("plane"),
    user: values.text("user"),
    models: values.lines("models"),
  }));
}

function revoke(key, route) {
  const own = key.id === session.meta.caller.key_id ? " You are signed in with it." : "";
  confirm({
    title: `Revoke ${key.name}?`,
    warning: `Whatever uses it is refused within two seconds. This cannot be undone.${own}`,
    submit: "Revoke",
    act: () => admin.delete(route),
  });
}

function keyTable(route, accessOf, whenEmpty) {
  function buttons(key) {
    const [own, active] = [route + path`/${key.id}`, statusOf(key) === "active"];
    const quota = () => editQuota(`Quota of ${key.name}`, `${own}/quota`);
    return {
      Quota: active && key.plane === "data" && quota,
      Revoke: active && (() => revoke(key, own)),
    };
  }
  const columns = [
    ["Name", (key) => twoLines(key.name, code(`${key.prefix}…`))],
    ["Status", (key) => state(statusOf(key))],
    ["Access", accessOf],
    ["Created", (key) => date(key.created_at)],
    ["Expires", (key) => (key.expires_at === null ? quiet("Never") : date(key.expires_at))],
    actions(buttons),
  ];
  return pagedTable({ route, columns, whenEmpty });
}

async function tenantCard() {
  const route = `${tenantPath()}/keys`;
  const accessOf = ({ plane, models, user }) =>
    twoLines([words(plane), user && `, as ${user}`], models && tags(models.map(code)));
  const none = empty("No keys yet", "A client needs a data key in place of its provider's key.");
  const action = button("New key", () => createForTenant(route), "primary");
  return card(
    { title: `Keys of ${session.tenant.name}`, action },
    await keyTable(route, accessOf, none),
  );
}

async function adminCard() {
  const route = "/admin-keys";
  const accessOf = (key) => (key.tenant_id ? `Admin of ${tenantName(key.tenant_id)}` : "Root");
  const none = empty(
    "No stored admin keys",
    "Give each operator a key, so that the audit log names them.",
  );
  const action = button("New root key", () => create("New root key", route));
  const about = "Across tenants. NYMGATE_ADMIN_KEY is not stored, and so not listed.";
  return card({ title: "Admin keys", about, action }, await keyTable(route, accessOf, none));
}

export default {
  title: "Keys",
  about: "A key is stored hashed, and shown only when it is made.",
  scope: "tenant",
  render: () => Promise.all([tenantCard(), session.root && adminCard()]),
};
