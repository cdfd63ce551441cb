const CONTROL = "button, a, label, summary, [role^=menuitem], [role=tab]";
/** What desktops take for a double click by default. The event's own count follows the person's setting. */
const [WITHIN_MS, WITHIN_PX] = [500, 4];

type Click = { at: number; x: number; y: number; control: Element | null; once: boolean };

/**
 * A double click is aimed once. Its first click can remove a row, or open or close a dialog, and so bring another
 * control under the pointer. That control does not get the second click, and neither does one marked `data-once`.
 */
export function dropStrayClicks() {
  let last: Click | null = null;
  function onClick(event: MouseEvent) {
    // A key's click counts 0, and a label passes its own click on to its input.
    if (event.detail === 0 || !(event.target instanceof Element) || event.target.matches("label input")) return;
    const control = event.target.closest(CONTROL);
    const click = { at: event.timeStamp, x: event.clientX, y: event.clientY };
    const isNear = last && Math.hypot(click.x - last.x, click.y - last.y) <= WITHIN_PX;
    if (last && isNear && (event.detail > 1 || click.at - last.at <= WITHIN_MS)) {
      if (control && (control !== last.control || last.once)) {
        event.preventDefault();
        event.stopPropagation();
        return;
      }
    }
    last = { ...click, control, once: control?.hasAttribute("data-once") ?? false };
  }
  // On the document, where React Aria must still hear of the click, or it would make one up.
  document.addEventListener("click", onClick, true);
  document.addEventListener("keydown", () => (last = null), true);
}
