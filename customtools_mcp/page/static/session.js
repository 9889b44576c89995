// What the page does with a file as a whole: open it, watch it, save it, and merge with whoever else saves it.

import { call, isSilent, STALE, UNAUTHORIZED, UNREACHABLE } from "./api.js";
import { focusOn, redraw } from "./dom.js";
import { Draft } from "./draft.js";
import { t } from "./language.js";
import { CARDS_AT_A_TIME, state } from "./state.js";
import { askAboutConflicts, askAboutLoosenings, tellOfUnreadableFile } from "./views/questions.js";

/** The server keeps the draft too, but has not heard of what was typed while it was away. */
export function rememberForReload() {
  const { draft } = state;
  if (!draft) return;
  sessionStorage.setItem("tab", JSON.stringify(draft.isDirty ? { draft } : { file: draft.file }));
}

export async function resume() {
  const { file, draft } = JSON.parse(sessionStorage.getItem("tab")) ?? {};
  // This run of the server may have other files than the last.
  show(await call("open", { file, draft }).catch(() => call("open")));
  sessionStorage.removeItem("tab");
}

export async function discard(andOpen = null) {
  const opening = await call("discard", { draft: state.draft });
  show(andOpen ? await call("open", { file: andOpen }) : opening);
}

function show(opening) {
  const earlier = state.draft?.file === opening.file ? state.draft : null;
  if (!earlier) Object.assign(state, { filter: "", limit: CARDS_AT_A_TIME });
  const notice = opening.id && !earlier ? { text: t("restored"), isUrgent: true } : null;
  Object.assign(state, { draft: new Draft(opening, earlier), notice, outage: null, isLockedOut: false });
  redraw({ overTyping: true });
}

export async function takePulse() {
  const { draft } = state;
  const names = draft.cards.filter((card) => card.open).map((card) => card.name);
  const pulse = await call("pulse", { file: draft.file, names, filtering: Boolean(state.filter) });
  if (state.isSaving || draft !== state.draft) return; // A save moves the file too, but not underneath anyone.
  const earlier = state.pulse;
  if (state.outage || JSON.stringify(pulse.otherFiles) !== JSON.stringify(earlier.otherFiles)) draft.forgetReview();
  const isMoved = pulse.revision !== draft.revision;
  Object.assign(state, { pulse: { ...pulse, movedFrom: isMoved ? draft.revision : null }, outage: null });
  if (isMoved && draft.sent.length && pulse.revision !== earlier.revision) await whileSaving(noticeOwnSave);
}

/** The file has moved after a save whose reply never came. */
async function noticeOwnSave() {
  const { draft, wasSaved } = await state.draft.carryOver({});
  if (draft && wasSaved) adopt(draft, { text: t("saved", { file: draft.file }) });
}

export const hasMoved = () => state.pulse.movedFrom === state.draft.revision && !state.isSaving;

export const canSave = () => !state.draft.errors.length && !state.isSaving;

async function whileSaving(action) {
  state.isSaving = true;
  try {
    await action();
  } finally {
    state.isSaving = false;
  }
}

export function save(seen = []) {
  if (state.isSaving) return;
  if (hasMoved()) return catchUp(); // What is wrong with the draft may be mended by the merge.
  if (!canSave()) return;
  state.notice = null;
  return whileSaving(async () => {
    try {
      const { written, loosenings } = await state.draft.save(seen);
      if (written) await merge({}, { text: t("saved", { file: written }) });
      else askAboutLoosenings(loosenings, () => save(loosenings.map((each) => each.id)));
    } catch (error) {
      if (error.status !== STALE) throw error;
      state.pulse.movedFrom = state.draft.revision;
      await merge({});
    }
  });
}

export function catchUp(answers = {}) {
  if (!state.draft.isDirty && !state.draft.sent.length) return discard();
  return whileSaving(() => merge(answers));
}

/** Put the draft on the file as it is now. `notice` is for a file that was moved by our own save. */
async function merge(answers, notice = null) {
  const { draft, wasSaved, questions, unreadable } = await state.draft.carryOver(answers);
  if (unreadable) return tellOfUnreadableFile(unreadable);
  if (questions) {
    return askAboutConflicts(questions, { onAnswers: (more) => catchUp({ ...answers, ...more }), onDiscard: discard });
  }
  if (notice) return adopt(draft, notice);
  if (draft.isDirty) adopt(draft, { text: t("carriedOver"), isUrgent: true });
  else adopt(draft, wasSaved ? { text: t("saved", { file: draft.file }) } : null);
  redraw({ overTyping: true });
}

function adopt(draft, notice) {
  Object.assign(state, { draft, notice });
}

/** Bring a card into view, whatever the filter was. */
export function reveal(card, path = []) {
  Object.assign(state, { filter: "", revealed: card.id });
  const isOfToolkit = card === state.draft.settings && path[0] === "use";
  const id = isOfToolkit ? card.idOf(path.slice(0, 2)) : card.id;
  if (isOfToolkit) card.unfolded.add(id).add(card.idOf(path.slice(0, 4)));
  else card.open = true;
  focusOn(`${id}/toggle`);
  document.getElementById(id)?.querySelector('[aria-invalid="true"]')?.focus();
}

/** What to do while the server is of no use. A tab's storage goes by its port, so that is named. */
export function outageAdvice() {
  const outage = isSilent() ? "silent" : state.outage;
  // Whatever the server has kept, another tab may have replaced.
  const isStranded = outage === "restarted" && state.draft.isDirty;
  return outage && t(isStranded ? "outage.stranded" : `outage.${outage}`, { port: location.port || 80 });
}

export function reportFailure(error) {
  if (error?.status === undefined) reportError(error); // A fault of the page's own.
  else if (error.status === UNAUTHORIZED && !state.draft) state.isLockedOut = true;
  else if (error.status === UNAUTHORIZED) state.outage = "restarted";
  else if (error.status === UNREACHABLE) state.outage = "stopped";
  else state.notice = { text: error.message, isError: true };
}
