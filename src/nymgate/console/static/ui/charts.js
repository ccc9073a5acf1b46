// Charts in inline SVG. Their text is HTML, so that it keeps its size at any width.

import { html, show, svg } from "../dom.js";
import { sum } from "../format.js";

const share = (value, whole) => `${whole ? Math.min(100, (100 * value) / whole) : 0}%`;

/** A top for the axis, whose half is a round number too. */
function roundAbove(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * [1, 2, 4, 6, 8, 10].find((step) => step * magnitude >= value);
}

/**
 * Stacked columns, one for each point. A series is `{name, tone, valueOf}`, and the axis reaches
 * `least` or further. The pointer and the arrow keys read out a column.
 */
export function columnChart({ name, points, series, labelOf, format, least = 2 }) {
  const totalOf = (point) => sum(series, ({ valueOf }) => valueOf(point));
  const top = roundAbove(Math.max(least, ...points.map(totalOf)));
  const legend = html("div.legend", { "aria-live": "polite" });
  let selected = null;

  function column(point, index) {
    let stacked = 0;
    const bars = series.map(({ tone, valueOf }) => {
      const height = (100 * valueOf(point)) / top;
      stacked += height;
      return svg("rect", { class: tone, x: index + 0.14, width: 0.72, y: 100 - stacked, height });
    });
    const lane = svg("rect", { class: "lane", x: index, width: 1, height: 100 });
    return svg("g", { onpointerenter: () => select(index) }, lane, bars);
  }

  function select(index) {
    selected = index;
    columns.forEach((each, at) => each.classList.toggle("selected", at === index));
    const point = points[index];
    const entry = ({ name, tone, valueOf }) =>
      html("span", html("i", { class: tone }), name, point && html("b", format(valueOf(point))));
    show(legend, series.map(entry), point && html("b", labelOf(point)));
  }

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    select(Math.max(0, Math.min(points.length - 1, (selected ?? points.length) + move)));
  }

  const columns = points.map(column);
  const rules = [0, 50, 100].map((y) => svg("line", { x2: points.length, y1: y, y2: y }));
  const plot = {
    viewBox: `0 0 ${points.length} 100`,
    preserveAspectRatio: "none",
    role: "img",
    tabindex: 0,
    "aria-label": `${name}: ${format(sum(points, totalOf))} in all. Arrow keys read each column.`,
    onkeydown,
    onpointerleave: () => select(null),
    onblur: () => select(null),
  };
  const ticks = [points[0], points[Math.floor(points.length / 2)], points.at(-1)];
  select(null);
  return html(
    "figure.chart",
    html(
      "div.y-axis",
      [top, top / 2, 0].map((value) => html("span", format(value))),
    ),
    svg("svg", plot, rules, columns),
    html(
      "div.x-axis",
      ticks.map((point) => html("span", labelOf(point))),
    ),
    legend,
  );
}

/** A labelled bar, filled to `value` out of `whole`, with an optional tick at `threshold`. */
export function bar({ label, figure, value, whole, threshold, tone = "first", category }) {
  const track = svg(
    "svg",
    { "aria-hidden": "true" },
    svg("rect", { class: "track", width: "100%", height: 8, rx: 4 }),
    svg("rect", { class: tone, width: share(value, whole), height: 8, rx: 4 }),
    threshold
      ? svg("rect", { class: "tick", x: share(threshold, whole), width: 2, height: 8 })
      : null,
  );
  const text = [html("span", label), html("span.quiet", figure)];
  return html("div.bar", { "data-category": category }, text, track);
}
