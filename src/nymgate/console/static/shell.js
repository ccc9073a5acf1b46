// What surrounds every page: navigation, the heading, the choice of tenant and the theme.

import { html, show } from "./dom.js";
import { chooseTenant, findTenant, loadTenants, refresh, session, signOut } from "./session.js";
import { ask } from "./ui/dialogs.js";
import { picker, textField } from "./ui/forms.js";
import { icon } from "./ui/icons.js";
import { button } from "./ui/parts.js";

const THEMES = ["system", "light", "dark"];
const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? THEMES[0];

export function brand() {
  const src = new URL("icon.svg", import.meta.url);
  return html("div.brand", html("img", { src, alt: "", width: 28, height: 28 }), "Nymgate");
}

export function createShell(sections) {
  const pages = new Map();
  const nav = html("nav", { "aria-label": "Pages" });
  for (const [section, members] of Object.entries(sections)) {
    nav.append(html("p", section));
    for (const [name, page] of Object.entries(members)) {
      if (page.rootOnly && !session.root) continue;
      const link = html("a", { href: `#${name}` }, icon(name), page.title);
      pages.set(name, { page, link });
      nav.append(link);
    }
  }

  const menu = button([icon("menu"), "Menu"], () => setMenu(menu.ariaExpanded !== "true"), "menu");
  const setMenu = (open) => (menu.ariaExpanded = String(open));
  const title = html("h1", { tabindex: -1 });
  const about = html("p.quiet");
  const scope = html("div.row");
  const content = html("div.content");
  // If the gateway is away, the page says so.
  const reload = () => loadTenants().then(refresh, refresh);
  const tools = html("div.row", scope, button([icon("refresh"), "Refresh"], reload));
  let current = null;

  return {
    element: html(
      "div.shell",
      button("Skip to the page", () => title.focus(), "skip"),
      html("aside", brand(), menu, html("div.drawer", nav, account())),
      html("main", html("header", html("div", title, about), tools), content),
    ),

    /** Shows the heading of the page with this name, and gives that page. */
    open(name) {
      const { page, link } = pages.get(name) ?? pages.get("overview");
      for (const each of nav.children) each.ariaCurrent = each === link ? "page" : null;
      document.title = `${page.title} · Nymgate`;
      show(title, page.title);
      show(about, page.about);
      keepingFocus(scope, () => show(scope, tenantPicker(page)));
      setMenu(false);
      // No button of one tenant may be left to act on the next.
      const view = `${name} ${session.chosen?.id}`;
      if (view !== current) show(content, html("p.quiet", "Loading…"));
      current = view;
      content.ariaBusy = "true";
      return page;
    },

    fill(nodes) {
      keepingFocus(content, () => show(content, nodes));
      content.ariaBusy = "false";
    },

    focus: () => title.focus(),
  };
}

/** Puts the focus back in the same place among the controls, once they have been replaced. */
function keepingFocus(region, replace) {
  const controls = () => [...region.querySelectorAll("a, button, input, select, textarea")];
  const place = controls().indexOf(document.activeElement);
  replace();
  controls()[place]?.focus({ preventScroll: true });
}

function tenantPicker({ scope }) {
  if (scope === "instance" || !session.root || !session.tenant) return null;
  const options = session.tenants.map(({ id, name }) => [id, name]);
  if (scope === "either") options.unshift(["", "All tenants"]);
  const chosen = scope === "either" ? session.chosen : session.tenant;
  const list = picker("Tenant", options, chosen?.id ?? "", (id) => {
    chooseTenant(id);
    refresh();
  });
  return [list, session.unlisted && button("Find a tenant", askForTenant)];
}

function askForTenant() {
  ask({
    title: "Find a tenant",
    fields: textField("name", "Name or id", { required: true }),
    submit: "Choose",
    save: async (values) => chooseTenant((await findTenant(values.text("name"))).id),
    done: () => {},
  });
}

function account() {
  const label = () => [icon("theme"), `Theme: ${dataset.theme}`];
  const theme = button(label(), () => {
    dataset.theme = THEMES[(THEMES.indexOf(dataset.theme) + 1) % THEMES.length];
    localStorage.setItem("theme", dataset.theme);
    show(theme, label());
  });
  const role = session.root ? "Root, over all tenants" : `Admin of ${session.tenant.name}`;
  return html(
    "div.account",
    html("div", html("strong", session.meta.caller.key_name), html("span", role)),
    theme,
    button([icon("leave"), "Sign out"], () => signOut()),
  );
}
