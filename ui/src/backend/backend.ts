import type * as T from "../generated/types";

/** Calls a command by name. Aborting `signal` stops a slow query's work in the database. */
export type Call = <Answer>(command: string, args: object, signal?: AbortSignal) => Promise<Answer>;

type Events = {
  changed: null;
  status: null;
  import: T.ImportReport;
  dragging: boolean;
  masking: number;
  inbox: null;
  starts: null;
  destination: null;
};

/** What only the program around the page can do. Whatever opens a file dialog gives null if that is cancelled. */
type Host = {
  setDemo(on: boolean): Promise<void>;
  listenOn(address: string): Promise<void>;
  startsAtLogin(): Promise<boolean>;
  startAtLogin(on: boolean): Promise<void>;
  takeDestination(): Promise<T.Destination | null>;
  openLink(url: string): Promise<void>;
  copyText(text: string): Promise<void>;
  copyRevealed(): Promise<void>;
  importFiles(): Promise<void>;
  exportList(list: T.PageRequest, csv: boolean): Promise<number | null>;
  exportExecution(id: T.ExecutionId): Promise<number | null>;
  exportAudit(filter: T.AuditFilter, csv: boolean): Promise<number | null>;
  saveOutput(id: T.ExecutionId): Promise<number | null>;
  /** Until an admin exists, it needs a passphrase. */
  backUp(passphrase: string | null): Promise<T.Backup | null>;
};

/** The UI's only way out of the page. */
export type Backend = {
  call: Call;
  /** Returns the function that stops listening. */
  on<Name extends keyof Events>(name: Name, handle: (payload: Events[Name]) => void): () => void;
  host: Host;
};
