import { useEffect } from "react";
import { refreshStatus } from "../app/data";
import { attempt } from "../app/toasts";
import { api } from "../backend";

// Not pointer moves: WebKit makes those up when the page changes under a resting pointer.
const INPUTS = ["keydown", "pointerdown", "wheel"];
/** Well under the shortest idle time, which is a second. */
const TOUCH_EVERY_MS = 250;

export const lock = () => attempt(api.lock()).then(refreshStatus);

/** Puts off the idle lock while someone works. */
export function useTouch(signedIn: boolean) {
  useEffect(() => {
    if (!signedIn) return;
    let last = Number.NEGATIVE_INFINITY;
    function touch() {
      if (performance.now() - last < TOUCH_EVERY_MS) return;
      last = performance.now();
      attempt(api.touch());
    }
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const input of INPUTS) window.addEventListener(input, touch, options);
    return () => listening.abort();
  }, [signedIn]);
}
