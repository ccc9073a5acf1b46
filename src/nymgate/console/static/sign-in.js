// The form that takes an admin key.

import { html } from "./dom.js";
import { brand } from "./shell.js";
import { form, secretField } from "./ui/forms.js";

export function signInForm(enter, reason) {
  const key = secretField("key", "Admin key", {
    placeholder: "nga-…",
    hint: "The root key, or one tenant's admin key. It is forgotten when this tab closes.",
  });
  const onSubmit = (values) => enter(values.text("key"));
  return html(
    "main.sign-in",
    html(
      "div.card",
      brand(),
      html("h1", "Sign in to the console"),
      html("p.quiet", "See what left for your providers, what was masked and what it cost."),
      form({ fields: key, submit: "Sign in", onSubmit, error: reason }),
    ),
    html("p.quiet.small", "Lost the key? Run ", html("code", "nymgate keys create rescue --root")),
  );
}
