// Starting a tool: the menu of modes, in a dialog or as the empty file's welcome.

import { focusOn, h } from "../dom.js";
import { choiceName, t } from "../language.js";
import { reveal } from "../session.js";
import { state } from "../state.js";
import { answer, closeDialog, showDialog } from "./dialog.js";
import { useFileView, useToolkit } from "./toolkit.js";
import { showImport, toolkitButtons } from "./transfer.js";

function addTool(mode) {
  const card = state.draft.add(mode);
  reveal(card);
  document.getElementById(card.id).scrollIntoView();
  focusOn(card.idOf(["name"]));
}

function modeMenu() {
  const item = (mode) => {
    const label = [h("strong", null, choiceName("mode", mode)), h("span.hint", null, t(`mode.${mode}`))];
    return h(
      "li",
      null,
      answer("button.tile", label, () => addTool(mode)),
    );
  };
  return h("ul.modes", null, Object.keys(state.form.modeKeys).map(item));
}

/** A file that is only a list of tools has no place for `use`, so it gets a copy. */
function toolkitMenu() {
  const onPick = ({ name, text }) => {
    closeDialog();
    return state.draft.settings.fitsForm ? useToolkit(name) : showImport(text);
  };
  return h("div.sources", null, h("span.hint", null, t("welcome.toolkits")), toolkitButtons(onPick));
}

const menus = (id) => [modeMenu(), toolkitMenu(), state.draft.settings.fitsForm && useFileView(`${id}/use-file`)];

export const showModeMenu = () => showDialog(t("addTool"), () => ({ body: menus("dialog") }));

export const welcomeView = () =>
  h(
    "section.welcome",
    null,
    h("h2", null, t("welcome.title")),
    h("p.hint", null, t("welcome.text")),
    menus("welcome"),
  );
