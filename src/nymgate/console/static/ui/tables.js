// Tables, and the paging of long lists.

import { html, show } from "../dom.js";
import { admin, learnTenants } from "../session.js";
import { button, problem } from "./parts.js";

const PAGE_SIZE = 25;

/** A column is `[heading, cellOf, kind]`, whose kind may be "number" or "actions". */
export function table(columns, rows) {
  const heading = ([label, , kind]) =>
    html("th", { scope: "col", class: kind }, html("span", label));
  const cell = (row, [label, cellOf, kind]) =>
    html("td", { class: kind, "data-label": label }, html("div", cellOf(row) ?? "–"));
  const cells = (row) => columns.map((column) => cell(row, column));
  const line = (row) => html("tr", cells(row));
  const head = html("thead", html("tr", columns.map(heading)));
  return html("div.table", html("table", head, html("tbody", rows.map(line))));
}

/** The last column. `buttonsOf` gives a row's `{label: onclick}`, where a false one is left out. */
export function actions(buttonsOf) {
  const offered = (row) => Object.entries(buttonsOf(row)).filter(([, onclick]) => onclick);
  const buttons = (row) => offered(row).map(([label, onclick]) => button(label, onclick, "plain"));
  return ["Actions", buttons, "actions"];
}

/** A list of the admin plane, a page at a time. */
export function pagedTable({ route, query, columns, whenEmpty }) {
  async function load(after) {
    const page = await admin.get(route, { ...query, limit: PAGE_SIZE, after });
    await learnTenants(page.data.map((row) => row.tenant_id));
    return page;
  }
  return paged(load, (rows) => rows.at(-1).cursor ?? rows.at(-1).id, columns, whenEmpty);
}

/** Rows that are already here, a page at a time. */
export function slicedTable({ rows, columns, whenEmpty }) {
  const load = async (start = 0) => ({
    data: rows.slice(start, start + PAGE_SIZE),
    has_more: rows.length > start + PAGE_SIZE,
  });
  return paged(load, (shown) => rows.indexOf(shown.at(-1)) + 1, columns, whenEmpty);
}

async function paged(load, cursorAfter, columns, whenEmpty) {
  const body = html("div");
  const outcome = html("div");
  const place = html("span.quiet.small", { "aria-live": "polite" });
  const step = (label, target) =>
    button(label, ({ currentTarget }) => {
      if (!currentTarget.ariaDisabled) turnTo(target()).catch((e) => show(outcome, problem(e)));
    });
  const previous = step("Previous", () => cursors.slice(0, -1));
  const next = step("Next", () => [...cursors, cursorAfter(page.data)]);
  let cursors, page;

  async function turnTo(trail) {
    page = await load(trail.at(-1));
    cursors = trail;
    show(outcome);
    show(body, table(columns, page.data));
    show(place, `Page ${cursors.length + 1}`);
    previous.ariaDisabled = cursors.length ? null : "true";
    next.ariaDisabled = page.has_more ? null : "true";
  }

  await turnTo([]);
  if (!page.data.length) return whenEmpty;
  return [body, outcome, page.has_more && html("footer.pager", place, previous, next)];
}
