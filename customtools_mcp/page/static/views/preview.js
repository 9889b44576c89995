// The command's shape, as the server compiled it: a box for each argv element, then the other inputs.

import { h } from "../dom.js";
import { t } from "../language.js";

export function previewView(card) {
  const { shape, shapeIsCurrent } = card.fromServer;
  const boxes = shape ?? [];
  const isArgv = ({ kind }) => kind !== "env" && kind !== "stdin";
  const lines = [
    ["argv", boxes.filter(isArgv)],
    ["env", boxes.filter(({ kind }) => kind === "env")],
    ["stdin", boxes.filter(({ kind }) => kind === "stdin")],
  ];
  return h(
    "div.preview",
    { class: !shapeIsCurrent && "outdated", role: "group", "aria-label": t("section.preview"), tabindex: 0 },
    lines.map(([name, members]) => members.length > 0 && line(name, members)),
    shape && !shapeIsCurrent && h("p.hint", null, t("preview.outdated")),
  );
}

function line(name, boxes) {
  // The boxes of one piece come, go and repeat together.
  const groups = Map.groupBy(boxes, (box, index) => box.piece ?? `fixed ${index}`);
  return h(
    "div.shape",
    { class: name },
    h("span.channel", null, name),
    h("ol", { "aria-label": name }, [...groups.values()].map(group)),
  );
}

function group(boxes) {
  const [{ optional, repeats }] = boxes;
  const remarks = [optional && t("preview.optional"), repeats && t("preview.repeats")].filter(Boolean).join(", ");
  return h(
    "li.group",
    { class: [optional && "optional", repeats && "repeats"], title: remarks || null },
    boxes.map(({ kind, text }) => h("code.box", { class: kind }, text)),
    remarks && h("span.unseen", null, remarks),
  );
}
