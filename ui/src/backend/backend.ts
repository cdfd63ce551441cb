import type * as T from "../generated/types";

/** Calls a command by name. Aborting `signal` stops a slow query's work in the database. */
export type Call = <Answer>(command: string, args: object, signal?: AbortSignal) => Promise<Answer>;

export type Events = {
  changed: null;
  status: null;
  import: T.ImportReport;
  dragging: boolean;
  masking: number;
  inbox: null;
  starts: null;
  viewers: null;
  destination: null;
  /** A server's events have begun to arrive, or stopped. What happened in between is not told. */
  connection: boolean;
  /** A download has ended. */
  export: { written: number | null; failure: T.Failure | null };
};

export type Desktop = {
  startsAtLogin(): Promise<boolean>;
  startAtLogin(on: boolean): Promise<void>;
  takeDestination(): Promise<T.Destination | null>;
  lastServer(): Promise<string | null>;
  /** This and `disconnect` load the page again. */
  connect(url: string, chooseCaFile: boolean): Promise<void>;
  disconnect(): Promise<void>;
  /** What goes on in this computer's data while a server is shown. */
  ownData(): Promise<{ waiting: number; alarm: string | null }>;
};

/** What the program around the page can do. Whatever writes a file gives null if that is cancelled. */
export type Host = {
  /** The origin of the server that holds the data, and shows none without a session. Null if this program holds it. */
  server: string | null;
  openLink(url: string): Promise<void>;
  /** Some browsers copy only at the press itself, so the text may follow. */
  copyText(text: string | Promise<string>): Promise<void>;
  copyRevealed(): Promise<void>;
  importFiles(): Promise<void>;
  exportList(list: T.PageRequest, csv: boolean): Promise<number | null>;
  exportExecution(id: T.ExecutionId): Promise<number | null>;
  exportAudit(filter: T.AuditFilter, csv: boolean): Promise<number | null>;
  saveOutput(id: T.ExecutionId): Promise<number | null>;
  /** Only where the data is on this machine. */
  local?: {
    setDemo(on: boolean): Promise<void>;
    listenOn(address: string): Promise<void>;
    /** Until an admin exists, it needs a passphrase. */
    backUp(passphrase: string | null): Promise<T.Backup | null>;
  };
  /** Only in the desktop's window, which has a tray, and neither tabs nor a Back button of its own. */
  desktop?: Desktop;
  /** Only in a browser, whose history must not hold what was typed. The session holds it, by key. */
  searches?: {
    kept(): Promise<Record<string, string>>;
    /** An empty text forgets the key. */
    keep(key: string, text: string): Promise<void>;
  };
};

/** The UI's only way out of the page. */
export type Backend = {
  call: Call;
  /** Returns the function that stops listening. */
  on<Name extends keyof Events>(name: Name, handle: (payload: Events[Name]) => void): () => void;
  host: Host;
};
