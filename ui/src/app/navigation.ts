import type { DataRouter } from "react-router";
import { createStore } from "../lib/store";
import { type Place, placeAt, START, urlOf } from "./place";
import type { Searches } from "./searches";
import { toast } from "./toasts";

/** WebKit refuses a page that rewrites its URL 100 times in ten seconds, which a held key would do. */
const URL_PAUSE_MS = 200;
/** Browsers keep 50 or 100 entries of history. */
const KEPT_STOPS = 49;

const place = createStore(START);
/** How many stops Back has before this one. Each history entry carries its own. */
const depth = createStore(0);
/** The depth of the oldest stop that the browser still keeps. */
let oldest = 0;
/** A page cannot edit its history, so Back and Forward bring a query only while it is listed here. */
const knownQueries = new Set<string>();
let router: DataRouter;
/** Only in a browser. */
let searches: Searches | undefined;
/** Presses of Back that the history has yet to answer. It drops one that comes while it is on its way. */
let backsOwed = 0;
let urlTimer: ReturnType<typeof setTimeout> | undefined;

export const usePlace = place.useValue;
export const currentPlace = place.get;
export const useCanGoBack = () => depth.useValue() > oldest;

/** Calls `listener` whenever that part of the place has changed. */
export function onPlace(part: (place: Place) => unknown, listener: () => void) {
  let last = part(place.get());
  place.subscribe(() => {
    if (part(place.get()) === last) return;
    last = part(place.get());
    listener();
  });
}

/** The place's URL as the address bar may show it. `isUsed` is false for a link that is only drawn. */
export const addressOf = (to: Place, isUsed = true) => searches?.conceal(urlOf(to), isUsed) ?? urlOf(to);

/** The screen that an address names and its part of the place, or null if it names none. */
export function placeAtAddress({ pathname, search }: { pathname: string; search: string }) {
  const disclosed = searches?.disclose(search);
  if (disclosed?.isPartial)
    toast.set({ tone: "info", text: "This is shown without its search. Typed words last only for one sign-in." });
  return placeAt({ pathname, search: disclosed?.search ?? search });
}

function writeUrl(replace = true) {
  clearTimeout(urlTimer);
  knownQueries.add(place.get().query);
  const [url, { pathname, search, state }] = [addressOf(place.get()), router.state.location];
  if (url !== pathname + search || state !== depth.get()) void router.navigate(url, { replace, state: depth.get() });
}

/** Shows the place that the router's URL names, and from then on follows its history. */
export function followRouter(given: DataRouter, hasData: boolean, kept?: Searches) {
  [router, searches] = [given, kept];
  function arrive(found: Partial<Place> | null) {
    place.set({ ...place.get(), ...found });
    depth.set(Number(router.state.location.state) || 0);
    writeUrl();
  }
  arrive(placeAtAddress(router.state.location) ?? firstPlace(hasData));
  router.subscribe(({ historyAction, location, navigation }) => {
    if (historyAction !== "POP" || navigation.state !== "idle") return;
    const found = placeAtAddress(location);
    arrive(!searches && found?.query && !knownQueries.has(found.query) ? { ...found, query: "" } : found);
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
  oldest = Math.max(oldest, depth.get() - KEPT_STOPS);
  writeUrl(false);
}

export function back() {
  if (backsOwed >= depth.get() - oldest) return;
  clearTimeout(urlTimer);
  if (++backsOwed === 1) void router.navigate(-1);
}

export function forgetQueries(unwanted: (query: string) => boolean) {
  for (const query of knownQueries) if (unwanted(query)) knownQueries.delete(query);
  searches?.forget(unwanted);
  if (unwanted(place.get().query)) place.set({ ...place.get(), query: "" });
  writeUrl();
}

/** Until there is data, the Executions screen offers the ways to get some. */
const firstPlace = (hasData: boolean): Place => ({ ...START, screen: hasData ? "overview" : "executions" });

export function resetNavigation(hasData: boolean) {
  place.set(firstPlace(hasData));
  oldest = 0;
  depth.set(0);
  forgetQueries(() => true);
}
