// Marks findings, pseudonyms and restored values in a text.

import { category } from "../ui/parts.js";

const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The API counts code points, and JavaScript's strings count UTF-16 units. */
export function findings(text, spans) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return spans.map((span) => {
    const [start, end] = [offsets[span.start], offsets[span.end]];
    return { start, end, type: span.type, value: text.slice(start, end) };
  });
}

/** `found` is in order, and does not overlap. */
export function markFindings(text, found) {
  const pieces = [];
  let done = 0;
  for (const { start, end, type } of found) {
    pieces.push(text.slice(done, start), category(type, text.slice(start, end)));
    done = end;
  }
  return [pieces, text.slice(done)];
}

function markMatches(text, patterns, typeOf) {
  const matches = patterns.length ? [...text.matchAll(new RegExp(patterns.join("|"), "g"))] : [];
  const place = (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    type: typeOf(match[0]),
  });
  return markFindings(text, matches.map(place));
}

export function markPseudonyms(text, categories) {
  const patterns = categories.map(literally).map((name) => `${name}_[a-z0-9]{8,}|\\[${name}\\]`);
  return markMatches(text, patterns, (match) => match.replace(/_[a-z0-9]+$|[[\]]/g, ""));
}

export function markValues(text, found) {
  const types = new Map(found.map(({ value, type }) => [value, type]));
  const longestFirst = [...types.keys()].sort((a, b) => b.length - a.length);
  return markMatches(text, longestFirst.map(literally), (value) => types.get(value));
}
