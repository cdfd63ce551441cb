import type * as T from "../generated/types";
import type { Call } from "./backend";

export const commands = (call: Call) => ({
  appState: () => call<T.AppState>("app_state", {}),
  setPreferences: (preferences: T.Preferences) => call<void>("set_preferences", { preferences }),
  followLink: (link: string) => call<T.Destination>("follow_link", { link }),
  requestLink: (id: T.ExecutionId) => call<string>("request_link", { id }),

  listExecutions: (request: T.PageRequest, signal?: AbortSignal) =>
    call<T.Page>("list_executions", { request }, signal),
  summaries: (ids: T.ExecutionId[]) => call<T.Summary[]>("summaries", { ids }),
  counts: (query: string, as_of: number | null, signal?: AbortSignal) =>
    call<T.Counts>("counts", { query, as_of }, signal),
  editQuery: (query: string, field: T.Field, values: string[]) => call<string>("edit_query", { query, field, values }),

  completeQuery: (text: string) => call<T.Completion[]>("complete_query", { text }),
  savedViews: () => call<T.SavedView[]>("saved_views", {}),
  saveView: (view: T.SavedView, was: string | null) => call<void>("save_view", { view, was }),
  removeView: (name: string) => call<void>("remove_view", { name }),

  overview: (query: string, signal?: AbortSignal) => call<T.Overview>("overview", { query }, signal),
  compare: (ids: [T.ExecutionId, T.ExecutionId]) => call<T.Comparison>("compare", { ids }),
  compareSteps: (ids: [T.ExecutionId, T.ExecutionId], steps: [string | null, string | null]) =>
    call<T.Differences>("compare_steps", { ids, steps }),
  lastGoodRun: (id: T.ExecutionId) => call<T.ExecutionId>("last_good_run", { id }),

  execution: (id: T.ExecutionId) => call<T.ExecutionView>("execution", { id }),
  traceRows: (id: T.ExecutionId, folding: T.Folding, offset: number, limit: number) =>
    call<T.TracePage>("trace_rows", { id, folding, offset, limit }),
  traceFind: (id: T.ExecutionId, search: T.TraceSearch) => call<T.TraceHit | null>("trace_find", { id, search }),
  step: (id: T.ExecutionId, step_id: string) => call<T.StepView>("step", { id, step_id }),
  rawJson: (id: T.ExecutionId, step_id: string | null) => call<string>("raw_json", { id, step_id }),
  requestForm: (id: T.ExecutionId, index: number | null) => call<T.Form | null>("request_form", { id, call: index }),
  lineage: (id: T.ExecutionId) => call<T.Lineage>("lineage", { id }),

  conversingAgents: () => call<string[]>("conversing_agents", {}),
  conversations: (agent: string | null, paging: T.Paging) =>
    call<T.Paged<T.ConversationRow>>("conversations", { agent, paging }),
  conversation: (key: T.ConversationKey) => call<T.ConversationView>("conversation", { key }),
  conversationExecutions: (key: T.ConversationKey, paging: T.Paging) =>
    call<T.Paged<T.Summary>>("conversation_executions", { key, paging }),
  transcript: (key: T.ConversationKey, paging: T.Paging) => call<T.Paged<T.Turn>>("transcript", { key, paging }),

  sourceKinds: () => call<T.SourceKind[]>("source_kinds", {}),
  sources: () => call<T.Sources>("sources", {}),
  saveSource: (draft: T.SourceDraft) => call<void>("save_source", { draft }),
  testSource: (draft: T.SourceDraft) => call<T.TestResult>("test_source", { draft }),
  previewSource: (draft: T.SourceDraft, run: string) => call<T.PreviewPart[]>("preview_source", { draft, run }),
  pauseSource: (name: string, paused: boolean) => call<void>("pause_source", { name, paused }),
  removeSource: (name: string, delete_data: boolean) => call<void>("remove_source", { name, delete_data }),
  syncSource: (name: string) => call<void>("sync_source", { name }),
  loadOlder: (name: string) => call<void>("load_older", { name }),

  signIn: (name: string, passphrase: string) => call<void>("sign_in", { name, passphrase }),
  lock: () => call<void>("lock", {}),
  touch: () => call<void>("touch", {}),
  setUp: (name: string, passphrase: string) => call<string>("set_up", { name, passphrase }),
  recover: (code: string, name: string, passphrase: string) => call<string>("recover", { code, name, passphrase }),
  newRecoveryCode: () => call<string>("new_recovery_code", {}),
  confirmRecoveryCode: () => call<void>("confirm_recovery_code", {}),
  addUser: (name: string, role: T.Role, passphrase: string) => call<void>("add_user", { name, role, passphrase }),
  setRole: (name: string, role: T.Role) => call<void>("set_role", { name, role }),
  removeUser: (name: string) => call<void>("remove_user", { name }),
  resetPassphrase: (name: string, passphrase: string) => call<void>("reset_passphrase", { name, passphrase }),
  changePassphrase: (present: string, passphrase: string) => call<void>("change_passphrase", { present, passphrase }),

  reveal: (value_id: string, reason: string) => call<T.Revealed>("reveal", { value_id, reason }),
  hideRevealed: () => call<void>("hide_revealed", {}),
  findByValue: (value: string, reason: string) => call<T.Found>("find_by_value", { value, reason }),
  erase: (target: T.EraseTarget, reason: string) => call<T.Removal>("erase", { target, reason }),
  detectors: () => call<T.DetectorInfo[]>("detectors", {}),
  config: () => call<T.Config>("config", {}),
  applyConfig: (config: T.Config) => call<void>("apply_config", { config }),
  tryRules: (masking: T.Masking, text: string, source: string | null) =>
    call<string>("try_rules", { masking, text, source }),
  maskStored: () => call<T.Removal>("mask_stored", {}),

  denyAllCalls: (on: boolean) => call<void>("deny_all_calls", { on }),
  gateServers: () => call<T.ServerTools[]>("gate_servers", {}),
  ruleWarnings: (rules: T.GateRule[]) => call<(string | null)[]>("rule_warnings", { rules }),
  allowReadOnly: (server: string, tools: string[]) => call<void>("allow_read_only", { server, tools }),
  alwaysAllow: (seen: T.Seen) => call<T.RequestRow>("always_allow", { seen }),
  mcpSnippet: (client: T.McpClient, server: T.GatedServer | null) => call<T.Snippet>("mcp_snippet", { client, server }),

  audit: (filter: T.AuditFilter, before: number | null, limit: number) =>
    call<T.AuditPage>("audit", { filter, before, limit }),
  verifyAudit: () => call<T.Verification>("verify_audit", {}),

  inbox: () => call<T.RequestRow[]>("inbox", {}),
  inboxHistory: (before: T.ExecutionId | null, limit: number) =>
    call<T.RequestRow[]>("inbox_history", { before, limit }),
  requestsOf: (id: T.ExecutionId) => call<T.RequestRow[]>("requests_of", { id }),
  request: (id: T.ExecutionId) => call<T.RequestView>("request", { id }),
  review: (id: T.ExecutionId, draft: T.Draft) => call<T.Review>("review", { id, draft }),
  decide: (seen: T.Seen, draft: T.Draft, confirmed: boolean) =>
    call<T.RequestRow>("decide", { seen, draft, confirmed }),
  refuseAll: (seen: T.Seen[], reason: string) => call<number>("refuse_all", { seen, reason }),
  resolveUnknown: (id: T.ExecutionId, resolution: T.Resolution) =>
    call<T.RequestRow>("resolve_unknown", { id, resolution }),
  dismiss: (id: T.ExecutionId) => call<void>("dismiss", { id }),
  cancelRun: (id: T.ExecutionId) => call<void>("cancel_run", { id }),
  track: (source: string, ids: string[]) => call<T.ExecutionId[]>("track", { source, ids }),

  agents: (source: string) => call<T.AgentChoice[]>("agents", { source }),
  startRun: (draft: T.StartDraft) => call<T.StartRow>("start_run", { draft }),
  starts: () => call<T.StartRow[]>("starts", {}),
  start: (id: number) => call<T.StartView>("start", { id }),
  giveUpStart: (id: number) => call<void>("give_up_start", { id }),
  nextStart: (id: T.ExecutionId) => call<T.NextStart | null>("next_start", { id }),
});
