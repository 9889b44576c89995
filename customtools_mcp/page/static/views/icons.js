import { h } from "../dom.js";

const OUTLINES = {
  chevron: "m9 6 6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  plus: "M12 5v14M5 12h14",
  grip: "M9 6h.01M9 12h.01M9 18h.01M15 6h.01M15 12h.01M15 18h.01",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM12 11v5.5M12 7.6v.1",
  more: "M4 8h9M17 8h3M4 16h3M11 16h9M15 6v4M9 14v4",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13ZM15.5 15.5 20 20",
  import: "M12 4v11m-4-4 4 4 4-4M5 19h14",
  export: "M12 15V4M8 8l4-4 4 4M5 19h14",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  moon: "M10 4a8.3 8.3 0 1 0 10 10A7.3 7.3 0 0 1 10 4Z",
};

export const icon = (name) =>
  h("svg.icon", { class: name, viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: OUTLINES[name] }));

export const iconButton = (name, label, props) =>
  h("button.quiet.square", { title: label, "aria-label": label, ...props }, icon(name));
