// The focus is never lost, and never under one of the bars that stay on the screen.

const FOCUSABLE = "button:enabled, input, select, textarea";
const GAP = 12;

/** Call before a draw. The result is called after it, and finds the focus a new home if its element went. */
export function guardFocus() {
  const focused = document.activeElement;
  const ancestors = [];
  for (let each = focused.parentElement; each; each = each.parentElement) ancestors.push(each);
  return () => {
    if (focused === document.body || document.activeElement !== document.body) return;
    const nearest = ancestors.find((each) => each.isConnected && each.querySelector(FOCUSABLE));
    const heir = focused.isConnected ? focused : nearest?.querySelector(FOCUSABLE);
    heir?.focus({ preventScroll: true });
  };
}

export function keepFocusInSight() {
  let isPointing = false; // What is clicked is in sight, and must not move away from under the pointer.
  addEventListener("pointerdown", () => (isPointing = true), true);
  for (const name of ["pointerup", "pointercancel", "keydown"]) {
    addEventListener(name, () => (isPointing = false), true);
  }
  addEventListener("focusin", ({ target }) => {
    if (!isPointing && target.closest("main")) requestAnimationFrame(() => uncover(target));
  });
}

function uncover(element) {
  const preview = element.closest(".pieces-section")?.previousElementSibling;
  const above = [document.querySelector(".bar.top"), preview].filter(isSticky);
  const { top, bottom } = element.getBoundingClientRect();
  // Scrolling back can move a cover, so each is taken at the place where it sticks.
  const ceiling = Math.max(0, ...above.map((each) => parseFloat(getComputedStyle(each).top) + each.offsetHeight));
  const floor = document.querySelector(".bar.bottom")?.getBoundingClientRect().top ?? innerHeight;
  if (top < ceiling) scrollBy(0, top - ceiling - GAP);
  else if (bottom > floor) scrollBy(0, Math.min(bottom - floor + GAP, top - ceiling));
}

const isSticky = (element) => element && getComputedStyle(element).position === "sticky";
