// Line icons on a 20 by 20 grid.

import { svg } from "../dom.js";

const PATHS = {
  overview: "M3 3h6v8H3zM12 3h5v4h-5zM12 10h5v7h-5zM3 14h6v3H3z",
  playground: "M3 4h14v10H9l-4 3v-3H3zM7 9h6",
  requests: "M3 7h13l-3-3M17 13H4l3 3",
  tenants: "M4 17V3h8v14M12 8h4v9M2 17h16M7 7h2M7 11h2",
  keys: "M3 13a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M9 10.5 16 3.5M13.5 6l2.5 2.5",
  quotas: "M4 15a7.5 7.5 0 1 1 12 0M10 11l3-4",
  routing: "M2 10h5l4-5h6M7 10l4 5h6M15 3l2 2-2 2M15 13l2 2-2 2",
  webhooks: "M17 3 3 8.5l6 2.5 2.5 6zM9 11l8-8",
  events: "M11 2 4 11h5l-1 7 8-10h-5z",
  audit: "M4 3h12v14H4zM7 7h6M7 10h6M7 13h3",
  settings: "M3 6h14M3 14h14M7 3.5v5M13 11.5v5",
  refresh: "M16 10a6 6 0 1 1-2-4.5L16 7.5M16 3.5v4h-4",
  theme: "M3 10a7 7 0 1 0 14 0a7 7 0 1 0-14 0M10 3v14M10 7h6M10 10h7M10 13h6",
  leave: "M8 3H4v14h4M8 10h9M14 7l3 3-3 3",
  menu: "M3 5h14M3 10h14M3 15h14",
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
