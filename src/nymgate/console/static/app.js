// Starts the console: the sign-in form, or the shell with the page that the address names.

import { ApiError } from "./api.js";
import { html, show } from "./dom.js";
import audit from "./pages/audit.js";
import events from "./pages/events.js";
import keys from "./pages/keys.js";
import overview from "./pages/overview.js";
import playground from "./pages/playground.js";
import quotas from "./pages/quotas.js";
import requests from "./pages/requests.js";
import routing from "./pages/routing.js";
import settings from "./pages/settings.js";
import tenants from "./pages/tenants.js";
import webhooks from "./pages/webhooks.js";
import { refresh, session, signIn, signOut, storedKey } from "./session.js";
import { createShell } from "./shell.js";
import { signInForm } from "./sign-in.js";
import { button, card, empty, problem } from "./ui/parts.js";

// A page's `scope` is "tenant" (exactly one), "either" (one or all) or "instance".
const SECTIONS = {
  Observe: { overview, playground, requests },
  Manage: { tenants, keys, quotas, routing, webhooks },
  Review: { events, audit, settings },
};

const app = document.getElementById("app");
let shell = null;
let latestDraw = null;

async function draw() {
  if (!shell) return;
  const thisDraw = (latestDraw = Symbol());
  const content = await contentOf(shell.open(location.hash.slice(1)));
  if (thisDraw === latestDraw) shell?.fill(content);
}

async function contentOf(page) {
  if (page.scope === "tenant" && !session.tenant && !page.makesTenant) {
    const link = html("a", { href: "#tenants" }, "Create a tenant");
    return card({}, empty("There are no tenants", "This page is about one tenant.", link));
  }
  try {
    return await page.render();
  } catch (error) {
    if (!(error instanceof ApiError)) reportError(error);
    return [problem(error), html("div", button("Try again", refresh))];
  }
}

async function enter(key) {
  await signIn(key);
  shell = createShell(SECTIONS);
  show(app, shell.element);
  draw();
}

function leave(reason) {
  shell = null;
  document.title = "Sign in · Nymgate";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  show(app, signInForm(enter, reason));
  app.querySelector("input").focus();
}

addEventListener("refresh", draw);
addEventListener("signed-out", (event) => leave(event.detail));
addEventListener("hashchange", () => {
  draw();
  shell?.focus();
});

if (storedKey()) enter(storedKey()).catch(signOut);
else leave();
