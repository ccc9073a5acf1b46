// The data key that the playground calls with, since an admin key does not open /v1.

import { call, path } from "../api.js";
import { html } from "../dom.js";
import { hour, now } from "../format.js";
import { admin, loadTenants, refresh, session, tenantPath } from "../session.js";
import { form, secretField } from "../ui/forms.js";
import { button, card, problem, toast } from "../ui/parts.js";

const LIFETIME_SECONDS = 3600;
// An instance whose root key came from the environment starts with no tenant.
const FIRST_TENANT = "default";

const slot = () => `data-key:${session.tenant.id}`;

/** `{secret}`, and for a key that was minted here also its record, as `key`. */
export const dataKey = () => JSON.parse(sessionStorage.getItem(slot()));
export const forgetDataKey = () => sessionStorage.removeItem(slot());

function keep(made) {
  sessionStorage.setItem(slot(), JSON.stringify(made));
  refresh();
}

async function mint() {
  if (!session.tenant) {
    await admin.post("/tenants", { name: FIRST_TENANT });
    await loadTenants();
  }
  const fields = { name: "console playground", expires_at: Math.round(now()) + LIFETIME_SECONDS };
  keep(await admin.post(`${tenantPath()}/keys`, fields));
}

async function paste(values) {
  const secret = values.text("key");
  await call(secret, "GET", "/v1/meta");
  await loadTenants();
  keep({ secret });
}

export function dataKeyForm(error) {
  const minting = html(
    "p",
    "The playground calls the gateway as a client does, with a data key. This one will belong to ",
    !session.tenant && "a new tenant named ",
    html("strong", session.tenant?.name ?? FIRST_TENANT),
    " and expire in an hour. Its calls count against that tenant's quotas.",
  );
  const pasting = secretField("key", "Data key", {
    placeholder: "ng-…",
    hint: "Calls are made as this key's tenant. It is forgotten when this tab closes.",
  });
  return [
    error && problem(error),
    html(
      "div.grid",
      card(
        { title: "Start with a temporary key" },
        form({ fields: minting, submit: "Create a one-hour key", onSubmit: mint }),
      ),
      card(
        { title: "Or use one that you have" },
        form({ fields: pasting, submit: "Use this key", kind: null, onSubmit: paste }),
      ),
    ),
  ];
}

export function dataKeyLine() {
  const { key } = dataKey();
  async function drop() {
    if (key) await admin.delete(tenantPath() + path`/keys/${key.id}`);
    forgetDataKey();
    refresh();
  }
  const about = key ? `Temporary key, until ${hour(key.expires_at)} UTC` : "Your own data key";
  const onclick = () => drop().catch((error) => toast(error.message));
  return html(
    "p.row.quiet.small",
    about,
    button(key ? "Revoke it" : "Forget it", onclick, "plain"),
  );
}
