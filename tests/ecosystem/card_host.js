// A host for one view, built on the extension's own host side.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// What the specification has a host enforce on a view that declares no policy.
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'";

window.mount = async (html, hostContext) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.title = "View";
  frame.sandbox = "allow-scripts";
  frame.style.cssText = "display: block; width: 100%; height: 0; border: 0";

  window.bridge = new AppBridge(null, { name: "test host", version: "0" }, {}, { hostContext });
  bridge.onerror = reportError;
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  await initialized;
};
