import { createMemoryRouter } from "react-router";
import { expect, test, vi } from "vitest";
import { adjust, back, currentPlace, followRouter, forgetQueries, go, resetNavigation } from "./navigation";
import { type Place, placeAt, ROUTES, START, urlOf, WHOLE_LOG } from "./place";

const [A, B] = ["0123456789abcdef", "fedcba9876543210"];
const ODD = "../a b/%2F?&#=é";
const at = (url: string) => ({ ...START, ...placeAt(new URL(url, "tauri://localhost")) });

function open(url: string) {
  const router = createMemoryRouter(ROUTES, { initialEntries: [url] });
  followRouter(router, true);
  const shows = (url: string) =>
    vi.waitFor(() => expect(router.state.location.pathname + router.state.location.search).toBe(url));
  return { router, shows };
}

test.each<[string, Partial<Place>]>([
  ["/overview?q=agent%3Adesk&by=meta.plan", { screen: "overview", overviewQuery: "agent:desk", by: "meta.plan" }],
  ["/overview?period=month", { screen: "overview", period: "month" }],
  ["/executions?sort=cost&order=asc&view=Dear", { sort: "cost", ascending: true, view: "Dear" }],
  [`/executions/${A}/trace?q=a+b&step=s1`, { execution: A, tab: "trace", query: "a b", step: "s1" }],
  [`/executions/${A}/compare?against=${B}`, { execution: A, tab: "compare", against: B }],
  [`/inbox/${A}?list=history`, { screen: "inbox", request: A, history: true }],
  ["/conversations?tab=executions", { screen: "conversations", conversationTab: "executions" }],
  [
    `/problems/${A}?period=all&q=tag%3Aa`,
    { screen: "problems", problem: A, problemPeriod: "all", problemFilter: "tag:a" },
  ],
  ["/run/7", { screen: "run", start: 7 }],
  ["/sources", { screen: "sources" }],
  ["/audit?actor=ada&action=erase", { screen: "audit", audit: { ...WHOLE_LOG, actor: "ada", action: "erase" } }],
  ["/inventory?period=week", { screen: "inventory", inventoryPeriod: "week", inventoryAgent: null }],
  ["/settings/masking", { screen: "settings", settings: "Masking" }],
])("%s is its place's URL", (url, part) => {
  expect(urlOf({ ...START, ...part })).toBe(url);
  expect(at(url)).toEqual({ ...START, ...part });
});

test.each<Partial<Place>>([
  { execution: A, query: ODD, step: ODD, view: ODD },
  { screen: "conversations", conversation: { source: ODD, id: ODD }, conversationAgent: "" },
])("any text survives the URL", (part) => expect(at(urlOf({ ...START, ...part }))).toEqual({ ...START, ...part }));

test.each([
  ["/nowhere", "/overview"],
  ["/executions/nonsense/trace?sort=size&step=s", "/executions"],
  [`/executions/${A}/constructor?against=1`, `/executions/${A}`],
  ["/inbox/%E0%A4?list=%", "/inbox"],
  ["/run/1e3", "/run"],
  ["/audit?action=toString", "/audit"],
  ["/settings/none", "/settings/general"],
])("%s falls back to %s", (url, sane) => open(url).shows(sane));

test("Back returns to the same filter, row and step, and a screen behind keeps its place", async () => {
  const { shows } = open("/executions");
  adjust({ query: "failed", execution: A, tab: "trace", step: "s1" });
  go({ execution: B, step: null });
  go({ execution: B });
  adjust({ query: "", settings: "Gate" });
  back();
  await shows(`/executions/${A}/trace?q=failed&step=s1`);
  expect(currentPlace()).toMatchObject({ query: "failed", execution: A, step: "s1", settings: "Gate" });
});

test.each([
  ["forgetting", () => forgetQueries((query) => query === "secret"), "?q=kept"],
  ["a switch to other data", () => resetNavigation(true), ""],
])("after %s, neither Back nor Forward brings the query back", async (_, forget, kept) => {
  const { router, shows } = open("/executions?q=kept");
  go({ query: "secret" });
  go({ screen: "sources" });
  go({ screen: "executions", execution: A });
  await router.navigate(-1);
  forget();
  for (const [by, url] of [
    [-1, "/executions"],
    [2, `/executions/${A}`],
    [-3, `/executions${kept}`],
  ] as const) {
    await router.navigate(by);
    expect(currentPlace().query).not.toBe("secret");
    await shows(url);
  }
});
