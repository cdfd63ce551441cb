const CONTROL = "button, a, label, summary, [role^=menuitem], [role=tab]";
const ROW = ".virtual [role=option], [role=treeitem]";
/** What desktops take for a double click by default. The event's own count follows the person's setting. */
const [WITHIN_MS, WITHIN_PX] = [500, 4];

type Point = { x: number; y: number };
type Click = Point & { at: number; control: Element | null; once: boolean };

const isNear = (one: Point, other: Point) => Math.hypot(one.x - other.x, one.y - other.y) <= WITHIN_PX;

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
    if (last && isNear(last, click) && (event.detail > 1 || click.at - last.at <= WITHIN_MS)) {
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

/**
 * A list stands still only once it has heard of the pointer, so rows that were on their way can come in between a press
 * and its release. The browser then clicks no row at all. This clicks the one that was pressed.
 */
export function keepClicksOnRows() {
  let pressed: (Point & { row: HTMLElement }) | null = null;
  function onPress({ target, button, x, y }: PointerEvent) {
    const row = button === 0 && target instanceof Element && target.closest<HTMLElement>(ROW);
    pressed = row ? { row, x, y } : null;
  }
  function onRelease(event: PointerEvent) {
    if (pressed && isNear(pressed, event) && !event.composedPath().includes(pressed.row)) pressed.row.click();
    pressed = null;
  }
  document.addEventListener("pointerdown", onPress, true);
  document.addEventListener("pointerup", onRelease, true);
}
