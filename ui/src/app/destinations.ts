import { api, on } from "../backend";
import type { Destination, SavedView } from "../generated/types";
import { renewList } from "./data";
import { closeDialog } from "./dialogs";
import { adjust, go, type Place } from "./navigation";
import { attempt, toast } from "./toasts";

type List = Pick<SavedView, "query"> & Partial<SavedView>;

function freshList({ name, query, sort = "time", ascending = false }: List): Partial<Place> {
  renewList(query, sort, ascending);
  return {
    screen: "executions",
    query,
    sort,
    ascending,
    view: name ?? null,
    execution: null,
    step: null,
    against: null,
    tab: "overview",
  };
}

export const showList = (list: List) => go(freshList(list));

function placeOf(destination: Destination): Partial<Place> {
  switch (destination.type) {
    case "view":
      return freshList(destination.view);
    case "inbox":
      return { screen: "inbox", history: destination.settled, request: destination.request };
    case "executions":
      return { screen: "executions", execution: destination.execution, step: null, tab: "overview" };
  }
}

export const isLink = (text: string) => /^\s*watchdesk:\/\//i.test(text);

export const followLink = (link: string) => attempt(api.followLink(link).then((found) => go(placeOf(found))));

export async function copyLink(link: string | Promise<string>) {
  if (await attempt(Promise.resolve(link).then(api.copyText))) toast.set({ tone: "info", text: "Copied the link." });
}

/** Goes where the launch asks, and later where links, notifications and the tray do. */
export function followDestinations() {
  async function take(move: typeof go) {
    const destination = await api.takeDestination();
    if (!destination) return;
    closeDialog();
    move(placeOf(destination));
  }
  on("destination", () => attempt(take(go)));
  return attempt(take(adjust));
}
