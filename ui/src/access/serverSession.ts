import { QueryObserver } from "@tanstack/react-query";
import { appState, client } from "../app/data";
import { api, on, signedOut } from "../backend";
import type { AppState } from "../generated/types";

const NOTICE = "notice";
const NOTICES = {
  ended: "Your session has ended. Sign in to go on where you were.",
  left: "You have signed out.",
  role: "Your role has changed, so the page was loaded again.",
};

/** Why this tab was last loaded again. It is told once. */
export function takeNotice(): string | null {
  const notice = sessionStorage.getItem(NOTICE);
  sessionStorage.removeItem(NOTICE);
  return notice;
}

let isLeaving = false;

export async function signOut() {
  isLeaving = true;
  try {
    await api.lock();
  } catch (error) {
    isLeaving = false;
    throw error;
  }
  signedOut.set(true);
}

const whoIn = ({ access: { signed_in } }: AppState) => `${signed_in?.role} ${signed_in?.name}`;

/**
 * When the session ends or its role changes, `clear` empties the screen and the page is loaded again. So nothing that
 * was cached, typed or revealed outlasts it, wherever it was kept.
 */
export function followSession(first: AppState, clear: () => void) {
  let isOver = false;
  function end(why: keyof typeof NOTICES) {
    if (isOver) return;
    isOver = true;
    clear();
    sessionStorage.setItem(NOTICE, NOTICES[why]);
    location.reload();
  }
  const compare = (state?: AppState) => state && whoIn(state) !== whoIn(first) && end("role");
  signedOut.subscribe(() => end(isLeaving ? "left" : "ended"));
  new QueryObserver(client, { ...appState, enabled: false }).subscribe(({ data }) => compare(data));

  // The server ends the stream with the session. A hidden tab, which reads nothing else, asks too.
  let wasOpen = true;
  on("connection", (isOpen) => {
    if (!isOpen || !wasOpen) api.appState().then(compare, () => {});
    wasOpen = isOpen;
  });
  // A page that the browser kept for Back has heard nothing meanwhile.
  window.addEventListener("pagehide", ({ persisted }) => persisted && clear());
  window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
