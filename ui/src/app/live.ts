import { host, on } from "../backend";
import { createStore } from "../lib/store";
import { changes, client, refresh, refreshInbox, refreshShown, refreshStatus } from "./data";
import { onPlace } from "./navigation";

/** The rest after reading again: a least time, and a multiple of what the reading took, up to a most. */
type Pace = { leastMs: number; factor: number; mostMs: number };

const ALONE = {
  usual: { leastMs: 250, factor: 2, mostMs: 5000 },
  urgent: { leastMs: 30, factor: 2, mostMs: 5000 },
};
/** Everybody's pages hear of the same change, and a busy server has changes all the time. */
const SHARED = {
  usual: { leastMs: 2000, factor: 20, mostMs: 20_000 },
  urgent: { leastMs: 100, factor: 2, mostMs: 5000 },
};
/** A stream that comes back sooner is not worth a word. */
const AWAY_AFTER_MS = 1500;

/** Whether the server's events have stopped, so that the screen may be out of date. */
export const serverAway = createStore(false);

/** Runs `work` after each call, never twice at once, and rests longer when the work is slow. */
function coalesced(work: () => Promise<unknown>, { leastMs, factor, mostMs }: Pace): () => Promise<void> {
  let [wanted, busy] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted) {
      wanted = false;
      const started = performance.now();
      await work();
      const rest = Math.min(mostMs, leastMs + factor * (performance.now() - started));
      await new Promise((resume) => setTimeout(resume, rest));
    }
    busy = false;
  };
}

/** Reads again what an event has made stale. */
export function followEvents() {
  const { usual, urgent } = host.server ? SHARED : ALONE;
  const isQuiet = () => host.server !== null && document.hidden;
  const status = coalesced(refreshStatus, usual);
  let isListStale = false;
  const live = coalesced(() => {
    isListStale = isQuiet();
    if (!isListStale) changes.set(changes.get() + 1);
    // A request shows the steps of its run.
    return Promise.all([refresh("live"), refresh("inbox", "request")]);
  }, usual);
  const inbox = coalesced(refreshInbox, urgent);
  const starts = coalesced(() => refresh("status", "starts"), urgent);
  const viewers = coalesced(() => refresh("viewers"), urgent);
  on("status", status);
  on("inbox", inbox);
  on("starts", starts);
  on("viewers", viewers);
  on("changed", () => Promise.all([live(), status()]));
  if (!host.server) return;

  onPlace(({ screen }) => screen, refreshShown);
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    if (isListStale) changes.set(changes.get() + 1);
    void refreshShown();
  });
  let timer: ReturnType<typeof setTimeout> | undefined;
  on("connection", (isOpen) => {
    if (!isOpen) {
      timer ??= setTimeout(() => serverAway.set(true), AWAY_AFTER_MS);
      return;
    }
    clearTimeout(timer);
    timer = undefined;
    serverAway.set(false);
    void client.invalidateQueries({ predicate: ({ state }) => state.status === "error", refetchType: "none" });
    for (const catchUp of [refreshShown, status, live, inbox, viewers]) void catchUp();
  });
}
