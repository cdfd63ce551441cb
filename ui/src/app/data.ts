import { type Query, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { createBrowserRouter } from "react-router";
import { api, host } from "../backend";
import type { AppState, Config, Preferences, Sort } from "../generated/types";
import { createStore } from "../lib/store";
import type { SteadyState } from "./context";
import { currentPlace, followRouter, forgetQueries, resetNavigation } from "./navigation";
import { ROUTES, type ScreenName } from "./place";
import { createSearches } from "./searches";
import { attempt, toastFailure } from "./toasts";
import { forgetRemovals } from "./undo";

// A query's key begins with what makes it stale: "status", "live" (executions changed), "inbox" (requests changed)
// or "list" (it refreshes itself).
export const client = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: false,
      staleTime: Number.POSITIVE_INFINITY,
      gcTime: 30_000,
      refetchOnWindowFocus: false,
    },
    mutations: { networkMode: "always" },
  },
});

/** The same cache, for the queries of one screen. */
export function clientOf(screen: ScreenName) {
  const { queries, mutations } = client.getDefaultOptions();
  const caches = { queryCache: client.getQueryCache(), mutationCache: client.getMutationCache() };
  return new QueryClient({ ...caches, defaultOptions: { queries: { ...queries, meta: { screen } }, mutations } });
}

/** Counts the times that executions changed. */
export const changes = createStore(0);
/** Counts the times that the window switched to other data. */
export const generation = createStore(0);

/** A server is asked only for what somebody can see. Of a hidden tab, that is the count in its title. */
function isShown({ queryKey, observers }: Query) {
  if (!host.server) return true;
  if (document.hidden) return queryKey.join() === "inbox,count";
  return observers.some(({ options: { meta } }) => !meta?.screen || meta.screen === currentPlace().screen);
}

/** Reads again what is shown of the queries whose key begins like this. The rest wait for `refreshShown`. */
export async function refresh(...queryKey: string[]) {
  function readAgain() {
    void client.invalidateQueries({ queryKey, refetchType: "none" });
    return client.refetchQueries({ queryKey, type: "active", predicate: isShown });
  }
  // A first load is joined and not restarted, and it may have read from before the change.
  const loading = client.isFetching({ queryKey, predicate: (query) => query.state.data === undefined });
  await readAgain();
  if (loading) await readAgain();
}

export const refreshShown = () =>
  client.refetchQueries(
    { type: "active", predicate: (query) => query.state.isInvalidated && isShown(query) },
    { cancelRefetch: false },
  );

export const refreshStatus = () => refresh("status");
export const refreshInbox = () => refresh("inbox");

/** For changes that alter what a query means or remove rows. */
export function reloadExecutions() {
  client.removeQueries({ queryKey: ["live"], type: "inactive" });
  return Promise.all([client.resetQueries({ queryKey: ["list"] }), refresh("live"), refreshInbox()]);
}

export const appState = { queryKey: ["status", "app"], queryFn: api.appState };
const steady = ({ unindexed: _, database_bytes: __, ...rest }: AppState): SteadyState => rest;

/** A failure is left for `App` to show. */
export async function chooseFirstScreen() {
  await client.prefetchQuery(appState);
  const hasData = client.getQueryData<AppState>(appState.queryKey)?.has_executions ?? false;
  const searches = host.searches && createSearches(await host.searches.kept().catch(() => ({})), host.searches.keep);
  followRouter(createBrowserRouter(ROUTES), hasData, searches);
}

let savingPreferences: Promise<unknown> = Promise.resolve();

/** Changes wait their turn, so that quick ones build on each other. */
export function changePreferences(change: (saved: Preferences) => Partial<Preferences>) {
  async function save() {
    const { preferences } = await api.appState();
    await api.setPreferences({ ...preferences, ...change(preferences) });
    await client.invalidateQueries({ queryKey: appState.queryKey });
  }
  savingPreferences = savingPreferences.then(() => attempt(save()));
  return savingPreferences;
}

export const useSavedViews = () => useQuery({ queryKey: ["status", "views"], queryFn: api.savedViews });

export const useSteadyState = () => useQuery({ ...appState, select: steady });

export const useFigure = (name: Exclude<keyof AppState, keyof SteadyState>) =>
  useQuery({ ...appState, select: (state) => state[name] }).data ?? 0;

export const useSources = () => useQuery({ queryKey: ["status", "sources"], queryFn: api.sources });

export const useConfig = (enabled = true) => useQuery({ queryKey: ["status", "config"], queryFn: api.config, enabled });

let savingConfig: Promise<unknown> = Promise.resolve();

/** Starts from the settings as they are now, since the command line or the change before may have changed them. */
export async function changeConfig(change: (config: Config) => Partial<Config>) {
  async function save() {
    const config = await api.config();
    const changed = { ...config, ...change(config) };
    // Someone may have moved the gate's switch since it was read.
    await api.applyConfig({ ...changed, gate: { ...changed.gate, deny_all: null } });
  }
  savingConfig = savingConfig.then(save, save);
  await savingConfig;
  await refreshStatus();
}

/** Where each list was scrolled to, by its query's key as JSON. */
export const listPositions = new Map<string, number>();

/** For a list that a figure or a notification has just described, and that must not be shown as it was left. */
export function renewList(query: string, sort: Sort, ascending: boolean) {
  const queryKey = ["list", query, sort, ascending];
  listPositions.delete(JSON.stringify(queryKey));
  void client.resetQueries({ queryKey, exact: true });
}

/** Takes a protected value that was typed into the search, and each start of it, out of Back and the cache. */
export function forgetSearch(typed: string) {
  const isPart = (query: unknown) => typeof query === "string" && query !== "" && typed.startsWith(query);
  forgetQueries(isPart);
  listPositions.clear();
  client.removeQueries({ queryKey: ["list"], predicate: ({ queryKey }) => isPart(queryKey[1]) });
  client.removeQueries({ queryKey: ["live"], predicate: ({ queryKey }) => isPart(queryKey[2]) });
}

export function useDemoSwitch() {
  return useMutation({
    mutationFn: host.local?.setDemo,
    onError: toastFailure,
    async onSuccess() {
      const state = await api.appState();
      client.removeQueries({ predicate: ({ queryKey }) => queryKey[1] !== "app" });
      client.setQueryData(appState.queryKey, state);
      listPositions.clear();
      forgetRemovals();
      resetNavigation(state.has_executions);
      generation.set(generation.get() + 1);
    },
  });
}
