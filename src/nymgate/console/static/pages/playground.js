// A prompt, side by side with what the provider receives and the answer that comes back.

import { call, chatText, send } from "../api.js";
import { html, show } from "../dom.js";
import { duration } from "../format.js";
import { session } from "../session.js";
import { picker } from "../ui/forms.js";
import { button, card, categoryCounts, code, notice, problem, quiet } from "../ui/parts.js";
import { findings, markFindings, markPseudonyms, markValues } from "./highlight.js";
import { dataKey, dataKeyForm, dataKeyLine, forgetDataKey } from "./playground-key.js";

const CHAT = "/v1/chat/completions";
const TYPING_PAUSE_MS = 350;
const EXAMPLE =
  "Write a short reply to Ilse Varga (ilse.varga@example.com, +44 20 7946 0958). She was charged " +
  "twice on her card 4111 1111 1111 1111 and wants the refund sent to DE89 3704 0044 0532 0130 00.";

// Kept while other pages are visited, and never stored.
let draft = EXAMPLE;
addEventListener("signed-out", () => (draft = EXAMPLE));

async function render() {
  const key = session.tenant && dataKey()?.secret;
  if (!key) return dataKeyForm();
  try {
    const { data } = await call(key, "GET", "/v1/models");
    const chats = ({ capabilities }) =>
      capabilities.includes("chat") || !capabilities.includes("embeddings");
    return workbench(
      key,
      data.filter(chats).map(({ id }) => id),
    );
  } catch (error) {
    forgetDataKey();
    return dataKeyForm(error);
  }
}

function pane(title, about) {
  const [text, footer] = [html("div.transcript"), html("div.pane-footer")];
  return {
    footer,
    element: card({ title, about }, text, footer),
    show(content, ...details) {
      show(text, content);
      show(footer, details);
    },
  };
}

function workbench(key, models) {
  let model = models.includes("answer") ? "answer" : models[0];
  let previewing, answering, pause;
  const written = pane("What you wrote", "With the detector's findings");
  const outbound = pane("What the provider receives", "Each value as a pseudonym");
  const answer = pane("What you get back", "The answer, with the values restored");
  const prompt = html("textarea", { id: "prompt", rows: 3, oninput, onkeydown }, draft);
  const action = button("Send", () => (answering ? answering.abort() : ask()), "primary");
  const body = () => ({ model, stream: true, messages: [{ role: "user", content: prompt.value }] });

  function reset() {
    draft = prompt.value;
    previewing?.abort();
    answering?.abort();
    clearTimeout(pause);
    answer.show(quiet("Nothing has gone to a provider yet. Press Send, or Ctrl+Enter."));
  }

  function oninput() {
    reset();
    pause = setTimeout(preview, TYPING_PAUSE_MS);
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !answering) ask();
  }

  /** Fills the first two panes, and gives the findings. */
  async function preview() {
    previewing?.abort();
    const { signal } = (previewing = new AbortController());
    const text = prompt.value;
    const look = (asked) => call(key, "POST", "/v1/redaction/preview", { body: asked, signal });
    try {
      const [{ spans }, sent] = await Promise.all([
        look({ text }),
        look({ path: CHAT, body: body() }),
      ]);
      const found = findings(text, spans);
      written.show(markFindings(text, found), !found.length && quiet("Nothing was found."));
      outbound.show(...outboundContent(sent, found));
      return found;
    } catch (error) {
      if (signal.aborted) return [];
      written.show(text);
      outbound.show(problem(error));
      return [];
    }
  }

  async function ask() {
    if (!prompt.value.trim()) return prompt.focus();
    clearTimeout(pause);
    const { signal } = (answering = new AbortController());
    show(action, "Stop");
    answer.show(null, quiet("Waiting for the provider…"));
    try {
      const found = await preview();
      const started = performance.now();
      const response = await send(key, "POST", CHAT, { body: body(), signal });
      const servedBy = response.headers.get("x-nymgate-served-by");
      let text = "";
      for await (const piece of chatText(response)) answer.show(markValues((text += piece), found));
      show(answer.footer, servedNote(servedBy, performance.now() - started));
    } catch (error) {
      show(answer.footer, signal.aborted ? quiet("Stopped.") : problem(error));
    } finally {
      answering = null;
      show(action, "Send");
    }
  }

  const choice = picker(
    "Model",
    models.map((id) => [id, id]),
    model,
    (chosen) => {
      model = chosen;
      oninput();
    },
  );
  reset();
  preview();
  return [
    card(
      {},
      html("div.field", html("label", { for: prompt.id }, "Prompt"), prompt),
      html("div.row.spread", dataKeyLine(), html("div.row", choice, action)),
    ),
    html("div.panes", written.element, outbound.element, answer.element),
    html(
      "p.quiet.small",
      "Redaction is scoped to categories, and the detector can miss a value. It reduces exposure.",
    ),
  ];
}

/** The preview is in the dialect of the provider, which may have the text in parts. */
function outboundContent({ body, redacted, to }, found) {
  const { content } = (body.messages ?? body.input).at(-1) ?? { content: "" };
  const text = typeof content === "string" ? content : content.map((part) => part.text).join("");
  const categories = Object.keys(redacted);
  const skipped = found.length > 0 && !categories.length;
  const summary = html("summary", "The whole request", to && [" to ", code(to)]);
  return [
    markPseudonyms(text, categories),
    skipped && notice("This model's providers are marked as trusted, so its calls skip redaction."),
    categoryCounts(redacted),
    html("details", summary, html("pre", JSON.stringify(body, null, 2))),
  ];
}

function servedNote(servedBy, ms) {
  return [
    servedBy?.startsWith("echo/") &&
      notice(
        "The echo provider answers with what it received, and that answer is deliberately not " +
          "restored. With any other provider, the real values come back here.",
      ),
    html("p.quiet", "Served by ", code(servedBy), ` in ${duration(ms)}`),
  ];
}

export default {
  title: "Playground",
  about: "Follow one prompt through the gateway. As you type, it is scanned and goes no further.",
  scope: "tenant",
  makesTenant: true,
  render,
};
