import { createSearchParams, generatePath, matchRoutes } from "react-router";
import type { Action, AuditFilter, ConversationKey, ExecutionId, Sort } from "../generated/types";
import { ACTIONS } from "../lib/words";

const TABS = ["overview", "trace", "lineage", "visibility", "compare", "about", "reveals", "raw"] as const;
const PERIODS = ["day", "yesterday", "week", "month", "all"] as const;
const PAGES = ["General", "Accounts", "Tokens", "Masking", "Gate", "Alerts", "Prices", "Data"] as const;
const SORTS: Sort[] = ["time", "duration", "tokens", "cost"];

export type ScreenName =
  | "overview"
  | "problems"
  | "executions"
  | "inbox"
  | "conversations"
  | "run"
  | "sources"
  | "inventory"
  | "audit"
  | "settings";
export type TabName = (typeof TABS)[number];
export type Period = (typeof PERIODS)[number];
export type SettingsPage = (typeof PAGES)[number];

export const PERIOD_QUERIES: Record<Period, [label: string, query: string]> = {
  day: ["24 hours", "since:24h"],
  yesterday: ["Yesterday", "since:yesterday until:yesterday"],
  week: ["7 days", "since:7d"],
  month: ["30 days", "since:30d"],
  all: ["All time", ""],
};

export const WHOLE_LOG: AuditFilter = { actor: null, action: null, execution: null, since: null, until: null };

export const START = {
  screen: "executions" as ScreenName,
  /** The overview's. Null until one is chosen. */
  period: null as Period | null,
  overviewQuery: "",
  /** The field of the overview's breakdown. */
  by: "agent",
  query: "",
  sort: "time" as Sort,
  ascending: false,
  /** The saved view that was chosen last, since several can have one query. */
  view: null as string | null,
  /** The id by which an alert's link names a saved view, until that view is shown. */
  saved: null as string | null,
  execution: null as ExecutionId | null,
  tab: "overview" as TabName,
  step: null as string | null,
  /** The run that the open one is compared with. */
  against: null as ExecutionId | null,
  problem: null as ExecutionId | null,
  problemPeriod: "week" as Period,
  /** The terms beside the period. */
  problemFilter: "",
  conversation: null as ConversationKey | null,
  conversationTab: "transcript" as "transcript" | "executions",
  /** Whose conversations are listed. Null lists everyone's. */
  conversationAgent: null as string | null,
  /** Lists only the conversations with a run that matches, such as one user's. */
  conversationQuery: null as string | null,
  request: null as ExecutionId | null,
  /** The inbox lists settled requests. */
  history: false,
  /** The start on the Run screen. Null is the latest. */
  start: null as number | null,
  inventoryPeriod: "all" as Period,
  /** Its source and name. Null is the first. */
  inventoryAgent: null as string | null,
  audit: WHOLE_LOG,
  settings: "General" as SettingsPage,
};

/** Which screen is in front, and where each screen stands. The URL holds the part of the one in front. */
export type Place = typeof START;

export const problemsQuery = ({ problemPeriod, problemFilter }: Place) =>
  `${PERIOD_QUERIES[problemPeriod][1]} ${problemFilter}`.trim();

type Route = {
  path: string;
  /** What the path has no slot for goes into the query string. */
  write(place: Place): Record<string, string | null | false>;
  /** Anyone can write a URL, so what is malformed counts as missing. */
  read(params: Record<string, string | undefined>): Partial<Place>;
};

const oneOf = <Word extends string>(words: readonly Word[], text = "") =>
  words.find((word) => word.toLowerCase() === text.toLowerCase()) ?? null;
const id = (text = "") => (/^[0-9a-f]{16}$/i.test(text) ? text.toLowerCase() : null);

const SCREEN_ROUTES: Record<ScreenName, Route> = {
  overview: {
    path: "/overview",
    write: ({ period, overviewQuery, by }) => ({ q: overviewQuery || null, period, by: by !== "agent" && by }),
    read: ({ period, q = "", by = "agent" }) => ({ period: oneOf(PERIODS, period), overviewQuery: q, by }),
  },
  executions: {
    path: "/executions/:execution?/:tab?",
    write: ({ query, sort, ascending, view, saved, execution, tab, step, against }) => ({
      ...{ q: query || null, sort: sort !== "time" && sort, order: ascending && "asc", view, saved },
      ...(execution && { execution, tab: tab !== "overview" && tab, step, against }),
    }),
    read: ({ q = "", sort, order, view = null, saved, execution, tab, step = null, against }) => ({
      ...{ query: q, sort: oneOf(SORTS, sort) ?? "time", ascending: order === "asc", view, saved: id(saved) },
      ...{ execution: id(execution), tab: oneOf(TABS, tab) ?? "overview", step, against: id(against) },
    }),
  },
  problems: {
    path: "/problems/:problem?",
    write: ({ problem, problemPeriod: period, problemFilter: filter }) => ({
      ...{ problem, period: period !== "week" && period, q: filter || null },
    }),
    read: ({ problem, period, q = "" }) => ({
      ...{ problem: id(problem), problemPeriod: oneOf(PERIODS, period) ?? "week", problemFilter: q },
    }),
  },
  inbox: {
    path: "/inbox/:request?",
    write: ({ request, history }) => ({ request, list: history && "history" }),
    read: ({ request, list }) => ({ request: id(request), history: list === "history" }),
  },
  conversations: {
    // A platform's id can be any text, and a path cannot hold "..".
    path: "/conversations",
    write: ({ conversationAgent: agent, conversationQuery: q, conversation, conversationTab: tab }) => ({
      ...{ agent, q, ...conversation, tab: tab !== "transcript" && tab },
    }),
    read: ({ agent = null, q, source, id, tab }) => ({
      conversationQuery: q || null,
      conversationAgent: agent,
      conversation: source !== undefined && id !== undefined ? { source, id } : null,
      conversationTab: tab === "executions" ? tab : "transcript",
    }),
  },
  run: {
    path: "/run/:start?",
    write: ({ start }) => ({ start: start !== null && String(start) }),
    read: ({ start = "" }) => ({ start: /^\d{1,15}$/.test(start) ? Number(start) : null }),
  },
  sources: { path: "/sources", write: () => ({}), read: () => ({}) },
  inventory: {
    path: "/inventory",
    write: ({ inventoryPeriod: period, inventoryAgent: agent }) => ({ period: period !== "all" && period, agent }),
    read: ({ period, agent = null }) => ({ inventoryPeriod: oneOf(PERIODS, period) ?? "all", inventoryAgent: agent }),
  },
  audit: {
    path: "/audit",
    write: ({ audit }) => audit,
    read: ({ actor = null, action, execution = null, since = null, until = null }) => ({
      audit: { actor, action: oneOf(Object.keys(ACTIONS) as Action[], action), execution, since, until },
    }),
  },
  settings: {
    path: "/settings/:page?",
    write: ({ settings }) => ({ page: settings.toLowerCase() }),
    read: ({ page }) => ({ settings: oneOf(PAGES, page) ?? "General" }),
  },
};

export const ROUTES = Object.entries(SCREEN_ROUTES).map(([id, { path }]) => ({ id: id as ScreenName, path }));

export function urlOf(place: Place): string {
  const { path, write } = SCREEN_ROUTES[place.screen];
  const params = Object.entries(write(place)).filter((pair): pair is [string, string] => typeof pair[1] === "string");
  const search = createSearchParams(params.filter(([name]) => !path.includes(`:${name}?`))).toString();
  return generatePath(path, Object.fromEntries(params)) + (search && `?${search}`);
}

/** The screen that a URL names and its part of the place, or null if it names none. */
export function placeAt({ pathname, search }: { pathname: string; search: string }): Partial<Place> | null {
  const match = matchRoutes(ROUTES, pathname)?.[0];
  if (!match) return null;
  const screen = match.route.id;
  return {
    screen,
    ...SCREEN_ROUTES[screen].read({ ...Object.fromEntries(createSearchParams(search)), ...match.params }),
  };
}
