// The page as a whole.

import { focusOn, guarded, h } from "../dom.js";
import { Findings } from "../findings.js";
import { t } from "../language.js";
import { discard, outageAdvice } from "../session.js";
import { CARDS_AT_A_TIME, state } from "../state.js";
import { textAt } from "../tree.js";
import { waitingView } from "./activity.js";
import { fileLabel, saveBar, toolBar, topBar } from "./bars.js";
import { guardedCard } from "./folding.js";
import { faultView, findingsView, hasError, prose } from "./messages.js";
import { unlessUnsaved } from "./questions.js";
import { settingsView } from "./settings.js";
import { welcomeView } from "./starting.js";
import { toolView } from "./tool.js";
import { toolkitsOf, toolkitView } from "./toolkit.js";

const FILTERED_KEYS = ["name", "title", "description", "executable", "mode"];

export function pageView() {
  const { draft } = state;
  const isBusy = draft ? !draft.isReviewed || state.isSaving : !state.isLockedOut;
  const mainView = () => (draft ? fileView(draft) : obstacleView());
  return [
    guarded(topBar, faultView),
    h("main.column", { "aria-busy": isBusy }, guarded(mainView, faultView)),
    draft && guarded(saveBar, faultView),
    state.dialog && guarded(state.dialog, () => (state.dialog = null)),
    h("div.unseen", { "aria-live": "polite" }, state.announcement),
  ];
}

const notice = (title, text) => h("section.welcome", null, h("h2", null, title), h("p.hint", null, prose(text)));

function obstacleView() {
  if (state.isLockedOut) return notice(t("locked.title"), t("locked.text"));
  const why = outageAdvice() ?? state.notice?.text;
  return why && notice(t("failed.title"), why);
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
    guarded(waitingView, faultView),
    guarded(toolBar, faultView),
    draft.cards.length || toolkits.length ? toolsView(draft, found, toolkits) : welcomeView(),
    guardedCard(t("settings"), () => settingsView(draft.settings, ofSettings.take([]))),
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
  const showMore = () => {
    state.limit += 4 * CARDS_AT_A_TIME;
    focusOn(matching.find((card) => !shown.includes(card)).idOf(["toggle"]));
  };
  return h(
    "div.tools",
    null,
    shownToolkits.map(({ toolkit, found }) => guardedCard(toolkit.name, () => toolkitView(settings, toolkit, found))),
    shown.map((card) => guardedCard(card.name, () => toolView(card, found.get(card) ?? []))),
    hidden > 0 && h("button.quiet", { onclick: showMore }, t("showMore", { count: hidden })),
    !matching.length && !shownToolkits.length && h("p.nothing.hint", null, t("noMatch")),
    words.length > 0 && elsewhereView(state.pulse.otherTools.filter(matches)),
  );
}

/** A link to each other file that has some of these tools. The filter stays on the way there. */
function elsewhereView(tools) {
  const { filter, draft } = state;
  const open = async (file) => {
    await discard(file);
    state.filter = filter;
  };
  const byFile = Map.groupBy(tools, (tool) => tool.file);
  byFile.delete(draft.file); // The last pulse may be from before this file was opened.
  return [...byFile].map(([file, { length }]) => {
    const text = t("matchesElsewhere", { count: length, file: fileLabel(file) });
    return h("button.link.elsewhere", { onclick: () => unlessUnsaved(() => open(file)) }, text);
  });
}
