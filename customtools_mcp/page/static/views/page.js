// The page as a whole.

import { h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { CARDS_AT_A_TIME, state } from "../state.js";
import { textAt } from "../tree.js";
import { waitingView } from "./activity.js";
import { saveBar, toolBar, topBar } from "./bars.js";
import { findingsView, hasError, prose } from "./messages.js";
import { settingsView } from "./settings.js";
import { welcomeView } from "./starting.js";
import { toolView } from "./tool.js";
import { toolkitsOf, toolkitView } from "./toolkit.js";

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
  return (state.outage || state.notice) && notice(t("failed.title"), state.notice?.text ?? t("outage.stopped"));
}

function fileView(draft) {
  const loosenings = draft.loosenings.map((each) => ({ ...each, code: "LOOSENS", severity: "warning" }));
  const found = Map.groupBy([...draft.findings, ...loosenings], (finding) => finding.card);
  const ofTheFile = found.get(undefined) ?? [];
  const tone = hasError(ofTheFile) ? "error" : "warning";
  const aboutTheFile = ofTheFile.length > 0 && h("div.banner", { class: tone }, findingsView(ofTheFile));
  if (!draft.isReadable) return [notice(t("unreadable.title"), t("unreadable.text")), aboutTheFile];

  const ofSettings = new Findings(found.get(draft.settings) ?? []);
  const toolkits = toolkitsOf(draft.settings).map((toolkit) => ({
    toolkit,
    found: ofSettings.take(["use", toolkit.name]),
  }));
  return [
    aboutTheFile,
    waitingView(),
    toolBar(),
    draft.cards.length || toolkits.length ? toolsView(draft, found, toolkits) : welcomeView(),
    settingsView(draft.settings, ofSettings.take([])),
  ];
}

function toolsView({ cards, settings }, found, toolkits) {
  const words = state.filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (tree) => {
    const text = FILTERED_KEYS.map((key) => textAt(tree, [key]).toLowerCase()).join(" ");
    return words.every((word) => text.includes(word));
  };
  const isBeingMade = (card) => card.index === null && card.source === null;
  // What a card was counts too, or typing in it could make it vanish.
  const isWanted = (card) => !words.length || isBeingMade(card) || matches(card.base) || matches(card.tree);
  const isPinned = (card) => card.open || isBeingMade(card) || card.id === state.revealed;
  const matching = cards.filter(isWanted);
  const shown = matching.filter((card, place) => place < state.limit || isPinned(card));
  const shownToolkits = toolkits.filter(({ toolkit }) => matches(toolkit) || toolkit.tools.some(matches));
  const hidden = matching.length - shown.length;
  const showMore = () => (state.limit += 4 * CARDS_AT_A_TIME);
  return h(
    "div.tools",
    null,
    shownToolkits.map((each) => toolkitView(settings, each.toolkit, each.found)),
    shown.map((card) => toolView(card, found.get(card) ?? [])),
    hidden > 0 && h("button.quiet", { onclick: showMore }, t("showMore", { count: hidden })),
    !matching.length && !shownToolkits.length && h("p.nothing.hint", null, t("noMatch")),
  );
}
