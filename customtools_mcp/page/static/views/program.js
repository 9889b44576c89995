// What runs: the mode, and the fields that it has.

import { act, focusOn, h } from "../dom.js";
import { t } from "../language.js";
import { askHowToSplit, lineOf, splitting } from "../splitting.js";
import { state } from "../state.js";
import { at, remove, set } from "../tree.js";
import { field, grid } from "./fields.js";

const PLACEHOLDERS = {
  executable: { executable: "git" },
  script: { interpreter: "python3", script: "scripts/report.py" },
  bash: { executable: "bash", command: 'wc -l -- "$1"' },
  powershell: { executable: "pwsh", command: "Get-Date -Format $env:ARG_VALUE" },
  cmd: { executable: "cmd.exe", command: "echo !ARG_VALUE!" },
};

const WIDTHS = { executable: "most", script: "half", command: "full" };

const keysOf = (mode) => at(state.form.modeKeys, [mode]) ?? [[], []];

export function programView(place, found) {
  const { card } = place;
  const [needed, allowed] = keysOf(card.mode);
  const isShown = (key) => [...needed, ...allowed].includes(key) || at(card.tree, [key]) !== undefined;
  const canSplit = card.mode === "executable" && isCommandLine(card, found);
  if (canSplit && card.split?.line !== lineOf(card.tree)) act(() => askHowToSplit(card));
  const problem = canSplit && card.split.problem;
  const unreadable = problem ? [{ severity: "error", path: ["executable"], message: problem, hint: "" }] : [];
  const programField = (key) =>
    field(place, key, {
      placeholder: at(PLACEHOLDERS, [card.mode, key]),
      width: WIDTHS[key],
      found: [...(key === "executable" ? unreadable : []), ...place.findings.take([key])],
      ...(allowed.includes(key) && { label: t("pinnedShell") }),
    });
  return [
    grid(
      field(place, "mode", { onPick: (mode) => changeMode(card, mode) }),
      state.form.sections.program.filter(isShown).map(programField),
    ),
    canSplit && !problem && splitButton(card),
  ];
}

/** A program that is found is one program, whatever spaces its path has. */
function isCommandLine(card, found) {
  const isDoubted = ({ path }) => path[0] === "executable";
  return /\s/.test(lineOf(card.tree)) && found.some(isDoubted);
}

function splitButton(card) {
  const onclick = async () => {
    const answer = await askHowToSplit(card);
    if (!answer || answer.problem) return;
    card.edit((tree) => splitting(tree, answer));
    focusOn(card.idOf([card.mode === "bash" ? "command" : "executable"]));
  };
  return h("button.fix", { onclick }, t(card.split.source ? "split.bash" : "split"));
}

/** One mode's program would be another's pinned shell, so nothing but a shell's source is carried over. */
function changeMode(card, mode) {
  const { program: keys } = state.form.sections;
  card.shelf[`mode/${card.mode}`] = Object.fromEntries(keys.map((key) => [key, at(card.tree, [key])]));
  const values = { mode: mode === "executable" && at(card.base, ["mode"]) === undefined ? undefined : mode };
  for (const key of keys) values[key] = at(card.shelf, [`mode/${mode}`, key]);
  if (keysOf(mode)[0].includes("command")) values.command ??= at(card.tree, ["command"]);
  card.edit((tree) =>
    Object.entries(values)
      .filter(([key, value]) => at(tree, [key]) !== value)
      .map(([key, value]) => (value === undefined ? remove([key]) : set([key], value))),
  );
}
