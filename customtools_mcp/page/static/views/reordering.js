// The handle that moves a list's item: by pointer, which covers touch, or by the arrow keys.

import { act } from "../dom.js";
import { t } from "../language.js";
import { iconButton } from "./icons.js";

export function handle({ id, index, count, onMove }) {
  const moveTo = (to) => to !== index && to >= 0 && to < count && onMove(to);
  const onkeydown = (event) => {
    const to = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: count - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    moveTo(to);
  };
  const onpointerdown = (event) => event.button === 0 && drag(event, moveTo);
  return iconButton("grip", t("move", { place: index + 1, count }), { id, class: "handle", onkeydown, onpointerdown });
}

function drag({ currentTarget: grip, pointerId, pageY: start }, moveTo) {
  const row = grip.closest("li");
  const others = [...row.parentElement.children].filter((each) => each !== row);
  const middleOf = (element) => element.getBoundingClientRect().top + element.offsetHeight / 2;
  const placeFor = (event) => others.filter((other) => middleOf(other) < event.clientY).length;
  const mark = (place) => {
    for (const other of others) delete other.dataset.drop;
    if (place === null || !others.length) return;
    if (place < others.length) others[place].dataset.drop = "before";
    else others.at(-1).dataset.drop = "after";
  };

  const dragging = new AbortController();
  const on = (name, listener) => grip.addEventListener(name, listener, { signal: dragging.signal });
  grip.setPointerCapture(pointerId);
  on("pointermove", (event) => {
    row.dataset.lifted = "";
    row.style.translate = `0 ${event.pageY - start}px`;
    mark(placeFor(event));
  });
  on("pointerup", (event) => act(() => moveTo(placeFor(event))));
  on("lostpointercapture", () => {
    dragging.abort();
    delete row.dataset.lifted;
    row.style.translate = "";
    mark(null);
  });
}
