// Labelled fields, and a form that shows what the API answers.

import { html, show, uniqueId } from "../dom.js";
import { problem } from "./parts.js";

function labelled(label, control, hint) {
  control.id = uniqueId();
  const help = hint && html("p.quiet.small", { id: uniqueId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return html("div.field", html("label", { for: control.id }, label), control, help);
}

function select(options, chosen, attributes) {
  const option = ([value, label]) => html("option", { value, selected: value === chosen }, label);
  return html("select", attributes, options.map(option));
}

export function textField(name, label, { hint, ...attributes } = {}) {
  const input = html("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
  return labelled(label, input, hint);
}

export function numberField(name, label, options) {
  return textField(name, label, { type: "number", min: 0, ...options });
}

export function secretField(name, label, options) {
  return textField(name, label, { type: "password", required: true, ...options });
}

/** Takes one item a line, since a name may hold a comma. */
export function listField(name, label, { hint, value, ...attributes } = {}) {
  const area = html("textarea", { name, rows: 3, spellcheck: "false", ...attributes });
  return labelled(label, show(area, value?.join("\n")), hint);
}

/** `options` are pairs of a value and its label. */
export function selectField(name, label, options, { hint, value } = {}) {
  return labelled(label, select(options, value, { name }), hint);
}

export function checkbox(name, label, checked, value) {
  return html("label.check", html("input", { type: "checkbox", name, checked, value }), label);
}

export function fieldset(legend, ...fields) {
  return html("fieldset", html("legend", legend), html("div.pairs", fields));
}

/** A choice that takes effect at once, outside a form. */
export function picker(label, options, chosen, onChoice) {
  const control = select(options, chosen, { onchange: () => onChoice(control.value) });
  return html("div.picker", labelled(label, control));
}

/** What was entered. An empty field is null, which the API reads as its default. */
function valuesOf(element) {
  const data = new FormData(element);
  const text = (name) => data.get(name)?.trim() || null;
  return {
    text,
    number: (name) => text(name) && Number(text(name)),
    lines: (name) => text(name)?.split(/\s*\n\s*/) ?? null,
    checked: (name) => data.has(name),
    all: (name) => data.getAll(name),
  };
}

export function form({ fields, submit, kind = "primary", cancel, onSubmit, error }) {
  const outcome = html("div", error && problem(error));
  const action = html("button", { class: kind }, submit);
  const element = html("form", { onsubmit }, fields, outcome, html("footer", cancel, action));

  async function onsubmit(event) {
    event.preventDefault();
    // Not `disabled`, which would drop the keyboard's focus.
    if (action.ariaDisabled) return;
    action.ariaDisabled = "true";
    show(outcome);
    try {
      await onSubmit(valuesOf(element));
    } catch (refusal) {
      show(outcome, problem(refusal)).scrollIntoView({ block: "nearest" });
    } finally {
      action.ariaDisabled = null;
    }
  }
  return element;
}
