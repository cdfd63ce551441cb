import { createContext, useContext, useSyncExternalStore } from "react";
import type { AppState } from "../generated/types";
import { clockIn } from "../lib/time";

/** Without the figures that move with every arrival, since a change here redraws every screen. */
export type SteadyState = Omit<AppState, "unindexed" | "database_bytes">;

export const AppContext = createContext<SteadyState | null>(null);
export const ClockContext = createContext(clockIn("UTC"));
/** Screens stay mounted behind the one in front, to keep their place. */
export const InFrontContext = createContext(true);

export function useApp(): SteadyState {
  const state = useContext(AppContext);
  if (!state) throw new Error("The application state has not loaded.");
  return state;
}

export const useClock = () => useContext(ClockContext);

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** Whether this screen is in front, in a window or a tab that can be seen. */
export function useIsWatching() {
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  return useContext(InFrontContext) && isVisible;
}
