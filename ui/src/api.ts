import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type * as T from "./generated/types";

export const api = {
  appState: () => invoke<T.AppState>("app_state"),
  setPreferences: (preferences: T.Preferences) => invoke<void>("set_preferences", { preferences }),
  setDemo: (on: boolean) => invoke<void>("set_demo", { on }),
  listenOn: (address: string) => invoke<void>("listen_on", { address }),

  listExecutions: (request: T.PageRequest) => invoke<T.Page>("list_executions", { request }),
  summaries: (ids: T.ExecutionId[]) => invoke<T.Summary[]>("summaries", { ids }),
  counts: (query: string, as_of: number | null) => invoke<T.Counts>("counts", { query, as_of }),
  editQuery: (query: string, field: T.Field, values: string[]) =>
    invoke<string>("edit_query", { query, field, values }),

  execution: (id: T.ExecutionId) => invoke<T.ExecutionView>("execution", { id }),
  traceRows: (id: T.ExecutionId, folding: T.Folding, offset: number, limit: number) =>
    invoke<T.TracePage>("trace_rows", { id, folding, offset, limit }),
  traceFind: (id: T.ExecutionId, search: T.TraceSearch) => invoke<T.TraceHit | null>("trace_find", { id, search }),
  step: (id: T.ExecutionId, step_id: string) => invoke<T.StepView>("step", { id, step_id }),
  rawJson: (id: T.ExecutionId, step_id: string | null) => invoke<string>("raw_json", { id, step_id }),
  requestForm: (id: T.ExecutionId) => invoke<T.Form | null>("request_form", { id }),

  sourceKinds: () => invoke<T.SourceKind[]>("source_kinds"),
  sources: () => invoke<T.Sources>("sources"),
  saveSource: (draft: T.SourceDraft) => invoke<void>("save_source", { draft }),
  testSource: (draft: T.SourceDraft) => invoke<T.TestResult>("test_source", { draft }),
  pauseSource: (name: string, paused: boolean) => invoke<void>("pause_source", { name, paused }),
  removeSource: (name: string, delete_data: boolean) => invoke<void>("remove_source", { name, delete_data }),
  syncSource: (name: string) => invoke<void>("sync_source", { name }),
  loadOlder: (name: string) => invoke<void>("load_older", { name }),

  importFiles: () => invoke<void>("import_files"),
  copyText: (text: string) => invoke<void>("copy_text", { text }),
  openLink: (url: string) => invoke<void>("open_link", { url }),
};

type Events = { changed: null; status: null; import: T.ImportReport; dragging: boolean };

/** Returns the function that stops listening. */
export function on<Name extends keyof Events>(name: Name, handle: (payload: Events[Name]) => void): () => void {
  const listening = listen<Events[Name]>(name, (event) => handle(event.payload));
  return () => void listening.then((stop) => stop());
}

/** Commands reject with a `Failure`, but the bridge itself rejects with text. */
export function asFailure(error: unknown): T.Failure {
  if (typeof error === "object" && error !== null && "code" in error && "message" in error) return error as T.Failure;
  return { code: "internal", message: error instanceof Error ? error.message : String(error), query: null };
}
