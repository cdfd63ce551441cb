import { useContext, useEffect, useEffectEvent } from "react";
import { InFrontContext } from "./context";

type Shortcut = { keys: string | null; does: string };

/** This table binds the keys, and draws both the help and the palette. What has no keys is in the palette alone. */
export const SHORTCUT_GROUPS = {
  Everywhere: {
    // Bound by the palette, since it works in a text field too.
    palette: { keys: "Ctrl+K", does: "Command palette" },
    help: { keys: "?", does: "Keyboard shortcuts" },
    back: { keys: "Alt+ArrowLeft", does: "Back" },
    home: { keys: "O", does: "Go to the overview" },
    inbox: { keys: "i", does: "Go to the inbox" },
    messages: { keys: "!", does: "Read the messages, or undo" },
    lock: { keys: "L", does: "Lock, or sign in or out" },
    denyAll: { keys: "D", does: "Deny all calls, or resume" },
  },
  Lists: {
    search: { keys: "/", does: "Search" },
    findByValue: { keys: "F", does: "Find by value" },
    saveView: { keys: "s", does: "Save this view" },
    next: { keys: "j", does: "Next in the list" },
    previous: { keys: "k", does: "Previous in the list" },
    takeNew: { keys: ".", does: "Show new rows" },
    exportCsv: { keys: null, does: "Export the list as CSV" },
    exportLines: { keys: null, does: "Export the list as JSON Lines" },
  },
  Execution: {
    overview: { keys: "o", does: "Its overview" },
    trace: { keys: "t", does: "Its trace" },
    lineage: { keys: "l", does: "Its lineage" },
    visibility: { keys: "v", does: "Its input visibility" },
    about: { keys: "a", does: "About it" },
    reveals: { keys: "h", does: "Who revealed what" },
    raw: { keys: "r", does: "Raw JSON" },
    compare: { keys: "m", does: "Compare with another run" },
    compareGood: { keys: "M", does: "Compare with the last good run" },
    conversation: { keys: "c", does: "Go to its conversation" },
    nextError: { keys: "e", does: "Next error in the trace" },
    previousError: { keys: "E", does: "Previous error in the trace" },
    find: { keys: "f", does: "Find in the trace" },
    wrappers: { keys: "u", does: "Show or fold the trace's wrappers" },
    note: { keys: "n", does: "Add a note or a label" },
    maskSelection: { keys: "p", does: "Mask the selected text" },
    copyLink: { keys: "y", does: "Copy the link" },
    exportOne: { keys: null, does: "Export this execution" },
    widen: { keys: "w", does: "Hide or show the list" },
    close: { keys: "Escape", does: "Back to the list" },
  },
  Inbox: {
    history: { keys: "H", does: "History or waiting requests" },
    showRun: { keys: "g", does: "Go to the request's execution" },
    tick: { keys: "x", does: "Select the request" },
    rejectTicked: { keys: "X", does: "Reject the selected requests" },
    // Bound by the card, since it works in a text field too. So the palette never offers it.
    send: { keys: "Ctrl+Enter", does: "Approve, send or run" },
  },
} satisfies Record<string, Record<string, Shortcut>>;

const { Everywhere, Lists, Execution, Inbox } = SHORTCUT_GROUPS;
const SHORTCUTS = { ...Execution, ...Inbox, ...Lists, ...Everywhere };

export type ShortcutName = keyof typeof SHORTCUTS;

/** A held key repeats only these. The others would toggle back and forth, or flood the history. */
const REPEATING: ShortcutName[] = ["next", "previous", "nextError", "previousError"];

export function keyLabel(keys: string): string {
  return keys
    .replace("Escape", "Esc")
    .replace("ArrowLeft", "←")
    .replace(/^[A-Z]$/, "Shift+$&")
    .replace(/^[a-z]$/, (key) => key.toUpperCase());
}

export const keysOf = (name: ShortcutName) => keyLabel(SHORTCUTS[name].keys ?? "");

const bound = new Set<{ name: ShortcutName; run: () => void }>();

/** What the screen in front can do just now, in the table's order. */
export function availableShortcuts() {
  return Object.entries(SHORTCUTS).flatMap(([wanted, { does }]) => {
    const found = [...bound].find(({ name }) => name === wanted);
    return found ? [{ ...found, does }] : [];
  });
}

export function useShortcut(name: ShortcutName, run: () => void) {
  const inFront = useContext(InFrontContext);
  const runLatest = useEffectEvent(run);
  useEffect(() => {
    if (!inFront) return;
    const entry = { name, run: () => runLatest() };
    function listener(event: KeyboardEvent) {
      if (event.defaultPrevented || event.ctrlKey || event.metaKey) return;
      if (`${event.altKey ? "Alt+" : ""}${event.key}` !== SHORTCUTS[name].keys) return;
      const typing = "input, textarea, select, [role=dialog], [role=menu]";
      if (event.target instanceof Element && event.target.closest(typing)) return;
      // The focus is on the body for a moment when a dialog changes its content.
      if (document.querySelector(".modal")) return;
      event.preventDefault();
      if (!event.repeat || REPEATING.includes(name)) entry.run();
    }
    bound.add(entry);
    window.addEventListener("keydown", listener);
    return () => {
      bound.delete(entry);
      window.removeEventListener("keydown", listener);
    };
  }, [name, inFront]);
}
