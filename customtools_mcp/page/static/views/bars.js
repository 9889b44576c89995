// The bars above and below the cards.

import { h } from "../dom.js";
import { language, loadLanguage, t } from "../language.js";
import { canSave, catchUp, hasMoved, openFile, reveal, save } from "../session.js";
import { CARDS_AT_A_TIME, state } from "../state.js";
import { isDark, switchTheme } from "../theme.js";
import { dropDown } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { unlessUnsaved } from "./questions.js";
import { showModeMenu } from "./starting.js";
import { showExport, showImport } from "./transfer.js";

export function topBar() {
  const [other, name] = language() === "en" ? ["zh", "中文"] : ["en", "English"];
  return h(
    "header.bar.top",
    null,
    h(
      "div.column",
      null,
      h("h1", null, h("img", { src: "icon.svg", alt: "" }), "customtools-mcp"),
      state.draft && h("div.file", null, fileView(state.draft), revisionChip(state.draft)),
      h("button.quiet", { lang: other, onclick: () => loadLanguage(other) }, name),
      iconButton("moon", t("darkTheme"), { "aria-pressed": isDark(), onclick: switchTheme }),
    ),
  );
}

function fileView({ file, files }) {
  const nameOf = (path) => path.split(/[\\/]/).at(-1);
  if (files.length === 1) return h("span.file-name", { title: file }, nameOf(file));
  const isPlain = new Set(files.map(nameOf)).size === files.length;
  const options = files.map((path) => [path, isPlain ? nameOf(path) : path]);
  const onPick = (picked) => unlessUnsaved(() => openFile(picked));
  return dropDown({ value: file, options, onPick, title: file, "aria-label": t("file") });
}

const revisionChip = ({ revision }) =>
  h(
    "span.revision",
    { role: "status" },
    hasMoved()
      ? h("button.chip.warning", { onclick: catchUp }, t("revision.moved"))
      : h("code.chip", { title: t("revision") }, revision.slice(0, 7)),
  );

export function toolBar() {
  const oninput = (event) => Object.assign(state, { filter: event.target.value, limit: CARDS_AT_A_TIME });
  const count = state.draft.tools.length;
  const filter = { type: "search", value: state.filter, placeholder: t("filter.count", { count }), oninput };
  return h(
    "div.toolbar",
    null,
    state.draft.cards.length > 0 &&
      h("div.filter", null, icon("search"), h("input", { ...filter, "aria-label": t("filter") })),
    h("button", { onclick: () => showImport() }, icon("import"), t("import")),
    h("button", { onclick: () => showExport(), disabled: !count }, icon("export"), t("export")),
    h("button.primary", { onclick: showModeMenu }, icon("plus"), t("addTool")),
  );
}

export function saveBar() {
  const { isDirty, file } = state.draft;
  return h(
    "footer.bar.bottom",
    null,
    h(
      "div.column",
      null,
      h("div.status", { role: "status" }, status(isDirty)),
      isDirty && h("button.quiet", { onclick: () => unlessUnsaved(() => openFile(file)) }, t("discard")),
      h(
        "button",
        { class: isDirty && "primary", disabled: !canSave(), onclick: save, "aria-keyshortcuts": "Control+S" },
        t("save"),
      ),
    ),
  );
}

function status(isDirty) {
  const { notice, draft } = state;
  const { errors } = draft;
  if (state.isOffline) return h("span.failure", null, t("offline"));
  if (errors.length) {
    const onclick = () => (errors[0].card ? reveal(errors[0].card) : scrollTo(0, 0));
    return h("button.link.failure", { onclick }, t("errorsToFix", { count: errors.length }));
  }
  if (notice?.isError) return h("span.failure", null, notice.text);
  return h("span", { class: !isDirty && "hint" }, isDirty ? t("unsaved") : (notice?.text ?? t("upToDate")));
}
