// What the page asks before a change could be lost, or a tool let loose.

import { h } from "../dom.js";
import { t } from "../language.js";
import { state } from "../state.js";
import { answer, showDialog } from "./dialog.js";
import { looseningText } from "./messages.js";

export function unlessUnsaved(action) {
  if (!state.draft.isDirty) return action();
  showDialog(t("discard.title"), () => ({
    body: h("p", null, t("discard.text")),
    actions: [answer("button", t("keepEditing")), answer("button.danger", t("discard"), action)],
  }));
}

export function tellOfUnreadableFile(problems) {
  showDialog(t("moved.title"), () => ({
    body: [
      h("p", null, t("moved.unreadable")),
      problems.map((problem) => h("p.banner.error", { lang: "en" }, problem)),
    ],
    actions: answer("button", t("keepEditing")),
  }));
}

/** No side is chosen beforehand: either choice drops somebody's change. */
export function askAboutConflicts(questions, { onAnswers, onDiscard }) {
  const answers = {};
  const side = ({ id }, number, name, value) => {
    const isMine = name === "mine";
    const onchange = () => (answers[id] = isMine);
    return h(
      "label.side",
      null,
      h("input", { type: "radio", name: `conflict-${number}`, checked: answers[id] === isMine, onchange }),
      h("strong", null, t(`conflict.${name}`)),
      value === null ? h("em", null, t("conflict.removed")) : h("pre", null, value),
    );
  };
  const view = (question, number) =>
    h(
      "fieldset.conflict",
      null,
      h("legend", null, subject(question.tool, question.key)),
      side(question, number, "mine", question.mine),
      side(question, number, "theirs", question.theirs),
    );
  showDialog(t("moved.title"), () => {
    const disabled = questions.some(({ id }) => !(id in answers));
    return {
      body: [h("p", null, t("conflict.text", { count: questions.length })), questions.map(view)],
      actions: [
        answer("button", t("keepEditing")),
        answer("button.danger", t("moved.discard"), onDiscard),
        answer("button.primary", t("moved.keep"), () => onAnswers(answers), { disabled }),
      ],
    };
  });
}

export function askAboutLoosenings(loosenings, onAgree) {
  const row = (each) => h("li", null, subject(each.tool, each.key), h("p", null, looseningText(each)));
  showDialog(t("loosens.title"), () => ({
    body: [h("p", null, t("loosens.text")), h("ul.banner.warning.loosenings", null, loosenings.map(row))],
    actions: [answer("button", t("keepEditing")), answer("button.primary", t("loosens.save"), onAgree)],
  }));
}

const subject = (tool, key) => [
  h("strong", null, tool === null ? t("settings") : h("code", null, tool)),
  key && [" · ", h("code", null, key)],
];

export const nameList = (names) =>
  h(
    "ul.names",
    null,
    names.map((name) => h("li", null, h("code", null, name))),
  );
