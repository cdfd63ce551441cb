import type { DataRouter } from "react-router";
import { createStore } from "../lib/store";
import { type Place, placeAt, START, urlOf } from "./place";

/** WebKit refuses a page that rewrites its URL 100 times in ten seconds, which a held key would do. */
const URL_PAUSE_MS = 200;

const place = createStore(START);
/** How many stops Back has before this one. Each history entry carries its own. */
const depth = createStore(0);
/** A page cannot edit its history, so Back and Forward bring a query only while it is listed here. */
const knownQueries = new Set<string>();
let router: DataRouter;
/** Presses of Back that the history has yet to answer. It drops one that comes while it is on its way. */
let backsOwed = 0;
let urlTimer: ReturnType<typeof setTimeout> | undefined;

export const usePlace = place.useValue;
export const currentPlace = place.get;
export const useCanGoBack = () => depth.useValue() > 0;

function writeUrl(replace = true) {
  clearTimeout(urlTimer);
  knownQueries.add(place.get().query);
  const [url, { pathname, search, state }] = [urlOf(place.get()), router.state.location];
  if (url !== pathname + search || state !== depth.get()) void router.navigate(url, { replace, state: depth.get() });
}

/** Shows the place that the router's URL names, and from then on follows its history. */
export function followRouter(given: DataRouter, hasData: boolean) {
  router = given;
  function arrive(found: Partial<Place> | null) {
    place.set({ ...place.get(), ...found });
    depth.set(Number(router.state.location.state) || 0);
    writeUrl();
  }
  arrive(placeAt(router.state.location) ?? firstPlace(hasData));
  router.subscribe(({ historyAction, location, navigation }) => {
    if (historyAction !== "POP" || navigation.state !== "idle") return;
    const found = placeAt(location);
    arrive(found?.query && !knownQueries.has(found.query) ? { ...found, query: "" } : found);
    if (backsOwed > 0 && --backsOwed > 0) void router.navigate(-1);
  });
}

/** Changes the place without adding a stop for Back. */
export function adjust(change: Partial<Place>) {
  place.set({ ...place.get(), ...change });
  clearTimeout(urlTimer);
  urlTimer = setTimeout(writeUrl, URL_PAUSE_MS);
}

export function go(change: Partial<Place>) {
  const to = { ...place.get(), ...change };
  if (urlOf(to) === urlOf(place.get())) return adjust(change);
  writeUrl();
  backsOwed = 0;
  place.set(to);
  depth.set(depth.get() + 1);
  writeUrl(false);
}

export function back() {
  if (backsOwed >= depth.get()) return;
  clearTimeout(urlTimer);
  if (++backsOwed === 1) void router.navigate(-1);
}

export function forgetQueries(unwanted: (query: string) => boolean) {
  for (const query of knownQueries) if (unwanted(query)) knownQueries.delete(query);
  if (unwanted(place.get().query)) place.set({ ...place.get(), query: "" });
  writeUrl();
}

/** Until there is data, the Executions screen offers the ways to get some. */
const firstPlace = (hasData: boolean): Place => ({ ...START, screen: hasData ? "overview" : "executions" });

export function resetNavigation(hasData: boolean) {
  place.set(firstPlace(hasData));
  depth.set(0);
  forgetQueries(() => true);
}
