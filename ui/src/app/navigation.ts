import type { AuditFilter, ConversationKey, ExecutionId, Sort } from "../generated/types";
import { createStore } from "../lib/store";

export type ScreenName =
  "overview" | "executions" | "inbox" | "conversations" | "run" | "sources" | "audit" | "settings";
export type TabName = "overview" | "trace" | "lineage" | "visibility" | "compare" | "about" | "reveals" | "raw";
export type Period = "day" | "yesterday" | "week" | "month" | "all";
export type SettingsPage = "General" | "Accounts" | "Masking" | "Gate" | "Prices" | "Data";

/** Everything that Back restores. */
export type Place = {
  screen: ScreenName;
  /** The overview's. Null until one is chosen. */
  period: Period | null;
  query: string;
  sort: Sort;
  ascending: boolean;
  /** The saved view that was chosen last, since several can have one query. */
  view: string | null;
  execution: ExecutionId | null;
  tab: TabName;
  step: string | null;
  /** The run that the open one is compared with. */
  against: ExecutionId | null;
  conversation: ConversationKey | null;
  conversationTab: "transcript" | "executions";
  /** Whose conversations are listed. Null lists everyone's. */
  conversationAgent: string | null;
  request: ExecutionId | null;
  /** The inbox lists settled requests. */
  history: boolean;
  /** The start on the Run screen. Null is the latest. */
  start: number | null;
  audit: AuditFilter;
  settings: SettingsPage;
};

export const WHOLE_LOG: AuditFilter = { actor: null, action: null, execution: null, since: null, until: null };

const START: Place = {
  screen: "executions",
  period: null,
  query: "",
  sort: "time",
  ascending: false,
  view: null,
  execution: null,
  tab: "overview",
  step: null,
  against: null,
  conversation: null,
  conversationTab: "transcript",
  conversationAgent: null,
  request: null,
  history: false,
  start: null,
  audit: WHOLE_LOG,
  settings: "General",
};
const REMEMBERED = 100;

const place = createStore(START);
const past = createStore<Place[]>([]);

export const usePlace = place.useValue;
export const currentPlace = place.get;
export const useCanGoBack = () => past.useValue().length > 0;

/** Changes the place without adding a stop for Back. */
export function adjust(change: Partial<Place>) {
  place.set({ ...place.get(), ...change });
}

export function go(change: Partial<Place>) {
  const from = place.get();
  if (JSON.stringify({ ...from, ...change }) === JSON.stringify(from)) return;
  past.set([...past.get().slice(-REMEMBERED), from]);
  adjust(change);
}

export function back() {
  const previous = past.get().at(-1);
  if (!previous) return;
  past.set(past.get().slice(0, -1));
  place.set(previous);
}

export function forgetQueries(unwanted: (query: string) => boolean) {
  const cleaned = (stop: Place) => (unwanted(stop.query) ? { ...stop, query: "" } : stop);
  past.set(past.get().map(cleaned));
  place.set(cleaned(place.get()));
}

/** Until there is data, the Executions screen offers the ways to get some. */
export function resetNavigation(hasData: boolean) {
  past.set([]);
  place.set({ ...START, screen: hasData ? "overview" : "executions" });
}
