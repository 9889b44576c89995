// The card for all of a file that isn't a tool: the sandbox, the shells, and the settings.

import { h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { at, keysAt, remove, set } from "../tree.js";
import { waitingChip } from "./activity.js";
import { confinementGrid } from "./execution.js";
import { field, frame, grid, moreButton, section, toggle } from "./fields.js";
import { foldingCard, headOf } from "./folding.js";
import { findingsView, prose } from "./messages.js";
import { otherKeysView } from "./other-keys.js";

const SANDBOX_KEYS_UP_FRONT = ["mode", "network"];
const SHELL_KEYS_UP_FRONT = ["sandbox", "network", "approval", "timeoutMs"];

export function settingsView(card, found) {
  const shells = keysAt(card.tree, ["shells"]);
  const withoutToolkits = (tree) => JSON.stringify({ ...tree, use: undefined });
  const isEdited = "" in card.otherKeys || withoutToolkits(card.tree) !== withoutToolkits(card.base);
  const head = {
    ...headOf(card),
    change: isEdited && "edited",
    title: h("span.title", null, t("settings")),
    summary: t("settings.summary"),
    chips: [waitingChip(shells), shells.map((name) => h("span.chip.mode", null, name))],
    classes: "settings",
  };
  const place = { card, findings: new Findings(found), model: "FileSettings", path: [] };
  return foldingCard(head, found, () => {
    if (!card.fitsForm) return h("p.section", null, prose(t("settings.noPlace")));
    const fieldsOf = (name, model) =>
      grid(
        state.form.sections[name].map((key) =>
          field({ ...place, model }, key, key === "instructions" ? { width: "full" } : {}),
        ),
      );
    const names = new Set([...Object.keys(state.form.shells), ...shells]);
    return [
      section(card, "sandbox", sandboxView(place)),
      section(
        card,
        "shells",
        h(
          "ul.pieces",
          null,
          [...names].map((name) => shellView(place, name)),
        ),
      ),
      section(card, "server", fieldsOf("server", "ServerSettings")),
      section(card, "file", fieldsOf("file", "FileSettings")),
      otherKeysView(place),
    ];
  });
}

function sandboxView(place) {
  const row = { label: t("sandbox.on"), shelfKey: "sandbox", upFront: SANDBOX_KEYS_UP_FRONT };
  return h("ul.pieces", null, switchedRow({ ...place, model: "SandboxSettings", path: ["sandbox"] }, row));
}

function shellView(place, name) {
  const model = at(state.form.shells, [name]);
  const hint = model && t(`shell.${name}`);
  const row = { label: name, hint, shelfKey: `shell/${name}`, upFront: SHELL_KEYS_UP_FRONT };
  return switchedRow({ ...place, model, path: ["shells", name] }, row);
}

/** A mapping that is on by being there: its switch, and while it is on, its keys. */
function switchedRow(place, { label, hint, shelfKey, upFront }) {
  const { card, findings, model, path } = place;
  const id = card.idOf(path);
  const isOnIn = (tree) => keysAt(tree, path.slice(0, -1)).includes(path.at(-1));
  const isOn = isOnIn(card.tree);
  const keys = isOn && model ? Object.keys(state.form.fields[model]) : [];
  const shown = [
    ...upFront.filter((key) => keys.includes(key)),
    ...keys.filter((key) => card.unfolded.has(id) && !upFront.includes(key)),
  ];
  const hasFurtherKeys = keysAt(card.tree, path).some((key) => !upFront.includes(key));
  const onFlip = (wanted) =>
    card.edit((tree) => {
      if (isOnIn(tree) === wanted) return [];
      if (wanted) return [set(path, card.shelf[shelfKey] ?? {}, { bare: true })];
      card.shelf[shelfKey] = at(tree, path);
      return [remove(path)];
    }, id);
  return h(
    "li.shell",
    { key: id },
    h(
      "div.shell-head",
      null,
      frame(card, { id, label, isSwitch: true }, (ties) => toggle({ ...ties, checked: isOn, onFlip })),
      h("span.hint", null, hint),
      keys.length > 0 && moreButton(card, id, hasFurtherKeys),
    ),
    shown.length > 0 && confinementGrid(place, shown),
    findingsView(findings.take(path)),
  );
}
