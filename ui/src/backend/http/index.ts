import { plain } from "../../lib/marks";
import type { Backend, Events } from "../backend";
import { call } from "./call";
import { on } from "./events";
import { followStream } from "./stream";
import { followDrops, importFiles } from "./uploads";

/** The browser itself reads the file from a link that works once, so none of it passes through the page. */
async function download(command: string, args: object): Promise<number | null> {
  const stops: (() => void)[] = [];
  // A small file is written before its link is answered.
  const ended = new Promise<Events["export"] | null>((resolve) => {
    // After a gap in the events the end may go untold. The browser's list of downloads shows it.
    stops.push(
      on("export", resolve),
      on("connection", () => resolve(null)),
    );
  });
  try {
    const { url } = await call<{ url: string }>(`${command}?link`, args);
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
    const end = await ended;
    if (end?.failure) throw end.failure;
    return end?.written ?? null;
  } finally {
    for (const stop of stops) stop();
  }
}

async function copy(text: Promise<string>) {
  const item = new ClipboardItem({ "text/plain": text.then((text) => new Blob([text], { type: "text/plain" })) });
  const refused = () => Promise.reject(new Error("The browser did not let this page use the clipboard."));
  await Promise.all([text, navigator.clipboard.write([item]).catch(refused)]);
}

let listens = false;

/** For the page that `watchdesk serve --app` gives a browser. */
export const http: Backend = {
  call,
  on(name, handle) {
    // Not before, since the sign-in page has no session to listen with.
    if (!listens) {
      listens = true;
      followStream();
      followDrops();
    }
    return on(name, handle);
  },
  host: {
    get server() {
      return location.origin;
    },
    openLink: async (url) => void window.open(url, "_blank", "noopener,noreferrer"),
    copyText: (text) => copy(Promise.resolve(text).then(plain)),
    copyRevealed: () => copy(call("copy_revealed", {})),
    importFiles,
    exportList: (list, csv) => download("export_list", { list, csv }),
    exportExecution: (id) => download("export_execution", { id }),
    exportAudit: (filter, csv) => download("export_audit", { filter, csv }),
    saveOutput: (id) => download("save_output", { id }),
    searches: {
      kept: () => call<[string, string][]>("kept_searches", {}).then(Object.fromEntries),
      keep: (key, text) => call("keep_search", { key, text }),
    },
  },
};
