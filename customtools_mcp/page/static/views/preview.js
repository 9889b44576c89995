// The command's shape, as the server compiled it: a box for each argv element, then the other inputs.

import { h } from "../dom.js";
import { t } from "../language.js";

const CHANNELS = ["argv", "env", "stdin", "cwd"];

export function previewView(card) {
  const { shape, shapeIsCurrent } = card.fromServer;
  const boxes = shape ?? [];
  const channelOf = ({ kind }) => (CHANNELS.includes(kind) ? kind : "argv");
  const lines = CHANNELS.map((name) => [name, boxes.filter((box) => channelOf(box) === name)]);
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
  const presence = boxes.some((box) => box.by_default) ? t("preview.byDefault") : t("preview.optional");
  const remarks = [optional && presence, repeats && t("preview.repeats")].filter(Boolean).join(", ");
  return h(
    "li.group",
    { class: repeats && "repeats", title: remarks || null },
    boxes.map(boxView),
    remarks && h("span.unseen", null, remarks),
  );
}

function boxView({ kind, text, optional, by_default: isDefault }) {
  if (kind === "or") return h("span.or", null, t("preview.or"));
  return h("code.box", { class: [kind, optional && !isDefault && "optional"] }, text);
}
