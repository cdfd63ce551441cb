import { useEffect } from "react";
import { refreshStatus, useConfig } from "../app/data";
import { attempt } from "../app/toasts";
import { api, host } from "../backend";
import { signOut } from "./serverSession";

// Not pointer moves: WebKit makes those up when the page changes under a resting pointer.
const INPUTS = ["keydown", "pointerdown", "wheel"];
/** Well under the shortest idle time, which is a second. */
const TOUCH_EVERY_MS = 250;
/** A server hears of it after this share of the idle time, since a whole team is typing. */
const [SHARE_OF_IDLE, LONGEST_MS] = [0.1, 10_000];

export const lock = () => (host.server ? attempt(signOut()) : attempt(api.lock()).then(refreshStatus));

/** Puts off the idle lock while someone works. */
export function useTouch(signedIn: boolean) {
  const idleSeconds = useConfig(host.server !== null).data?.accounts.lock_after_seconds ?? 0;
  const everyMs = host.server ? Math.min(LONGEST_MS, idleSeconds * 1000 * SHARE_OF_IDLE) : 0;
  useEffect(() => {
    if (!signedIn) return;
    let last = Number.NEGATIVE_INFINITY;
    function touch() {
      if (performance.now() - last < Math.max(TOUCH_EVERY_MS, everyMs)) return;
      last = performance.now();
      // A server that is away has a bar of its own.
      if (host.server) api.touch().catch(() => {});
      else attempt(api.touch());
    }
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const input of INPUTS) window.addEventListener(input, touch, options);
    return () => listening.abort();
  }, [signedIn, everyMs]);
}
