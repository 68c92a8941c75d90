// Keeps input that was meant for one button from activating another that a page update has put in its position.

// CLICK_DELAY_MS is how long a replacing button ignores the pointer. It covers reaction time and a double click.
const CLICK_DELAY_MS = 1000;
const timers = new WeakMap();

// Without formaction, the formAction property is the document's URL and not the form's action.
export const getAction = (control) => control.getAttribute("formaction") ?? control.form?.getAttribute("action");

const measureControls = (root) => [...root.querySelectorAll("button, input, a, summary")]
  .filter((element) => element.checkVisibility())
  .map((element) => ({ element, action: getAction(element), box: element.getBoundingClientRect() }));

const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const getCenter = (box) => new DOMRect(box.x + box.width / 2, box.y + box.height / 2);

function delayClicks(button) {
  clearTimeout(timers.get(button));
  button.toggleAttribute("data-replaced", true);
  timers.set(button, setTimeout(() => button.removeAttribute("data-replaced"), CLICK_DELAY_MS));
}

// guardUpdate calls update, which changes the contents of root.
export function guardUpdate(root, update) {
  const focused = document.activeElement;
  const focusedAction = getAction(focused);
  // Neither fallback submits a form, so keys that are still being typed start nothing.
  const fallback = focused.closest(".menu")?.querySelector("summary") ?? focused.closest("form[tabindex]");
  const before = measureControls(root);
  update();
  if (!focused.isConnected || focused.disabled || getAction(focused) !== focusedAction) {
    fallback?.focus({ preventScroll: true });
  }
  for (const { element, action, box } of measureControls(root)) {
    if (!element.matches("button")) continue;
    const previous = before.find((control) => control.element === element && control.action === action);
    const isUnchanged = previous && overlaps(previous.box, getCenter(box));
    if (!isUnchanged && before.some((control) => control !== previous && overlaps(control.box, box))) delayClicks(element);
  }
}
