import { call, enter } from "./api.js";
import { act, mount } from "./dom.js";
import { keepFocusInSight } from "./focus.js";
import { loadLanguage } from "./language.js";
import { fetchPreferences } from "./preferences.js";
import { rememberForReload, reportFailure, resume, save, takePulse } from "./session.js";
import { state } from "./state.js";
import { applyTheme } from "./theme.js";
import { pageView } from "./views/page.js";

const PULSE_MS = 1000;

function onDrawn() {
  if (state.notice?.isUrgent && !state.draft.isDirty) state.notice = null;
  if (!state.draft?.needsReview) return;
  if (state.notice?.isError) state.notice = null; // It was about an earlier draft.
  act(() => state.draft.review());
}

async function keepWatch() {
  if (state.draft && !document.hidden) await act(takePulse);
  setTimeout(keepWatch, PULSE_MS);
}

async function start() {
  await enter();
  [state.form, state.toolkits] = await Promise.all([call("form"), call("toolkits"), fetchPreferences()]);
  applyTheme();
  await loadLanguage();
  await resume();
}

addEventListener("beforeunload", (event) => {
  if (state.draft?.isDirty) event.preventDefault();
});

addEventListener("pagehide", rememberForReload);

/** On a layout without Latin letters, such as Russian, the key's place counts. */
function isSaveShortcut({ ctrlKey, metaKey, altKey, shiftKey, key, code }) {
  if (!(ctrlKey || metaKey) || altKey || shiftKey) return false;
  return /^\p{ASCII}$/u.test(key) ? key.toLowerCase() === "s" : code === "KeyS";
}

addEventListener("keydown", (event) => {
  if (isSaveShortcut(event) && state.draft) {
    event.preventDefault();
    if (!state.dialog) act(save);
  }
});

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () =>
  act(async () => {
    if (!state.draft) return start();
    await enter();
    await takePulse();
  }),
);

applyTheme();
await loadLanguage();
keepFocusInSight();
mount(document.getElementById("page"), pageView, { onDrawn, onError: reportFailure });
await act(start);
keepWatch();
