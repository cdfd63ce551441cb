import { invoke, isTauri } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Backend, Host } from "./backend";

export { isTauri };

const server = isTauri() ? await invoke<string | null>("connected_server") : null;

const local: Host["local"] = {
  setDemo: (on) => invoke("set_demo", { on }),
  listenOn: (address) => invoke("listen_on", { address }),
  backUp: (passphrase) => invoke("back_up", { passphrase }),
};

let tickets = 0;

export const tauri: Backend = {
  call(command, args, signal) {
    const ticket = signal && ++tickets;
    signal?.addEventListener("abort", () => invoke("cancel_query", { ticket }));
    return invoke("rpc", { command, args, ticket });
  },
  on(name, handle) {
    const listening = listen<Parameters<typeof handle>[0]>(name, (event) => handle(event.payload));
    return () => void listening.then((stop) => stop());
  },
  host: {
    server,
    openLink: (url) => invoke("open_link", { url }),
    copyText: async (text) => invoke("copy_text", { text: await text }),
    copyRevealed: () => invoke("copy_revealed"),
    importFiles: () => invoke("import_files"),
    exportList: (list, csv) => invoke("export_list", { list, csv }),
    exportExecution: (id) => invoke("export_execution", { id }),
    exportAudit: (filter, csv) => invoke("export_audit", { filter, csv }),
    saveOutput: (id) => invoke("save_output", { id }),
    local: server ? undefined : local,
    desktop: {
      startsAtLogin: () => invoke("starts_at_login"),
      startAtLogin: (on) => invoke("start_at_login", { on }),
      takeDestination: () => invoke("take_destination"),
      lastServer: () => invoke("last_server"),
      connect: (url, chooseCaFile) => invoke("connect", { url, chooseCaFile }),
      disconnect: () => invoke("disconnect"),
      ownData: () => invoke("own_data"),
    },
  },
};
