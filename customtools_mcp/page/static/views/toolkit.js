// The card of a toolkit or a file in `use`. What is changed here is written as overrides, among the file's settings.

import { focusOn, h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { reveal } from "../session.js";
import { state } from "../state.js";
import { isLeftOut, noLongerUsing, overriding, takingIn, toolkitsIn, using } from "../toolkits.js";
import { at, keysAt, textAt, truthOf } from "../tree.js";
import { waitingChip } from "./activity.js";
import { confinementChip } from "./confinement.js";
import { closeDialog } from "./dialog.js";
import { frame, moreButton, textBox, toggle } from "./fields.js";
import { foldingCard, removedCard } from "./folding.js";
import { icon } from "./icons.js";
import { findingsView, prose } from "./messages.js";
import { overridesView } from "./overrides.js";

let typedPath = "";

function named(name) {
  const tools = at(state.draft.outcome, ["usedFiles", name]);
  if (tools) return { name, summary: tools.map((tool) => tool.name).join(", "), tools, isFile: true };
  return state.toolkits.find((toolkit) => toolkit.name === name) ?? { name, summary: "", tools: [] };
}

/** Those in use, and those that the draft has taken out. */
export const toolkitsOf = (card) => [...new Set([...toolkitsIn(card.base), ...toolkitsIn(card.tree)])].map(named);

export function useToolkit(name) {
  const card = state.draft.settings;
  if (!toolkitsIn(card.tree).includes(name)) card.edit((tree) => using(tree, name, card.shelf));
  reveal(card, ["use", name]);
}

/** A box for the path of a file to use. */
export function useFileView(id) {
  const onEnter = () => {
    const path = typedPath.trim();
    if (!path) return focusOn(id);
    typedPath = "";
    closeDialog();
    useToolkit(path);
  };
  return h(
    "div.use-file",
    null,
    h("label.hint", { for: id }, t("usedFile.path")),
    textBox({ id, value: typedPath, placeholder: "../team/tools.yaml", onText: (text) => (typedPath = text), onEnter }),
    h("button", { onclick: onEnter }, t("usedFile.add")),
  );
}

export function toolkitView(card, toolkit, found) {
  const { name, summary, tools, isFile } = toolkit;
  const path = ["use", name];
  const id = card.idOf(path);
  if (!toolkitsIn(card.tree).includes(name)) return removedCard(id, name, () => useToolkit(name));
  const isNew = !toolkitsIn(card.base).includes(name);
  const choicesIn = (tree) => JSON.stringify(at(tree, path) ?? {});
  const isTyped = Object.keys(card.otherKeys).some((box) => box.startsWith(`${name}/`));
  const isEdited = isTyped || choicesIn(card.tree) !== choicesIn(card.base);
  const head = {
    id,
    isOpen: card.unfolded.has(id),
    onToggle: () => card.toggle(id),
    title: h("span.name", null, name),
    summary,
    change: isNew ? "new" : isEdited && "edited",
    chips: [waitingChip(tools.map((tool) => tool.name)), h("span.chip.mode", null, t(isFile ? "usedFile" : "toolkit"))],
    classes: "toolkit",
  };
  const onRemove = () => {
    for (const tool of tools) delete card.otherKeys[`${name}/${tool.name}`];
    card.edit((tree) => noLongerUsing(tree, name, card.shelf));
    focusOn(`${id}/toggle`);
  };
  return foldingCard(head, found, () => {
    const findings = new Findings(found);
    const rows = tools.map((tool) => toolRow(card, findings, name, tool));
    return [
      h("div.section", null, h("ul.pieces", null, rows), findingsView(findings.take([]))),
      h(
        "div.card-foot",
        null,
        h("p.hint", null, t(isFile ? "usedFile.help" : "toolkit.help")),
        h("button.quiet.danger", { onclick: onRemove }, icon("trash"), t(isFile ? "usedFile.remove" : "removeToolkit")),
      ),
    ];
  });
}

function toolRow(card, findings, toolkit, tool) {
  const path = ["use", toolkit, "tools", tool.name];
  const id = card.idOf(path);
  const isServed = !isLeftOut(card.tree, toolkit, tool.name);
  const isShippedOn = truthOf(tool.enabled) ?? true;
  const isOn = isServed && (truthOf(at(card.tree, [...path, "enabled"])) ?? isShippedOn);
  const onFlip = (wanted) =>
    card.edit((tree) => {
      const enabled = wanted === isShippedOn ? undefined : wanted;
      if (!wanted && isLeftOut(tree, toolkit, tool.name)) return [];
      const listing = wanted ? takingIn(tree, toolkit, tool.name) : [];
      return [...listing, ...overriding(tree, [...path, "enabled"], enabled)];
    }, id);
  const isReplaced = state.draft.named(tool.name) !== undefined;
  const isOverridden = keysAt(card.tree, path).some((key) => key !== "enabled");
  return h(
    "li.shell",
    { key: tool.name },
    h(
      "div.shell-head",
      null,
      frame(card, { id: `${id}/on`, label: tool.name, isSwitch: true }, (ties) =>
        toggle({ ...ties, checked: isOn, onFlip }),
      ),
      h("span.hint", null, prose(textAt(tool, ["description"]))),
      isReplaced ? h("span.chip.warning", null, t("toolkit.replaced")) : isServed && confinementChip(tool.name),
      waitingChip([tool.name]),
      isServed && moreButton(card, id, isOverridden),
    ),
    isServed && card.unfolded.has(id) && overridesView({ card, findings, model: "Tool", path }, toolkit, tool),
    findingsView(findings.take(path)),
  );
}
