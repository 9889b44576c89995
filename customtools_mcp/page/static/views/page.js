// The page as a whole.

import { h } from "../dom.js";
import { t } from "../language.js";
import { CARDS_AT_A_TIME, state } from "../state.js";
import { textAt } from "../tree.js";
import { saveBar, toolBar, topBar } from "./bars.js";
import { findingsView, prose } from "./messages.js";
import { settingsView } from "./settings.js";
import { welcomeView } from "./starting.js";
import { toolView } from "./tool.js";

const FILTERED_KEYS = ["name", "title", "description", "executable", "mode"];

export function pageView() {
  const { draft } = state;
  const isBusy = draft ? !draft.isReviewed || state.isSaving : !state.isLockedOut;
  return [
    topBar(),
    h("main.column", { "aria-busy": isBusy }, draft ? fileView(draft) : obstacleView()),
    draft && saveBar(),
    state.dialog?.(),
    h("div.unseen", { "aria-live": "polite" }, state.announcement),
  ];
}

const notice = (title, text) => h("section.welcome", null, h("h2", null, title), h("p.hint", null, prose(text)));

function obstacleView() {
  if (state.isLockedOut) return notice(t("locked.title"), t("locked.text"));
  return (state.isOffline || state.notice) && notice(t("failed.title"), state.notice?.text ?? t("offline"));
}

function fileView(draft) {
  const found = Map.groupBy(draft.findings, (finding) => finding.card);
  const aboutTheFile = found.has(undefined) && h("div.banner.error", null, findingsView(found.get(undefined)));
  if (!draft.isReadable) return [notice(t("unreadable.title"), t("unreadable.text")), aboutTheFile];
  return [
    aboutTheFile,
    toolBar(),
    draft.cards.length ? toolsView(draft, found) : welcomeView(),
    settingsView(draft.settings, found.get(draft.settings) ?? []),
  ];
}

function toolsView({ cards }, found) {
  const words = state.filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (tree) => {
    const text = FILTERED_KEYS.map((key) => textAt(tree, [key]).toLowerCase()).join(" ");
    return words.every((word) => text.includes(word));
  };
  // What a card was counts too, or typing in it could make it vanish.
  const matching = cards.filter((card) => !words.length || card.isNew || matches(card.base) || matches(card.tree));
  const shown = matching.filter((card, place) => place < state.limit || card.isNew || card === state.revealed);
  const hidden = matching.length - shown.length;
  const showMore = () => (state.limit += 4 * CARDS_AT_A_TIME);
  return h(
    "div.tools",
    null,
    shown.map((card) => toolView(card, found.get(card) ?? [])),
    hidden > 0 && h("button.quiet", { onclick: showMore }, t("showMore", { count: hidden })),
    !matching.length && h("p.nothing.hint", null, t("noMatch")),
  );
}
