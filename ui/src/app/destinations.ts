import { api, host, on } from "../backend";
import type { ConversationKey, Destination, ExecutionId, SavedView } from "../generated/types";
import { renewList } from "./data";
import { closeDialog } from "./dialogs";
import { adjust, go, placeAtAddress } from "./navigation";
import { PERIOD_QUERIES, type Period, type Place, type TabName } from "./place";
import { attempt, toast } from "./toasts";

type List = Pick<SavedView, "query"> & Partial<SavedView>;

export const executionPlace = (execution: ExecutionId | null, tab: TabName = "overview", step: string | null = null) =>
  ({ screen: "executions", execution, tab, step }) as const;
export const requestPlace = (request: ExecutionId | null, history = false) =>
  ({ screen: "inbox", request, history }) as const;
export const listPlace = ({ name, query, sort = "time", ascending = false }: List) => ({
  ...executionPlace(null),
  query,
  sort,
  ascending,
  view: name ?? null,
  against: null,
});

/** Among the runs that match `query`. A period that it begins or ends with goes to the screen's control. */
export function problemPlace(problem: ExecutionId | null, query: string) {
  const periods = Object.entries(PERIOD_QUERIES).map(([period, [, terms]]) => ({ period: period as Period, terms }));
  const holds = (terms: string) => `${query} `.startsWith(`${terms} `) || query.endsWith(` ${terms}`);
  const { period, terms } = periods.find(({ terms }) => terms && holds(terms)) ?? { period: "all" as const, terms: "" };
  return {
    screen: "problems" as const,
    problem,
    problemPeriod: period,
    problemFilter: query.replace(terms, "").trim(),
  };
}

function freshList(list: List) {
  const place = listPlace(list);
  renewList(place.query, place.sort, place.ascending);
  return place;
}

export const showList = (list: List) => go(freshList(list));
export const showExecution = (id: ExecutionId, tab?: TabName, step?: string) => go(executionPlace(id, tab, step));
export const showRequest = (id: ExecutionId | null) => go(requestPlace(id));
export const showConversation = (conversation: ConversationKey) =>
  go({
    screen: "conversations",
    conversation,
    conversationTab: "transcript",
    conversationAgent: null,
    conversationQuery: null,
  });

function placeOf(destination: Destination): Partial<Place> {
  switch (destination.type) {
    case "view":
      return freshList(destination.view);
    case "problems":
      return problemPlace(destination.problem, destination.problem ? "" : PERIOD_QUERIES.day[1]);
    case "sources":
      return { screen: "sources" };
    case "inbox":
      return requestPlace(destination.request, destination.settled);
    case "executions":
      return executionPlace(destination.execution);
  }
}

const isOnServer = (text: string) => host.server !== null && text.trim().startsWith(`${host.server}/`);
export const isLink = (text: string) => /^\s*watchdesk:\/\//i.test(text) || isOnServer(text);

export function followLink(link: string) {
  if (isOnServer(link)) go(placeAtAddress(new URL(link.trim())) ?? {});
  else void attempt(api.followLink(link).then((found) => go(placeOf(found))));
}

/** Takes the place of the URL that named the view, so that Back does not come to it again. */
export function showLinkedView(id: string) {
  adjust({ saved: null });
  void attempt(api.followLink(`watchdesk://views/${id}`).then((found) => adjust(placeOf(found))));
}

/** A server's places have the paths of the links, and colleagues can open them without the desktop's program. */
const withServerLinks = (text: string) =>
  host.server ? text.replace(/watchdesk:\/(\/[\w/]+)(\?[\w=&]*)?/g, (_, path) => host.server + path) : text;

async function copy(text: string | Promise<string>, done: string) {
  if (await attempt(host.copyText(Promise.resolve(text).then(withServerLinks))))
    toast.set({ tone: "info", text: done });
}

export const copyLink = (link: string | Promise<string>) => copy(link, "Copied the link.");
export const copyReport = (report: Promise<string>) => copy(report, "Copied the report as Markdown.");

/** Goes where the launch asks, and later where links, notifications and the tray do. */
export function followDestinations() {
  async function take(move: typeof go) {
    const destination = await host.desktop?.takeDestination();
    if (!destination) return;
    closeDialog();
    move(placeOf(destination));
  }
  on("destination", () => attempt(take(go)));
  return attempt(take(adjust));
}
