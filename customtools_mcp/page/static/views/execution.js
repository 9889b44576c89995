// Where and how a tool runs, and who must agree. Two of these keys are either a word or a mapping.

import { t } from "../language.js";
import { declaring, freeName, isUsed } from "../pieces.js";
import { state } from "../state.js";
import { at, isMapping, keysAt, remove, set, textAt } from "../tree.js";
import { dropDown, field, frame, grid, listAt } from "./fields.js";
import { networkFields } from "./network.js";
import { secretsView } from "./secrets.js";

export function executionView(place) {
  const others = state.form.sections.execution.filter((key) => key !== "cwd");
  return grid(
    folderFields(place),
    others.map((key) => field(place, key)),
  );
}

export function safetyView(place) {
  const confinement = state.form.sections.safety.filter((key) => key !== "approval");
  return [grid(approvalField(place), conditionFields(place)), confinementGrid(place, confinement), secretsView(place)];
}

/** For the keys of a tool, a shell or the server's sandbox, among which `network` has controls of its own. */
export const confinementGrid = (place, keys) =>
  grid(keys.map((key) => (key === "network" ? networkFields(place) : field(place, key))));

function folderFields(place) {
  const { card, findings } = place;
  const id = card.idOf(["cwd", "picker"]);
  const isPicked = isMapping(at(card.tree, ["cwd"]));
  const options = ["fixed", "model"].map((each) => [each, t(`folder.${each}`)]);
  const onPick = (who) => card.edit((tree) => (who === "model" ? lettingPick : fixing)(tree, card.shelf), id);
  const words = { id, label: t("folder"), help: t("folder.help"), found: isPicked ? findings.take(["cwd"]) : [] };
  return [
    frame(card, words, (ties) => dropDown({ ...ties, value: isPicked ? "model" : "fixed", options, onPick })),
    !isPicked && field(place, "cwd"),
  ];
}

function lettingPick(tree, shelf) {
  if (isMapping(at(tree, ["cwd"]))) return [];
  shelf.fixedFolder = at(tree, ["cwd"]);
  const name = freeName(tree, shelf.pickedFolder?.name ?? "folder");
  return [declaring(name, shelf.pickedFolder?.parameter ?? { type: "path" }), set(["cwd"], { arg: name })];
}

function fixing(tree, shelf) {
  if (!isMapping(at(tree, ["cwd"]))) return [];
  const name = textAt(tree, ["cwd", "arg"]);
  shelf.pickedFolder = { name, parameter: at(tree, ["parameters", name]) };
  return [
    shelf.fixedFolder === undefined ? remove(["cwd"]) : set(["cwd"], shelf.fixedFolder),
    ...(isUsed(tree, name) ? [] : [remove(["parameters", name])]),
  ];
}

function approvalField(place) {
  const { card } = place;
  const isConditional = isMapping(at(card.tree, ["approval"]));
  const onPick = (choice) => {
    if (isConditional) card.shelf.approval = at(card.tree, ["approval"]);
    const isImplied = choice === "inherit" && at(card.base, ["approval"]) === undefined;
    const value = choice === "when" ? (card.shelf.approval ?? { when: {} }) : choice;
    card.put(["approval"], isImplied ? undefined : value, { bare: true });
  };
  const canDepend = isConditional || keysAt(card.tree, ["parameters"]).length > 0;
  const choices = [...state.form.fields.Tool.approval.choices, ...(canDepend ? ["when"] : [])];
  return field(place, "approval", { choices, onPick });
}

function conditionFields({ card }) {
  if (!isMapping(at(card.tree, ["approval"]))) return null;
  const names = new Set([...keysAt(card.tree, ["parameters"]), ...keysAt(card.tree, ["approval", "when"])]);
  const conditionField = (name) => {
    const path = ["approval", "when", name];
    const words = { id: card.idOf(path), label: t("approval.when", { name }), help: t("approval.when.help") };
    return frame(card, words, (ties) => listAt(card, path, { loneItemIsText: true }, ties));
  };
  return [...names].map(conditionField);
}
