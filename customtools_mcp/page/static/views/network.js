// The `network` key: off, a list of hosts, or everything.

import { labelOf, t } from "../language.js";
import { at, truthOf } from "../tree.js";
import { dropDown, frame, helpOf, textBox } from "./fields.js";

/** Whatever is not a boolean is shown as hosts, where its error can be seen and mended. */
function reachOf(value) {
  if (value === undefined) return "";
  const truth = Array.isArray(value) ? undefined : truthOf(value);
  if (truth === undefined) return "hosts";
  return truth ? "everything" : "off";
}

/** For an override, `own` is what the tool has without one, `value` is what counts, and `put` writes it. */
export function networkFields({ card, findings, model, path: holder }, override = null) {
  const path = [...holder, "network"];
  const id = card.idOf(path);
  const { own, value, put } = override ?? { value: at(card.tree, path), put: (path, given) => card.put(path, given) };
  const reach = reachOf(value);
  const onPick = (picked) => {
    if (reach === "hosts") card.shelf[path.join("/")] = value;
    const hosts = [card.shelf[path.join("/")], at(card.base, path), own].find(Array.isArray) ?? [];
    put(path, { off: false, hosts, everything: true }[picked]);
  };
  const options = ["off", "hosts", "everything"].map((each) => [each, t(`network.${each}`)]);
  if (own === undefined || value === undefined) options.unshift(["", t("unset")]);
  // An emptied list stays a list, and so still cuts the network.
  const onText = (typed) => put(path, typed.split(/\s+/).filter(Boolean));
  const ofHosts = reach === "hosts" ? findings.take(path) : [];
  const words = { id, label: labelOf(model, "network"), help: helpOf(model, "network"), found: findings.take(path) };
  const hostsWords = { id: `${id}/hosts`, label: t("hosts"), help: t("hosts.help"), found: ofHosts, width: "half" };
  return [
    frame(card, words, (ties) => dropDown({ ...ties, value: reach, options, onPick })),
    reach === "hosts" &&
      frame(card, hostsWords, (ties) =>
        textBox({ ...ties, value: [value].flat().join("\n"), placeholder: t("onePerLine"), multiline: true, onText }),
      ),
  ];
}
