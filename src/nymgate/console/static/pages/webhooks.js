// A tenant's webhooks and their deliveries.

import { path } from "../api.js";
import { date } from "../format.js";
import { admin, session, tenantPath } from "../session.js";
import { ask, confirm, revealSecret, showDetails } from "../ui/dialogs.js";
import { checkbox, fieldset, textField } from "../ui/forms.js";
import { button, card, code, empty, problem, state, tags, time } from "../ui/parts.js";
import { actions, pagedTable } from "../ui/tables.js";

function create(route) {
  const types = session.meta.event_types.map((type) => checkbox("events", type, false, type));
  function save(values) {
    const events = values.all("events");
    return admin.post(route, { url: values.text("url"), events: events.length ? events : ["*"] });
  }
  ask({
    title: "New webhook",
    fields: [
      textField("url", "URL", {
        required: true,
        placeholder: "https://",
        hint: "A public address, or one that webhooks.allow names.",
      }),
      fieldset("Events: all, unless you choose some", types),
    ],
    submit: "Create",
    save,
    done: ({ secret }) => revealSecret("The signing secret", secret),
  });
}

function remove({ url }, route) {
  confirm({
    title: "Delete this webhook?",
    warning: `${url} gets no more events, and its pending deliveries are dropped.`,
    submit: "Delete",
    act: () => admin.delete(route),
  });
}

async function showDeliveries(route) {
  const list = pagedTable({
    route: `${route}/deliveries`,
    columns: [
      ["Event", ({ id }) => code(id)],
      ["Status", ({ status }) => state(status)],
      ["Attempts", ({ attempts }) => attempts, "number"],
      ["Last error", (delivery) => delivery.last_error],
      ["Next attempt (UTC)", ({ status, due_at }) => (status === "pending" ? time(due_at) : null)],
    ],
    whenEmpty: empty("Nothing sent yet", "No event of its types has happened since it was made."),
  });
  showDetails("Deliveries", await list.catch(problem));
}

async function render() {
  const route = `${tenantPath()}/webhooks`;
  const own = ({ id }) => route + path`/${id}`;
  const list = await pagedTable({
    route,
    columns: [
      ["URL", ({ url }) => url],
      ["Events", ({ events }) => tags(events.map((type) => (type === "*" ? "All" : code(type))))],
      ["Created", (webhook) => date(webhook.created_at)],
      actions((webhook) => ({
        Deliveries: () => showDeliveries(own(webhook)),
        Delete: () => remove(webhook, own(webhook)),
      })),
    ],
    whenEmpty: empty("No webhooks", "Add one to hear when a budget runs low or a provider fails."),
  });
  const action = button("New webhook", () => create(route), "primary");
  return card({ title: `Webhooks of ${session.tenant.name}`, action }, list);
}

export default {
  title: "Webhooks",
  about: "Events, posted to your systems and signed to the Standard Webhooks specification.",
  scope: "tenant",
  render,
};
