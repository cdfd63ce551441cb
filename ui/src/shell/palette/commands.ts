import { useState } from "react";
import { useApp } from "../../app/context";
import { changePreferences, useDemoSwitch, useSavedViews } from "../../app/data";
import { followLink, isLink, showList } from "../../app/destinations";
import { openDialog } from "../../app/dialogs";
import { go } from "../../app/navigation";
import { availableShortcuts, keysOf, type ShortcutName } from "../../app/shortcuts";
import { attempt } from "../../app/toasts";
import { host } from "../../backend";
import { fold } from "../../lib/fold";
import { SCREENS } from "../screens";

export type Command = { id: string; label: string; group: string; keys?: string; run: () => unknown };

/** A screen's own command covers the first two, and the others are moves that only a key makes worthwhile. */
const LEFT_OUT: ShortcutName[] = ["home", "inbox", "next", "previous", "findByValue"];

function useCommands(): Command[] {
  const [here] = useState(availableShortcuts);
  const views = useSavedViews().data ?? [];
  const { demo: inDemo } = useApp();
  const demo = useDemoSwitch();
  const command = (group: string, label: string, run: () => unknown) => ({
    id: `${group} ${label}`,
    group,
    label,
    run,
  });
  return [
    ...SCREENS.map(({ name, label }) => command("Go to", label, () => go({ screen: name }))),
    ...views.map((view) => command("View", view.name, () => showList(view))),
    command("View", "Failed today", () => showList({ query: "status:failed since:today" })),
    command("View", "Failed yesterday", () => showList({ query: "status:failed since:yesterday until:yesterday" })),
    ...here
      .filter(({ name }) => !LEFT_OUT.includes(name))
      .map(({ name, does, run }) => ({ ...command("Do", does, run), keys: keysOf(name) })),
    command("Do", "Find by value", () => openDialog({ type: "find", value: "" })),
    command("Do", "Import files", () => attempt(host.importFiles())),
    ...(host.local ? [command("Do", inDemo ? "Leave the demo" : "Open the demo", () => demo.mutate(!inDemo))] : []),
    ...(host.desktop ? [command("Do", "Connect to a server", () => openDialog({ type: "connect" }))] : []),
    command("Theme", "Light", () => changePreferences(() => ({ theme: "light" }))),
    command("Theme", "Dark", () => changePreferences(() => ({ theme: "dark" }))),
    command("Theme", "As the system", () => changePreferences(() => ({ theme: "system" }))),
  ];
}

/** The commands that hold every typed word, and last a search for the text itself. */
export function useMatches(typed: string): Command[] {
  const commands = useCommands();
  const text = typed.trim();
  if (isLink(text)) return [{ id: "link", group: "Do", label: "Open this link", run: () => followLink(text) }];
  const words = fold(text).split(/\s+/);
  const matches = commands.filter(({ id }) => words.every((word) => fold(id).includes(word)));
  const search = { id: "search", group: "Search", label: text, run: () => showList({ query: text }) };
  return text ? [...matches, search] : matches;
}
