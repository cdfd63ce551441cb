import { plain } from "../../lib/marks";
import type { Backend } from "../backend";
import { call } from "./call";
import { on } from "./events";
import { followStream } from "./stream";
import { followDrops, importFiles } from "./uploads";

/** The browser itself reads the file from a link that works once, so none of it passes through the page. */
async function download(command: string, args: object): Promise<number | null> {
  const { url, masked } = await call<{ url: string; masked?: number }>(`${command}?link`, args);
  const stops: (() => void)[] = [];
  return new Promise<number | null>((resolve, reject) => {
    stops.push(on("export", ({ written, failure }) => (failure ? reject(failure) : resolve(masked ?? written))));
    // The end may go untold now, and the browser's list of downloads shows it.
    stops.push(on("connection", () => resolve(null)));
    Object.assign(document.createElement("a"), { href: url, download: "" }).click();
  }).finally(() => {
    for (const stop of stops) stop();
  });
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
      kept: () => call("kept_searches", {}),
      keep: (key, text) => call("keep_search", { key, text }),
    },
  },
};
