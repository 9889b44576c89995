import { call, enter } from "./api.js";
import { act, mount } from "./dom.js";
import { loadLanguage } from "./language.js";
import { openFile, reportFailure, save, takePulse } from "./session.js";
import { state } from "./state.js";
import { applyTheme } from "./theme.js";
import { pageView } from "./views/page.js";

const PULSE_MS = 1000;

function onDrawn() {
  if (!state.draft?.needsReview) return;
  if (state.notice?.isError) state.notice = null; // It was about an earlier draft.
  act(() => state.draft.review());
}

async function keepWatch() {
  if (!document.hidden) await act(takePulse);
  setTimeout(keepWatch, PULSE_MS);
}

async function start() {
  await enter();
  [state.form, state.toolkits] = await Promise.all([call("form"), call("toolkits")]);
  await openFile();
  setTimeout(keepWatch);
}

addEventListener("beforeunload", (event) => {
  if (state.draft?.isDirty) event.preventDefault();
});

addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "s" && state.draft) {
    event.preventDefault();
    if (!state.dialog) act(save);
  }
});

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => act(state.draft ? enter : start));

applyTheme();
await loadLanguage();
mount(document.getElementById("page"), pageView, { onDrawn, onError: reportFailure });
act(start);
