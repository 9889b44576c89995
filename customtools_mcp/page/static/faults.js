// A fault of the page's own always shows. The banner is not drawn by the views, and this module
// loads by itself, so it works when they don't.

import { hasText, t } from "./language.js";

const banner = document.getElementById("fault");

function show(cause) {
  if (hasText("fault")) {
    banner.querySelector("strong").textContent = t("fault");
    banner.querySelector("button").textContent = t("close");
  }
  banner.querySelector("code").textContent = String(cause);
  banner.hidden = false;
}

banner.querySelector("button").onclick = () => (banner.hidden = true);
addEventListener("error", (event) => show(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => show(event.reason));
document.querySelector('script[src="main.js"]').onerror = () => show("A script did not load.");
