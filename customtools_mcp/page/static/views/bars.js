// The bars above and below the cards.

import { h } from "../dom.js";
import { language, switchLanguage, t } from "../language.js";
import { canSave, catchUp, discard, hasMoved, outageAdvice, reveal, save } from "../session.js";
import { CARDS_AT_A_TIME, state } from "../state.js";
import { isDark, switchTheme } from "../theme.js";
import { dropDown } from "./fields.js";
import { icon, iconButton } from "./icons.js";
import { prose } from "./messages.js";
import { unlessUnsaved } from "./questions.js";
import { showModeMenu } from "./starting.js";
import { toolkitsOf } from "./toolkit.js";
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
      state.draft && h("div.current-file", null, fileView(state.draft), revisionChip(state.draft)),
      h("button.quiet", { lang: other, onclick: () => switchLanguage(other) }, name),
      iconButton("moon", t("darkTheme"), { "aria-pressed": isDark(), onclick: switchTheme }),
    ),
  );
}

const nameOf = (path) => path.split(/[\\/]/).at(-1);

/** A file's name, or its whole path if two files have the same name. */
export function fileLabel(path) {
  const { files } = state.draft;
  return new Set(files.map(nameOf)).size === files.length ? nameOf(path) : path;
}

function fileView({ file, files }) {
  if (files.length === 1) return h("span.file-name", { title: file }, nameOf(file));
  const options = files.map((path) => [path, fileLabel(path)]);
  const onPick = (picked) => unlessUnsaved(() => discard(picked));
  return dropDown({ value: file, options, onPick, title: file, "aria-label": t("file") });
}

const revisionChip = ({ revision }) => h("code.chip.revision", { title: t("revision") }, revision.slice(0, 7));

export function toolBar() {
  const oninput = (event) => Object.assign(state, { filter: event.target.value, limit: CARDS_AT_A_TIME });
  const { tools, settings } = state.draft;
  const count = tools.length + toolkitsOf(settings).flatMap((toolkit) => toolkit.tools).length;
  const filter = { type: "search", value: state.filter, placeholder: t("filter.count", { count }), oninput };
  return h(
    "div.toolbar",
    null,
    (count > 0 || state.filter) &&
      h("div.filter", null, icon("search"), h("input", { ...filter, "aria-label": t("filter") })),
    h("button", { onclick: () => showImport() }, icon("import"), t("import")),
    h("button", { onclick: () => showExport(), disabled: !tools.length }, icon("export"), t("export")),
    h("button.primary", { onclick: showModeMenu }, icon("plus"), t("addTool")),
  );
}

export function saveBar() {
  const { isDirty } = state.draft;
  // A button that is truly disabled drops the focus.
  const saving = { "aria-disabled": !canSave(), onclick: () => save(), "aria-keyshortcuts": "Control+S" };
  return h(
    "footer.bar.bottom",
    null,
    h(
      "div.column",
      null,
      h("div.status", { role: "status" }, status(isDirty)),
      h("span.moved", { role: "status" }, hasMoved() && !state.outage && movedButton(isDirty)),
      isDirty && h("button.quiet", { onclick: () => unlessUnsaved(discard) }, t("discard")),
      h("button", { ...saving, class: isDirty && "primary" }, t("save")),
    ),
  );
}

const movedButton = (isDirty) =>
  h("button.chip.warning", { onclick: () => catchUp() }, t(isDirty ? "moved.merge" : "moved.reload"));

function status(isDirty) {
  const { notice, draft } = state;
  const { errors, loosenings } = draft;
  const leadTo = ({ card, path }) => (card ? reveal(card, path) : scrollTo(0, 0));
  const advice = outageAdvice();
  if (advice) return h("span.failure", null, prose(advice));
  if (notice?.isError) return h("span.failure", null, notice.text);
  if (errors.length) {
    return h("button.link.failure", { onclick: () => leadTo(errors[0]) }, t("errorsToFix", { count: errors.length }));
  }
  if (!isDirty) return h("span.hint", null, notice && !notice.isUrgent ? notice.text : t("upToDate"));
  const count = loosenings.length;
  return [
    h("span", null, notice?.isUrgent ? notice.text : t("unsaved")),
    count > 0 && [" · ", h("button.link.caution", { onclick: () => leadTo(loosenings[0]) }, t("loosens", { count }))],
  ];
}
