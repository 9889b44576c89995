// What the page does with a file as a whole: open it, watch it, save it.

import { call, STALE, UNAUTHORIZED, UNREACHABLE } from "./api.js";
import { focusOn } from "./dom.js";
import { Draft } from "./draft.js";
import { t } from "./language.js";
import { CARDS_AT_A_TIME, state } from "./state.js";
import { askAboutOutsideEdit } from "./views/questions.js";

export async function openFile(file = null) {
  const opening = await call("open", { file });
  const earlier = state.draft?.file === opening.file ? state.draft : null;
  if (!earlier) Object.assign(state, { filter: "", limit: CARDS_AT_A_TIME });
  document.querySelector("textarea:focus")?.blur(); // Or it would keep its text.
  Object.assign(state, { draft: new Draft(opening, earlier), notice: null });
}

export async function takePulse() {
  const { file, revision, cards } = state.draft;
  const pulse = await call("pulse", { file, names: cards.filter((card) => card.open).map((card) => card.name) });
  if (state.isOffline) state.draft.forgetReview();
  // A save that is under way has moved the file too, but not underneath anyone.
  const movedFrom = pulse.revision !== revision && !state.isSaving ? revision : null;
  Object.assign(state, { pulse: { ...pulse, movedFrom }, isOffline: false });
}

export const hasMoved = () => state.pulse.movedFrom === state.draft.revision;

export const canSave = () => !state.draft.errors.length && !state.isSaving;

export async function save() {
  if (!canSave()) return;
  Object.assign(state, { isSaving: true, notice: null });
  try {
    state.notice = { text: t("saved", { file: await state.draft.save() }) };
  } catch (error) {
    if (error.status !== STALE) throw error;
    state.pulse.movedFrom = state.draft.revision;
    state.notice = { text: t("staleRefused"), isError: true };
    await catchUp();
  } finally {
    state.isSaving = false;
  }
}

export async function catchUp() {
  const { draft } = state;
  if (!draft.isDirty) return openFile(draft.file);
  const { overwritten, carryOver, isReadable } = await draft.rebase();
  const keep = () => {
    carryOver();
    state.notice = null;
  };
  askAboutOutsideEdit({ overwritten, keep: isReadable && keep, discard: () => openFile(draft.file) });
}

/** Bring a card into view, whatever the filter was. */
export function reveal(card) {
  Object.assign(state, { filter: "", revealed: card });
  card.open = true;
  focusOn(card.idOf(["toggle"]));
  document.querySelector(`#${card.id} [aria-invalid="true"]`)?.focus();
}

export function reportFailure(error) {
  if (error.status === UNAUTHORIZED && !state.draft) state.isLockedOut = true;
  else if (error.status === UNREACHABLE || error.status === UNAUTHORIZED) state.isOffline = true;
  else state.notice = { text: error.message, isError: true };
  if (error.status === undefined) reportError(error); // A fault of the page's own.
}
