// Calls to the gateway's public API.

const GATEWAY = new URL(".", new URL("../console", import.meta.url));

export class ApiError extends Error {
  constructor({ message, code, request_id: requestId }) {
    super(message);
    Object.assign(this, { code, requestId });
  }
}

/** A template tag that keeps each value inside one segment of a path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** The response, if it is a success. Otherwise throws the API's own error. */
export async function send(key, method, route, { body, query = {}, signal } = {}) {
  if (/[^\x20-\x7e]/.test(key)) {
    throw new ApiError({ message: "This is not a key: it holds a character that no key has." });
  }
  const url = new URL(`.${route}`, GATEWAY);
  for (const [name, value] of Object.entries(query)) {
    if (value != null && value !== "") url.searchParams.set(name, value);
  }
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(body) }).catch(
    (error) => {
      if (signal?.aborted) throw error;
      throw new ApiError({ message: "The gateway does not answer. Check that it is running." });
    },
  );
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(
    error?.message ? error : { message: `The answer was HTTP ${response.status}.` },
  );
}

export async function call(...request) {
  const response = await send(...request);
  return response.status === 204 ? null : response.json();
}

/** The text of a streamed chat completion, in a piece for each read from the network. */
export async function* chatText(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    let text = "";
    for (const line of lines.filter((line) => /^data: ?\{/.test(line))) {
      const { error, choices } = JSON.parse(line.slice("data:".length));
      if (error) {
        yield text;
        throw new ApiError(error);
      }
      text += choices?.[0]?.delta?.content ?? choices?.[0]?.delta?.refusal ?? "";
    }
    yield text;
  }
}
