import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type * as T from "./generated/types";

let tickets = 0;

/** For a query that may be slow: aborting `signal` stops its work in the database. */
function cancellable<Answer>(command: string, args: object, signal?: AbortSignal): Promise<Answer> {
  const ticket = ++tickets;
  signal?.addEventListener("abort", () => invoke("cancel_query", { ticket }));
  return invoke<Answer>(command, { ...args, ticket });
}

export const api = {
  appState: () => invoke<T.AppState>("app_state"),
  setPreferences: (preferences: T.Preferences) => invoke<void>("set_preferences", { preferences }),
  setDemo: (on: boolean) => invoke<void>("set_demo", { on }),
  startsAtLogin: () => invoke<boolean>("starts_at_login"),
  startAtLogin: (on: boolean) => invoke<void>("start_at_login", { on }),
  takeDestination: () => invoke<T.Destination | null>("take_destination"),
  followLink: (link: string) => invoke<T.Destination>("follow_link", { link }),
  requestLink: (id: T.ExecutionId) => invoke<string>("request_link", { id }),
  listenOn: (address: string) => invoke<void>("listen_on", { address }),

  listExecutions: (request: T.PageRequest, signal?: AbortSignal) =>
    cancellable<T.Page>("list_executions", { request }, signal),
  summaries: (ids: T.ExecutionId[]) => invoke<T.Summary[]>("summaries", { ids }),
  counts: (query: string, as_of: number | null, signal?: AbortSignal) =>
    cancellable<T.Counts>("counts", { query, as_of }, signal),
  editQuery: (query: string, field: T.Field, values: string[]) =>
    invoke<string>("edit_query", { query, field, values }),

  completeQuery: (text: string) => invoke<T.Completion[]>("complete_query", { text }),
  exportList: (list: T.PageRequest, csv: boolean) => invoke<number | null>("export_list", { list, csv }),
  savedViews: () => invoke<T.SavedView[]>("saved_views"),
  saveView: (view: T.SavedView, was: string | null) => invoke<void>("save_view", { view, was }),
  removeView: (name: string) => invoke<void>("remove_view", { name }),

  overview: (query: string, signal?: AbortSignal) => cancellable<T.Overview>("overview", { query }, signal),
  compare: (ids: [T.ExecutionId, T.ExecutionId]) => invoke<T.Comparison>("compare", { ids }),
  compareSteps: (ids: [T.ExecutionId, T.ExecutionId], steps: [string | null, string | null]) =>
    invoke<T.Differences>("compare_steps", { ids, steps }),
  lastGoodRun: (id: T.ExecutionId) => invoke<T.ExecutionId>("last_good_run", { id }),

  exportExecution: (id: T.ExecutionId) => invoke<number | null>("export_execution", { id }),
  execution: (id: T.ExecutionId) => invoke<T.ExecutionView>("execution", { id }),
  traceRows: (id: T.ExecutionId, folding: T.Folding, offset: number, limit: number) =>
    invoke<T.TracePage>("trace_rows", { id, folding, offset, limit }),
  traceFind: (id: T.ExecutionId, search: T.TraceSearch) => invoke<T.TraceHit | null>("trace_find", { id, search }),
  step: (id: T.ExecutionId, step_id: string) => invoke<T.StepView>("step", { id, step_id }),
  rawJson: (id: T.ExecutionId, step_id: string | null) => invoke<string>("raw_json", { id, step_id }),
  saveOutput: (id: T.ExecutionId) => invoke<number | null>("save_output", { id }),
  requestForm: (id: T.ExecutionId, call: number | null) => invoke<T.Form | null>("request_form", { id, call }),
  lineage: (id: T.ExecutionId) => invoke<T.Lineage>("lineage", { id }),

  conversingAgents: () => invoke<string[]>("conversing_agents"),
  conversations: (agent: string | null, paging: T.Paging) =>
    invoke<T.Paged<T.ConversationRow>>("conversations", { agent, paging }),
  conversation: (key: T.ConversationKey) => invoke<T.ConversationView>("conversation", { key }),
  conversationExecutions: (key: T.ConversationKey, paging: T.Paging) =>
    invoke<T.Paged<T.Summary>>("conversation_executions", { key, paging }),
  transcript: (key: T.ConversationKey, paging: T.Paging) => invoke<T.Paged<T.Turn>>("transcript", { key, paging }),

  sourceKinds: () => invoke<T.SourceKind[]>("source_kinds"),
  sources: () => invoke<T.Sources>("sources"),
  saveSource: (draft: T.SourceDraft) => invoke<void>("save_source", { draft }),
  testSource: (draft: T.SourceDraft) => invoke<T.TestResult>("test_source", { draft }),
  previewSource: (draft: T.SourceDraft, run: string) => invoke<T.PreviewPart[]>("preview_source", { draft, run }),
  pauseSource: (name: string, paused: boolean) => invoke<void>("pause_source", { name, paused }),
  removeSource: (name: string, delete_data: boolean) => invoke<void>("remove_source", { name, delete_data }),
  syncSource: (name: string) => invoke<void>("sync_source", { name }),
  loadOlder: (name: string) => invoke<void>("load_older", { name }),

  signIn: (name: string, passphrase: string) => invoke<void>("sign_in", { name, passphrase }),
  lock: () => invoke<void>("lock"),
  touch: () => invoke<void>("touch"),
  setUp: (name: string, passphrase: string) => invoke<string>("set_up", { name, passphrase }),
  recover: (code: string, name: string, passphrase: string) => invoke<string>("recover", { code, name, passphrase }),
  newRecoveryCode: () => invoke<string>("new_recovery_code"),
  confirmRecoveryCode: () => invoke<void>("confirm_recovery_code"),
  addUser: (name: string, role: T.Role, passphrase: string) => invoke<void>("add_user", { name, role, passphrase }),
  setRole: (name: string, role: T.Role) => invoke<void>("set_role", { name, role }),
  removeUser: (name: string) => invoke<void>("remove_user", { name }),
  resetPassphrase: (name: string, passphrase: string) => invoke<void>("reset_passphrase", { name, passphrase }),
  changePassphrase: (present: string, passphrase: string) => invoke<void>("change_passphrase", { present, passphrase }),

  reveal: (value_id: string, reason: string) => invoke<T.Revealed>("reveal", { value_id, reason }),
  hideRevealed: () => invoke<void>("hide_revealed"),
  copyRevealed: () => invoke<void>("copy_revealed"),
  findByValue: (value: string, reason: string) => invoke<T.Found>("find_by_value", { value, reason }),
  erase: (target: T.EraseTarget, reason: string) => invoke<T.Removal>("erase", { target, reason }),
  detectors: () => invoke<T.DetectorInfo[]>("detectors"),
  backUp: () => invoke<T.Backup | null>("back_up"),
  config: () => invoke<T.Config>("config"),
  applyConfig: (config: T.Config) => invoke<void>("apply_config", { config }),
  tryRules: (masking: T.Masking, text: string, source: string | null) =>
    invoke<string>("try_rules", { masking, text, source }),
  maskStored: () => invoke<T.Removal>("mask_stored"),

  denyAllCalls: (on: boolean) => invoke<void>("deny_all_calls", { on }),
  gateServers: () => invoke<T.ServerTools[]>("gate_servers"),
  ruleWarnings: (rules: T.GateRule[]) => invoke<(string | null)[]>("rule_warnings", { rules }),
  allowReadOnly: (server: string, tools: string[]) => invoke<void>("allow_read_only", { server, tools }),
  alwaysAllow: (seen: T.Seen) => invoke<T.RequestRow>("always_allow", { seen }),
  mcpSnippet: (client: T.McpClient, server: T.GatedServer | null) =>
    invoke<T.Snippet>("mcp_snippet", { client, server }),

  audit: (filter: T.AuditFilter, before: number | null, limit: number) =>
    invoke<T.AuditPage>("audit", { filter, before, limit }),
  verifyAudit: () => invoke<T.Verification>("verify_audit"),
  exportAudit: (filter: T.AuditFilter, csv: boolean) => invoke<number | null>("export_audit", { filter, csv }),

  inbox: () => invoke<T.RequestRow[]>("inbox"),
  inboxHistory: (before: T.ExecutionId | null, limit: number) =>
    invoke<T.RequestRow[]>("inbox_history", { before, limit }),
  requestsOf: (id: T.ExecutionId) => invoke<T.RequestRow[]>("requests_of", { id }),
  request: (id: T.ExecutionId) => invoke<T.RequestView>("request", { id }),
  review: (id: T.ExecutionId, draft: T.Draft) => invoke<T.Review>("review", { id, draft }),
  decide: (seen: T.Seen, draft: T.Draft, confirmed: boolean) =>
    invoke<T.RequestRow>("decide", { seen, draft, confirmed }),
  refuseAll: (seen: T.Seen[], reason: string) => invoke<number>("refuse_all", { seen, reason }),
  resolveUnknown: (id: T.ExecutionId, resolution: T.Resolution) =>
    invoke<T.RequestRow>("resolve_unknown", { id, resolution }),
  dismiss: (id: T.ExecutionId) => invoke<void>("dismiss", { id }),
  cancelRun: (id: T.ExecutionId) => invoke<void>("cancel_run", { id }),
  track: (source: string, ids: string[]) => invoke<T.ExecutionId[]>("track", { source, ids }),

  agents: (source: string) => invoke<T.AgentChoice[]>("agents", { source }),
  startRun: (draft: T.StartDraft) => invoke<T.StartRow>("start_run", { draft }),
  starts: () => invoke<T.StartRow[]>("starts"),
  start: (id: number) => invoke<T.StartView>("start", { id }),
  giveUpStart: (id: number) => invoke<void>("give_up_start", { id }),
  nextStart: (id: T.ExecutionId) => invoke<T.NextStart | null>("next_start", { id }),

  importFiles: () => invoke<void>("import_files"),
  copyText: (text: string) => invoke<void>("copy_text", { text }),
  openLink: (url: string) => invoke<void>("open_link", { url }),
};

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
