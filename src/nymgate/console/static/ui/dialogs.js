// Modal dialogs: details, forms, confirmations, and secrets that are shown once.

import { html, show, uniqueId } from "../dom.js";
import { refresh } from "../session.js";
import { form, textField } from "./forms.js";
import { button, notice, toast } from "./parts.js";

function openDialog(title, contentOf, kind) {
  const id = uniqueId();
  const opener = document.activeElement;
  function onclose() {
    dialog.remove();
    // The browser gives the focus back to the opener, unless the page was drawn again meanwhile.
    if (!opener.isConnected && document.activeElement === document.body)
      document.querySelector("h1").focus();
  }
  const dialog = html("dialog", { class: kind, "aria-labelledby": id, onclose });
  document.body.append(
    show(
      dialog,
      html("h2", { id }, title),
      contentOf(() => dialog.close()),
    ),
  );
  dialog.showModal();
}

export function showDetails(title, ...content) {
  openDialog(title, (close) => [content, html("footer", button("Close", close))], "wide");
}

/** Once `save` succeeds the page is refreshed, and `done` gets what it gave. */
export function ask({ title, fields, submit = "Save", kind, save, done = () => toast("Saved") }) {
  openDialog(title, (close) => {
    async function onSubmit(values) {
      const result = await save(values);
      close();
      refresh();
      done(result);
    }
    return form({ fields, submit, kind, onSubmit, cancel: button("Cancel", close) });
  });
}

/** With `typed`, the action goes ahead only once that name has been typed. */
export function confirm({ title, warning, submit, typed, act }) {
  const proof = typed && textField("proof", "Type its name to confirm", { required: true });
  async function save(values) {
    if (typed && values.text("proof") !== typed) throw new Error("That is not its name.");
    await act();
  }
  const fields = [html("p", warning), proof];
  ask({ title, fields, submit, kind: "danger", save, done: () => toast("Done") });
}

export function revealSecret(title, secret) {
  const text = html("code.secret", secret);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(secret);
      show(copy, "Copied");
    } catch {
      // Browsers keep the clipboard from a page on plain HTTP.
      show(copy, "Selected: copy it with the keyboard");
    }
  });
  openDialog(title, (close) => [
    notice("Copy it now. It is shown this once, and cannot be read again."),
    text,
    html("footer", copy, button("Done", close, "primary")),
  ]);
}
