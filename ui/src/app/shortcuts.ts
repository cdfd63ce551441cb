import { useContext, useEffect, useEffectEvent } from "react";
import { InFrontContext } from "./context";

/** This table both binds the keys and draws the help. */
export const SHORTCUTS = {
  search: { keys: "/", does: "Search" },
  findByValue: { keys: "F", does: "Find by value" },
  next: { keys: "j", does: "Next in the list" },
  previous: { keys: "k", does: "Previous in the list" },
  takeNew: { keys: ".", does: "Show new rows" },
  close: { keys: "Escape", does: "Close the execution" },
  widen: { keys: "w", does: "Hide or show the list" },
  overview: { keys: "o", does: "Overview" },
  trace: { keys: "t", does: "Trace" },
  lineage: { keys: "l", does: "Lineage" },
  conversation: { keys: "c", does: "Go to the execution's conversation" },
  visibility: { keys: "v", does: "Input visibility" },
  about: { keys: "a", does: "About" },
  reveals: { keys: "h", does: "Who revealed what" },
  raw: { keys: "r", does: "Raw JSON of the execution or step" },
  nextError: { keys: "e", does: "Next error in the trace" },
  previousError: { keys: "E", does: "Previous error in the trace" },
  find: { keys: "f", does: "Find in the trace" },
  lock: { keys: "L", does: "Lock or sign in" },
  denyAll: { keys: "D", does: "Deny all calls, or resume" },
  inbox: { keys: "i", does: "Inbox" },
  history: { keys: "H", does: "History or waiting requests" },
  showRun: { keys: "g", does: "Go to the request's execution" },
  tick: { keys: "x", does: "Select the request" },
  rejectTicked: { keys: "X", does: "Reject the selected requests" },
  // Bound by the card, since it works in a text field too.
  send: { keys: "Ctrl+Enter", does: "Approve, send or run" },
  back: { keys: "Alt+ArrowLeft", does: "Back" },
  help: { keys: "?", does: "Keyboard shortcuts" },
} as const;

export type ShortcutName = keyof typeof SHORTCUTS;

export function keyLabel(keys: string): string {
  return keys
    .replace("Escape", "Esc")
    .replace("ArrowLeft", "←")
    .replace(/^[A-Z]$/, "Shift+$&")
    .replace(/^[a-z]$/, (key) => key.toUpperCase());
}

export const keysOf = (name: ShortcutName) => keyLabel(SHORTCUTS[name].keys);

export function useShortcut(name: ShortcutName, run: () => void) {
  const inFront = useContext(InFrontContext);
  const handle = useEffectEvent((event: KeyboardEvent) => {
    if (!inFront || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    if (`${event.altKey ? "Alt+" : ""}${event.key}` !== SHORTCUTS[name].keys) return;
    if (event.target instanceof Element && event.target.closest("input, textarea, select, [role=dialog], [role=menu]"))
      return;
    // The focus is on the body for a moment when a dialog changes its content.
    if (document.querySelector(".modal")) return;
    event.preventDefault();
    run();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handle(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}
