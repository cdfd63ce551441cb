import type { Events } from "../backend";
import { emit } from "./events";

type Event = [name: keyof Events, payload: Events[keyof Events]];

/** Of the lock and of the channel. */
const NAME = "events";
/** The server sends something every 15 seconds. */
const DEAD_AFTER_MS = 40_000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 5000];

/** The whole server-sent events at the start of `text`, and what is left of it. */
export function takeEvents(text: string): [Event[], string] {
  const blocks = text.split("\n\n");
  const rest = blocks.pop() ?? "";
  const events = blocks.flatMap((block) => {
    const [name, data] = [/^event: ?(.*)/m, /^data: ?(.*)/m].map((field) => field.exec(block)?.[1]);
    return name ? [[name, JSON.parse(data || "null")] as Event] : [];
  });
  return [events, rest];
}

/** Not an `EventSource`, which never notices that a link has gone silent, and gives up at a proxy's error page. */
async function read(stop: AbortSignal, tell: (event: Event) => void) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), DEAD_AFTER_MS);
  let timer = watch();
  try {
    const answer = await fetch("/api/events", { cache: "no-store", signal: AbortSignal.any([stop, silence.signal]) });
    if (!answer.ok || !answer.body) return;
    tell(["connection", true]);
    const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      clearTimeout(timer);
      timer = watch();
      const [events, rest] = takeEvents(text + part.value);
      text = rest;
      events.forEach(tell);
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

async function keepReading(stop: AbortSignal, tell: (event: Event) => void) {
  for (let pause = FIRST_PAUSE_MS; !stop.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const began = performance.now();
    await read(stop, tell).catch(() => {});
    if (stop.aborted) return;
    tell(["connection", false]);
    if (performance.now() - began > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    // Spread out, so that a team does not come back to a restarted server all at once.
    await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
  }
}

/**
 * Over HTTP/1.1 all tabs share six connections. So only the tab that holds a lock reads the events, and it passes them
 * on. A tab takes the lock when it comes into view, since a browser may freeze the hidden ones.
 */
export function followStream() {
  const tabs = new BroadcastChannel(NAME);
  tabs.onmessage = ({ data }: MessageEvent<Event>) => emit(...data);
  function tell(event: Event) {
    // The tab that uploads tells of its own progress.
    if (event[0] === "import") return;
    tabs.postMessage(event);
    emit(...event);
  }

  let [turn, leads] = [new AbortController(), false];
  function request(steal: boolean) {
    turn.abort();
    turn = new AbortController();
    const { signal } = turn;
    function lead() {
      leads = true;
      return keepReading(signal, tell);
    }
    navigator.locks.request(NAME, steal ? { steal } : { signal }, lead).catch(() => {
      if (signal.aborted) return;
      leads = false;
      request(false);
    });
  }
  request(!document.hidden);
  document.addEventListener("visibilitychange", () => document.hidden || leads || request(true));
}
