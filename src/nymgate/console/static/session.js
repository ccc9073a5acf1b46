// Who is signed in, and which tenant they are looking at. Keys last as long as the tab.

import { call, path } from "./api.js";

const TENANTS_LISTED = 500;

export const session = {
  meta: null,
  /** The first tenants, and any that have come up since. */
  tenants: [],
  /** Whether there are others. */
  unlisted: false,

  get root() {
    return this.meta.caller.scope === "root";
  },
  /** The chosen tenant, or null for all of them. */
  get chosen() {
    if (!this.root) return this.tenants[0];
    const chosenId = sessionStorage.getItem("tenant");
    return this.tenants.find(({ id }) => id === chosenId) ?? null;
  },
  /** The tenant for a page that needs exactly one. */
  get tenant() {
    return this.chosen ?? this.tenants[0];
  },
};

export const storedKey = () => sessionStorage.getItem("admin-key");
export const chooseTenant = (id) => sessionStorage.setItem("tenant", id);
export const tenantName = (id) => session.tenants.find((each) => each.id === id)?.name ?? id;
export const tenantPath = (tenant = session.tenant) => path`/tenants/${tenant.id}`;

/** Draws the current page again, from fresh data. */
export const refresh = () => dispatchEvent(new Event("refresh"));

export async function signIn(key) {
  session.meta = await call(key, "GET", "/admin/v1/meta");
  sessionStorage.setItem("admin-key", key);
  await loadTenants();
}

/** `reason` is the error that ended the session, if one did. */
export function signOut(reason) {
  sessionStorage.clear();
  Object.assign(session, { meta: null, tenants: [] });
  dispatchEvent(new CustomEvent("signed-out", { detail: reason }));
}

export async function loadTenants() {
  const own = path`/tenants/${session.meta.caller.tenant_id}`;
  const page = session.root
    ? await admin.get("/tenants", { limit: TENANTS_LISTED })
    : { data: [await admin.get(own)], has_more: false };
  Object.assign(session, { tenants: page.data, unlisted: page.has_more });
  await learnTenants([sessionStorage.getItem("tenant")]);
}

const isKnown = (id) => session.tenants.some((tenant) => tenant.id === id);

export async function findTenant(idOrName) {
  const tenant = await admin.get(path`/tenants/${idOrName}`);
  if (!isKnown(tenant.id)) session.tenants.push(tenant);
  return tenant;
}

/** Fetches those of these tenants that are not listed. One that has been deleted stays unknown. */
export async function learnTenants(ids) {
  const unknown = session.unlisted ? ids.filter((id) => id && !isKnown(id)) : [];
  await Promise.allSettled([...new Set(unknown)].map(findTenant));
}

async function request(method, route, options) {
  try {
    return await call(storedKey(), method, `/admin/v1${route}`, options);
  } catch (error) {
    if (error.code === "invalid_api_key" && session.meta) signOut(error);
    throw error;
  }
}

export const admin = {
  get: (route, query) => request("GET", route, { query }),
  post: (route, body) => request("POST", route, { body }),
  put: (route, body) => request("PUT", route, { body }),
  patch: (route, body) => request("PATCH", route, { body }),
  delete: (route) => request("DELETE", route),

  async all(route) {
    const items = [];
    let page;
    do {
      page = await this.get(route, { limit: 1000, after: items.at(-1)?.id });
      items.push(...page.data);
    } while (page.has_more);
    return items;
  },
};
