// Generated from the table of commands by `make generate`.

/**
 * Something that a kind of source can do.
 */
export type Ability = "list" | "trace" | "answer" | "approve" | "edit" | "cancel" | "run" | "target" | "live_only" | "continue" | "attachments" | "chat_user" | "environment" | "preview";

/**
 * Who is at the window.
 */
export type Access = {
/**
 * Empty until the first admin is set up.
 */
accounts: Array<Account>,
/**
 * With the role that its keys bear out.
 */
signed_in: Account | null,
/**
 * Nobody has confirmed that the present recovery code was written down. An admin should make a new one.
 */
recovery_unconfirmed: boolean,
/**
 * Someone who has left, or whose role is now lower, set their passphrases. They should be changed.
 */
exposed_accounts: Array<string>,
/**
 * In the demo: the passphrase of its ready accounts.
 */
demo_passphrase: string | null, };

export type Account = { name: string, role: Role, created_at: Timestamp, };

export type AccountPolicy = {
/**
 * The window locks after this long without a key or a click.
 */
lock_after_seconds: number, };

export type Action = "set_up" | "sign_in" | "lock" | "reveal" | "copy" | "approve" | "reject" | "answer" | "decline" | "decide" | "send" | "resolve" | "dismiss" | "problem_resolve" | "problem_ignore" | "problem_reopen" | "cancel_run" | "start_run" | "resume_run" | "run_outcome" | "find" | "erase" | "note_add" | "note_edit" | "note_remove" | "source_add" | "source_edit" | "source_test" | "source_pause" | "source_resume" | "source_remove" | "delete_source_data" | "webhook_add" | "webhook_test" | "webhook_remove" | "prune" | "import" | "export" | "backup" | "restore" | "user_add" | "user_role" | "user_remove" | "user_passphrase" | "recover" | "recovery_code" | "replace_keys" | "token_add" | "token_revoke" | "config_apply" | "mask_stored" | "deny_all" | "resume_calls";

export type AgentChoice = { id: string, name: string, description: string | null, };

export type AgentData = { agent: string | null, source: string, runs: number, kinds: Array<KindUse>,
/**
 * Known values in clear first, then masked ones, then text: the more it varies, the earlier.
 */
fields: Array<FieldUse>, };

/**
 * Why nothing can be stored just now, or soon, or why alerts do not arrive.
 */
export type Alarm = { title: string, advice: string,
/**
 * Everything is still being stored.
 */
is_warning: boolean, };

export type AlertKind = "request" | "deadline" | "problem" | "source_down" | "view_match";

/**
 * A step that both runs took, or only one.
 */
export type AlignedRow = { depth: number, kind: StepKind, name: string, steps: [ComparedStep | null, ComparedStep | null], differs: Array<Aspect>, };

export type AnnotationRow = { path: string, treatment: Treatment,
/**
 * Whether the input holds a value there.
 */
recorded: boolean,
/**
 * Set when it annotates a step's input and not the run's.
 */
step_id: string | null, };

export type AppState = { version: string, demo: boolean, data_dir: string, preferences: Preferences,
/**
 * The zone in which every time is shown and every date is read.
 */
zone: string, system_zone: string, has_executions: boolean,
/**
 * Records that search does not cover yet.
 */
unindexed: number, listener: ListenerState, secrets: SecretPlace, access: Access,
/**
 * The gate's switch is on.
 */
denies_all_calls: boolean,
/**
 * Without its log.
 */
database_bytes: number, alarm: Alarm | null, };

export type Appearance = { speaker: Speaker,
/**
 * Of the tool or the step.
 */
name: string | null, execution_id: ExecutionId | null, step_id: string | null, };

/**
 * What the rules ask of whoever approves a request.
 */
export type ApprovalRule = { people: number,
/**
 * Such as "two admins".
 */
needs: string,
/**
 * In the words of the audit log.
 */
rules: Array<string>,
/**
 * A rule for one source holds only because the sender's token fixes none.
 */
is_from_any_source: boolean,
/**
 * Why the caller's approval would not count.
 */
objection: string | null,
/**
 * The first approval is the caller's.
 */
is_first: boolean,
/**
 * Says so if too few people could approve.
 */
shortage: string | null, };

/**
 * What the latest senders sent, and what was turned away.
 */
export type Arrivals = { senders: Array<Sender>, refusals: Array<RefusedRequests>, };

/**
 * What two runs or two steps can differ in.
 */
export type Aspect = "status" | "error" | "model" | "input" | "output" | "conclusion";

export type Attachment = { name: string, media_type: string | null, bytes: number | null,
/**
 * It was downloaded just before the run.
 */
deferred: boolean, };

/**
 * One line of the audit log, as it is stored. Its text is plain and holds no protected value.
 */
export type AuditEntry = {
/**
 * Counts from 1, without gaps.
 */
seq: number, at: Timestamp, actor: string, action: Action, outcome: Outcome,
/**
 * The person's own words, masked.
 */
reason: string | null, execution_id: ExecutionId | null, value_id: string | null,
/**
 * What it was about, in Watchdesk's words.
 */
detail: string | null, hash: string, };

export type AuditFilter = { actor: string | null, action: Action | null,
/**
 * Watchdesk's id, or the source's.
 */
execution: string | null,
/**
 * As in a query: `7d`, a date or a timestamp. Both ends are included.
 */
since: string | null, until: string | null, };

export type AuditPage = {
/**
 * Newest first.
 */
entries: Array<AuditEntry>,
/**
 * Pass it as `before` for the next page.
 */
next: number | null,
/**
 * Everyone who is in the log.
 */
actors: Array<string>, };

export type Author = "person" | "agent" | "operator" | "platform";

export type Backup = { bytes: number, };

/**
 * The period of the same length that ends where another starts.
 */
export type Before = { query: string, start: Timestamp, end: Timestamp, totals: Totals, duration: Percentiles | null, };

export type Breakdown = {
/**
 * Such as `revision` or `meta.plan`.
 */
field: string,
/**
 * Those with the most runs first, and the one without a value last.
 */
groups: Array<Group>,
/**
 * With those that are not listed.
 */
all_groups: number,
/**
 * The names of the scores, the most frequent first.
 */
scores: Array<string>,
/**
 * Those of the latest arrivals, to choose from.
 */
metadata_keys: Array<string>, };

export type Bucket = { start: Timestamp,
/**
 * The next bucket's start.
 */
end: Timestamp, counts: Array<StatusCount>,
/**
 * A part of those that completed.
 */
degraded: number, };

export type CallView = { tool: string, description: string | null, risk: Risk | null, verbs: Array<Verb>,
/**
 * Whole: nothing is left out.
 */
arguments: JsonNode,
/**
 * The start for an edit: indented JSON in plain text, with labels for masks and escapes for invisible characters.
 * A label that is left as it is stands for its original value.
 */
json: string,
/**
 * What edited arguments must fit.
 */
schema: JsonNode | null, };

/**
 * One difference that an edit makes.
 */
export type Change = {
/**
 * Which call, from 0.
 */
call: number, path: string, before: JsonNode | null, after: JsonNode | null, };

/**
 * A warning or an error of a run further down in the tree.
 */
export type ChildWarning = { run: RunLink, diagnostic: Diagnostic, };

export type ChildWarnings = {
/**
 * Those of the nearest runs first.
 */
entries: Array<ChildWarning>,
/**
 * There are too many runs or warnings to give all.
 */
cut: boolean, };

export type Choice = {
/**
 * Plain text, as it is written in a query.
 */
value: string,
/**
 * Matches under the query's other fields.
 */
count: number, selected: boolean, };

/**
 * Who may read a protected value. `secret` is the stricter.
 */
export type Class = "sensitive" | "secret";

/**
 * Why a value that a detector or a rule knows is stored in clear.
 */
export type ClearReason = "detector_off" | "allowed" | "stored_earlier";

export type Column = "user" | "tags" | "source" | "type" | "model" | "visibility" | "time" | "steps" | "duration" | "tokens" | "cost";

export type ComparedStep = { id: string, status: Status, duration_ms: number | null, tokens: number | null, };

export type Comparison = { runs: [Summary, Summary], differences: Differences, tools: Array<ToolCalls>, rows: Array<AlignedRow>,
/**
 * The first row at which their courses part or, if they never do, at which any content differs.
 */
divergence: number | null,
/**
 * Set if a run has more steps than this, and so is compared only that far.
 */
cut_at: number | null, };

export type Completion = { label: string,
/**
 * The whole text, with its last term completed.
 */
text: string,
/**
 * A value must follow.
 */
is_field: boolean, };

export type Config = { accounts: AccountPolicy, gate: GatePolicy, masking: Masking, retention: Retention, prices: Array<Price>, };

export type Control = { "type": "text", long: boolean, } | { "type": "password" } | { "type": "number", integer: boolean, password: boolean, } | { "type": "boolean" } | { "type": "one", options: Array<FormValue>, } | { "type": "several", options: Array<FormValue>, most: number | null, } | { "type": "object", fields: Array<FormField>, } | { "type": "list", item: FormField, most: number | null, };

/**
 * Names a conversation. Pass it back unchanged.
 */
export type ConversationKey = { source: string,
/**
 * Plain text, as `conversation:` takes it: a protected id is its fingerprint.
 */
id: string, };

export type ConversationRow = { key: ConversationKey,
/**
 * Of all agents.
 */
executions: number, first: Summary,
/**
 * In a list for one agent, that agent's latest.
 */
latest: Summary, };

export type ConversationView = { row: ConversationRow, tokens: number | null, tokens_partial: boolean, cost: number | null, cost_estimated: boolean, cost_partial: boolean,
/**
 * The query that lists its executions.
 */
query: string, };

/**
 * The counts around a list.
 */
export type Counts = {
/**
 * Matches up to `as_of`.
 */
total: number,
/**
 * Matches that arrived after `as_of`.
 */
newer: number,
/**
 * Status, source, agent, type and visibility.
 */
facets: Array<Facet>,
/**
 * The query's `since:` and `until:` values as typed.
 */
since: string | null, until: string | null,
/**
 * Consecutive buckets, oldest first.
 */
histogram: Array<Bucket>,
/**
 * The query searches for something that is always masked, so it cannot match.
 */
searches_protected: boolean, };

/**
 * How much of what a query matches was read, from the newest execution back.
 */
export type Coverage = { read: number, matching: number,
/**
 * Of those read: the ones that could be read only in part.
 */
damaged: number, };

/**
 * Where a page ended. Pass it back unchanged.
 */
export type Cursor = {
/**
 * The last row's sort value, as text so that it keeps its digits.
 */
value: string | null, id: ExecutionId, };

/**
 * A decision as it was, or would be, sent.
 */
export type DecisionView = { verbs: Array<Verb>,
/**
 * For each call: the reason of a rejection, or the text of a response.
 */
texts: Array<string | null>, changes: Array<Change>, answer: JsonNode | null, };

export type Declaration = { treatment: Treatment, by: DeclaredBy, };

export type DeclaredBy = "rule" | "source";

/**
 * One tool's part in a degraded run: its loop, its failed calls, or a loop of failed calls.
 */
export type Degradation = { tool: string,
/**
 * The first of the calls.
 */
step_id: string,
/**
 * Those that no later call made good.
 */
failed_calls: number, error: string | null,
/**
 * The calls of its longest loop, or zero.
 */
loop_calls: number, };

/**
 * Where a link or a notification leads.
 */
export type Destination = { "type": "executions", execution: ExecutionId | null, } | { "type": "inbox", request: ExecutionId | null, settled: boolean, } | { "type": "problems", problem: ExecutionId | null, } | { "type": "sources" } | { "type": "view", view: SavedView, };

/**
 * Why a step that names a parent stands at the top.
 */
export type Detached = "orphan" | "cycle";

export type DetectorInfo = { name: string, description: string, class: Class, };

export type Diagnostic = { level: Level, code: string | null, message: string, step_id: string | null, };

/**
 * Pairs hold the run that is open first, and the one that it is compared with second.
 */
export type Difference = { aspect: Aspect,
/**
 * A JSON Pointer into it.
 */
path: string, values: [JsonNode | null, JsonNode | null],
/**
 * It was masked at its source without a fingerprint, so the two may be the same.
 */
uncertain: boolean, };

export type Differences = { listed: Array<Difference>,
/**
 * Left out for their number.
 */
more: number, };

/**
 * A run's user, or one of its tags, metadata values or scores.
 */
export type Dimension = { field: Field,
/**
 * The metadata's key, or the score's name.
 */
key: string | null, value: string, comment: string | null,
/**
 * Lists the runs that share it, or that scored no higher.
 */
query: string | null, };

/**
 * A key of the metadata, or a score's name. Plain text.
 */
export type DimensionKey = { field: Field, key: string, };

/**
 * A decision as typed. JSON comes as text, so that numbers keep their digits. All text is plain: the label of one of
 * the request's masks stands for the value behind it.
 */
export type Draft = { "type": "verdicts", verdicts: Array<VerdictDraft>, } | { "type": "text", text: string, } | { "type": "json", json: string, } | { "type": "accept" } | { "type": "decline" } | { "type": "cancel" } | { "type": "skip" } | { "type": "agree", approval: string, };

/**
 * What applying some settings to the stored executions would mask in addition.
 */
export type DryRun = {
/**
 * How the settings differ from the saved ones.
 */
changes: string, coverage: Coverage, values: number,
/**
 * Every rule in its order, then the detectors that found something.
 */
by_rule: Array<MaskCount>,
/**
 * Largest first.
 */
by_field: Array<MaskCount>,
/**
 * Newest first.
 */
by_run: Array<MaskedRun>, };

export type EraseTarget = { "type": "executions", ids: Array<ExecutionId>, } | { "type": "found", fingerprint: string, executions: number, };

export type ErrorCode = "bad_query" | "invalid" | "too_large" | "not_found" | "refused" | "busy" | "source" | "internal";

/**
 * Watchdesk's id of an execution. It derives from the execution's key, so it is the same on every machine.
 */
export type ExecutionId = string;

export type ExecutionView = { summary: Summary, source_status: string | null, revision: string | null, activity: string | null, target: string | null, environment: string | null, trigger: string | null, automation: string | null, run_type: string | null, headless: boolean | null, parent: RunLink | null, root: RunLink | null,
/**
 * It is in a tree with other runs.
 */
has_lineage: boolean, waits_for: Array<RunLink>, conversation: ConversationKey | null, delivery_status: string | null, updated_at: Timestamp | null, provider: string | null,
/**
 * The model asked for. The one used is the summary's.
 */
requested_model: string | null,
/**
 * The query that lists its conversation.
 */
conversation_query: string | null, dimensions: Array<Dimension>, notes: Array<NoteView>,
/**
 * Empty unless it is degraded.
 */
degraded_by: Array<Degradation>,
/**
 * The whole reason why it failed.
 */
error: string | null,
/**
 * Its exception, if `error` is a stack trace.
 */
exception: string | null, failed_step: FailedStep | null, diagnostics: Array<Diagnostic>, child_warnings: ChildWarnings,
/**
 * Markdown.
 */
conclusion: string | null, input: Payload | null, output: Payload | null,
/**
 * What its output can be saved as, such as `process-flow manifest`.
 */
savable_as: string | null, messages: Payload | null, waiting_on: JsonNode | null, memory_used: JsonNode | null, memory_published: JsonNode | null,
/**
 * Required tools first, then the others that were called.
 */
tools: Array<ToolUse>, annotations: Array<AnnotationRow>, treatments: Treatments, observed: Observed,
/**
 * Usually an object with `instance`, `node` and `memory_role`.
 */
process: JsonNode | null, files: JsonNode | null, inbound: JsonNode | null, details: JsonNode | null,
/**
 * It has not ended, and its source can cancel it.
 */
can_cancel: boolean,
/**
 * The `watchdesk://` link to it.
 */
link: string,
/**
 * Its page in its platform's own console.
 */
platform_url: string | null, };

export type Facet = { field: Field, choices: Array<Choice>, };

/**
 * The step at which a failed run went wrong.
 */
export type FailedStep = { id: string, name: string, };

/**
 * How every command fails.
 */
export type Failure = { code: ErrorCode, message: string, query: QueryError | null, };

/**
 * A source that Watchdesk fetches from.
 */
export type FetchedSource = { config: SourceConfig,
/**
 * What this source can do. Its kind's list is only the most that one can.
 */
abilities: Array<Ability>,
/**
 * What it was checked against.
 */
verified: string, has_token: boolean, health: Health, problem: SourceProblem | null, failing_since: Timestamp | null,
/**
 * The cache is this old.
 */
last_sync_at: Timestamp | null, next_attempt_at: Timestamp | null,
/**
 * Set during a pass that has runs to fetch.
 */
progress: SyncProgress | null,
/**
 * Finished runs from before this have not been loaded. Null once there are no older ones.
 */
loaded_since: Timestamp | null, executions: number,
/**
 * False once the server has shown that it cannot list its runs, so that only tracked ones are here.
 */
lists: boolean, };

export type Field = "status" | "source" | "agent" | "type" | "trigger" | "model" | "tool" | "tool_error" | "risk" | "visibility" | "conversation" | "user" | "tag" | "label" | "meta" | "score" | "environment" | "revision" | "target" | "automation" | "run_type" | "error" | "failed_with" | "problem" | "is" | "has" | "saw" | "fingerprint" | "duration" | "work_time" | "wait_time" | "tokens" | "cost" | "since" | "until";

/**
 * One kind of value in one field of one agent's runs.
 */
export type FieldUse = { agent: string | null, source: string,
/**
 * Null for the run's own fields.
 */
step: StepKind | null, tool: string | null,
/**
 * A rule's path: `*` stands for an index, and for a key that may itself be a value.
 */
field: string,
/**
 * What its masks show, or `text` for clear text in which nothing is known.
 */
kind: string,
/**
 * Null for `text`.
 */
class: Class | null, runs: number, masked: number, in_clear: number, reasons: Array<ClearReason>,
/**
 * Those whose models were sent one of these values, from this field or another.
 */
providers: Array<Recipient>, };

/**
 * A [`Choice`] of a filter that has too many values to count each.
 */
export type FilterChoice = { value: string, selected: boolean, };

export type Finding = {
/**
 * Such as `revision` or `meta.plan`.
 */
field: string, value: string,
/**
 * How many of the matches have it, and how many of the others.
 */
these: number, others: number,
/**
 * The same from 0 to 1.
 */
share: number, others_share: number,
/**
 * It began before the period, so the others include runs from before then.
 */
includes_earlier: boolean,
/**
 * It is on the same runs as the last finding without this, whose field this is.
 */
same_as: string | null,
/**
 * Lists the matches that have it.
 */
query: string, };

/**
 * The first of the two approvals that a rule asks for.
 */
export type FirstApproval = {
/**
 * By which the second person agrees to it.
 */
id: string, by: string, at: Timestamp,
/**
 * Who had approved something else before, which no longer counts.
 */
replaces: string | null, };

/**
 * Which steps get no row.
 */
export type Folding = {
/**
 * Whether steps are folded unless `toggled` lists them.
 */
folded: boolean, toggled: Array<string>,
/**
 * Whether a framework's wrappers are shown.
 */
wrappers: boolean,
/**
 * Wrappers that are shown all the same, since a link or a search led there.
 */
kept: Array<string>,
/**
 * The first steps of the loops that show each repeat.
 */
open_loops: Array<string>, };

/**
 * How to ask for an answer that fits a JSON Schema.
 */
export type Form = { "type": "drawn", root: FormField, } | { "type": "undrawable", reason: string, };

export type FormField = {
/**
 * Its key in the answer, in plain text. Empty at the top and for the items of a list.
 */
key: string,
/**
 * The schema's title, or else the key.
 */
title: string, description: string | null,
/**
 * The format and the limits, in words.
 */
expects: string | null, required: boolean, nullable: boolean, default: FormValue | null, control: Control, suggestions: Array<Suggestion>, };

export type FormValue = {
/**
 * What goes into the answer: JSON in plain text, so that numbers keep their digits, with labels for masks.
 */
json: string, label: string, };

export type Found = {
/**
 * 32 hex digits, by which all of this can be erased.
 */
fingerprint: string,
/**
 * How many executions erasing would remove.
 */
executions: number,
/**
 * Whether the query `fingerprint:` lists all that there is.
 */
is_listed: boolean, holders: Holders, };

/**
 * Something other than an execution.
 */
export type FoundRecord = { kind: RecordKind,
/**
 * Its id, its number, or a view's name.
 */
id: string, holding: Holding, is_erased: boolean, };

export type FoundRun = { summary: Summary, holding: Holding, };

/**
 * Something that a sender's runs lack.
 */
export type Gap = { kind: GapKind,
/**
 * It will stay until somebody changes something. The others may be as they should.
 */
needs_action: boolean, title: string,
/**
 * Plain text, in which backticks enclose code.
 */
advice: string, };

export type GapKind = "no_root_yet" | "no_root" | "no_model_calls" | "no_content" | "no_tokens" | "no_model_name" | "no_price";

/**
 * Each is stricter than the ones before it.
 */
export type GateAction = "allow" | "ask" | "deny";

export type GatePolicy = {
/**
 * Denies every call, whatever the rules say. Settings that leave it out leave the switch as it is.
 */
deny_all: boolean | null,
/**
 * Their order does not matter.
 */
rules: Array<GateRule>, };

/**
 * In `server` and `tool`, `*` stands for any characters. Letter case counts.
 */
export type GateRule = {
/**
 * The gate's `--name`. For `people` and `role`, also a source's name.
 */
server: string, tool: string, action: GateAction,
/**
 * Null takes the risk from the server's hints.
 */
risk: Risk | null,
/**
 * With `ask`: how many different people must approve, 1 or 2. Null is 1.
 */
people: number | null,
/**
 * With `ask`: the least role of each of them.
 */
role: Role | null, };

/**
 * An MCP server, as typed.
 */
export type GatedServer = { name: string,
/**
 * A URL, or a command quoted as for a shell.
 */
target: string, };

/**
 * The runs that have one value.
 */
export type Group = {
/**
 * Null for those that have none.
 */
value: string | null, p50_ms: number | null, p95_ms: number | null,
/**
 * Of the breakdown's first score.
 */
mean_score: number | null,
/**
 * The mean of each.
 */
scores: { [key in string]: number },
/**
 * Lists them.
 */
query: string, runs: number,
/**
 * Completed, failed or cancelled.
 */
finished: number, failed: number, degraded: number, tokens: number | null,
/**
 * The tokens of some runs or calls are unknown.
 */
tokens_partial: boolean, cost: number | null,
/**
 * Some of the cost comes from the price table.
 */
cost_estimated: boolean,
/**
 * The cost of some runs or calls is unknown.
 */
cost_partial: boolean,
/**
 * Runs whose cost is unknown.
 */
unpriced: number, calls?: number, failed_calls?: number,
/**
 * From 0 to 1.
 */
error_rate?: number, call_p50_ms?: number, call_p95_ms?: number,
/**
 * Set if one run called it so often that neighbouring durations were kept as one.
 */
call_times_approximate?: boolean, };

/**
 * How to connect one framework. Backticks in `note` enclose code.
 */
export type Guide = { name: string, label: string, parts: Array<GuidePart>, note: string | null, };

/**
 * Lines to copy, in plain text.
 */
export type GuidePart = { kind: GuidePartKind,
/**
 * Where they go.
 */
title: string, text: string, };

export type GuidePartKind = "install" | "environment" | "python" | "javascript" | "settings";

export type Health = "new" | "ok" | "failing" | "paused";

export type Holders = {
/**
 * Newest first.
 */
runs: Array<FoundRun>, records: Array<FoundRecord>,
/**
 * Damaged executions, which may hold it in what cannot be read. Erasing leaves them.
 */
unread: Array<Summary>, };

/**
 * Why something is listed. The later ones say more, and win.
 */
export type Holding = "similar" | "same_run" | "chosen" | "masked" | "in_clear";

/**
 * An import or a push so far.
 */
export type ImportReport = {
/**
 * The file being read.
 */
file: string | null, bytes_read: number,
/**
 * Null for a stream.
 */
bytes_total: number | null, executions: number, steps: number, log_records: number,
/**
 * The log records in files that belong to no run, such as an application's ordinary ones.
 */
log_records_left_out: number,
/**
 * Left out because an admin erased them.
 */
erased: number, rejected: number,
/**
 * The spans or log records among what was rejected, which an OTLP sender is told.
 */
rejected_spans: number,
/**
 * The first thousand.
 */
rejections: Array<Rejection>, done: boolean, };

/**
 * What is known of the message that set off a run.
 */
export type Inbound = { sender: string | null,
/**
 * A group, or the person in a direct message.
 */
venue: string | null,
/**
 * The sender proved that they own the identity that they were matched to.
 */
sender_verified: boolean | null,
/**
 * The messaging provider vouched for the message's origin.
 */
provider_vouched: boolean | null, reactions: Array<string>, attachments: Array<Attachment>,
/**
 * The provider's time, which is no part of the latency.
 */
sent_at: Timestamp | null, received_at: Timestamp | null,
/**
 * From receipt to reply.
 */
latency_ms: number | null, };

export type InventoryView = { coverage: Coverage,
/**
 * Those with known values in clear first, then by their number of runs.
 */
agents: Array<AgentData>, };

/**
 * A JSON value as a tree, so that numbers keep their digits and objects their order in JavaScript.
 */
export type JsonNode = {
/**
 * Its key or its index. Null at the top.
 */
key: string | null, value: JsonValue,
/**
 * Set only where an annotation names exactly this path.
 */
treatment: Treatment | null, };

export type JsonValue = { "type": "literal", text: string, } | { "type": "text", text: string, } | { "type": "list", items: Array<JsonNode>, more: number, } | { "type": "object", items: Array<JsonNode>, more: number, } | { "type": "absent" };

export type KindUse = { kind: string, runs: number, masked: number, in_clear: number, reasons: Array<ClearReason>,
/**
 * Those whose models were sent one of these values, from this field or another.
 */
providers: Array<Recipient>, };

/**
 * The last request that reached the listener.
 */
export type LastRequest = { at: Timestamp,
/**
 * Such as `POST /v1/traces`.
 */
route: string, accepted: boolean,
/**
 * What was taken, or why not.
 */
message: string, };

export type Level = "info" | "warning" | "error";

export type Lineage = {
/**
 * Each parent directly before its descendants.
 */
rows: Array<LineageRow>, totals: LineageTotals,
/**
 * The source has dropped runs from the tree.
 */
pruned: boolean,
/**
 * The tree is too large, so the rows and the totals cover only the runs nearest to the one asked for.
 */
cut: boolean, };

export type LineageRow = { run: Member, depth: number,
/**
 * No sibling follows it.
 */
last: boolean, detached: Detached | null, };

export type LineageTotals = { runs: number, agents: number,
/**
 * Runs that are not in the cache. They add nothing to the tokens, the cost and the time.
 */
missing: number, failed: number, tokens: number | null, tokens_partial: boolean, cost: number | null, cost_estimated: boolean, cost_partial: boolean,
/**
 * From the first start to the last end. Null while a run has no end.
 */
elapsed_ms: number | null, };

export type ListenerState = {
/**
 * Where it listens, such as `127.0.0.1:4318`. Null while it does not.
 */
address: string | null,
/**
 * What senders must call in its place, under TLS or behind a proxy.
 */
url: string | null,
/**
 * Where it listens besides.
 */
other_addresses: Array<string>,
/**
 * Why it goes without the usual port for gRPC.
 */
warning: string | null,
/**
 * Why it does not listen.
 */
problem: string | null,
/**
 * A free address to offer instead.
 */
alternative: string | null,
/**
 * Senders must present a token, because they do not call a loopback address.
 */
needs_token: boolean, last_request: LastRequest | null, };

export type LoopRow = { calls: number,
/**
 * The row then stands for all of them, and has the time and the usage of the whole loop.
 */
folded: boolean, };

/**
 * What would be masked by one rule or detector, or in one field.
 */
export type MaskCount = { name: string, values: number, runs: number, };

export type MaskedRun = { id: ExecutionId, agent: string | null, values: number, };

export type Masking = { disabled_detectors: Array<string>,
/**
 * False hits. A value given in clear is stored as `fingerprint:HEX`, followed by a harmless hint.
 */
allow: Array<string>, rules: Array<Rule>, visibility: Array<VisibilityRule>, };

export type Match = "matched" | "missing" | "unknown_word";

export type McpClient = "claude_desktop" | "cursor" | "vs_code";

/**
 * A run in a tree of runs.
 */
export type Member = {
/**
 * Null for a run that others name and that is not in the cache.
 */
id: ExecutionId | null, external_id: string,
/**
 * The source's id of the run that it is drawn under.
 */
parent_id: string | null, agent: string | null, run_type: string | null, subject: string | null, status: Status | null,
/**
 * Only what the run says of itself.
 */
headless: boolean | null, started_at: Timestamp | null, ended_at: Timestamp | null, duration_ms: number | null, tokens: number | null, tokens_partial: boolean, cost: number | null, cost_estimated: boolean, cost_partial: boolean, };

export type MessagePart = { "type": "text", text: string, } | { "type": "reasoning", text: string, } | { "type": "tool_call", id: string | null, name: string, arguments: JsonNode | null, } | { "type": "tool_result", id: string | null, name: string | null, result: JsonNode, } | { "type": "other", value: JsonNode, };

export type MessageView = {
/**
 * `system`, `user`, `assistant`, `tool`, or the source's own word.
 */
role: string, name: string | null,
/**
 * Written by the platform. It must not look like a person's words.
 */
from_platform: boolean,
/**
 * Who wrote it, where the source says so. The role may suggest someone else.
 */
author: Author | null, at: Timestamp | null, parts: Array<MessagePart>, };

/**
 * It is shown once.
 */
export type NewToken = { name: string, source: string, token: string, };

/**
 * What a window on a server needs for its tray and notifications.
 */
export type News = { waiting: number,
/**
 * The number of the latest notice.
 */
last: number, notices: Array<Notice>, };

/**
 * What an execution offers to start next.
 */
export type NextStart = {
/**
 * With the execution's input, and in no conversation.
 */
again: StartDraft,
/**
 * The input holds masked values, so it is left out of `again`.
 */
input_is_masked: boolean,
/**
 * Null where it cannot be continued.
 */
conversation: string | null, };

/**
 * What a person typed. In an edit, a mask is written as its label.
 */
export type NoteDraft = { text: string,
/**
 * A comma separates labels, as it does in a query.
 */
labels: Array<string>, };

export type NoteView = { id: string, step_id: string | null,
/**
 * Null if the run no longer has that step.
 */
step_name: string | null, text: string, labels: Array<string>, author: string, created_at: Timestamp, edited_at: Timestamp | null,
/**
 * Who edited it last, if not its author.
 */
edited_by: string | null,
/**
 * It came with a document, so nothing here vouches for its author.
 */
imported: boolean, };

export type Notice = { title: string, body: string,
/**
 * A deadline is near.
 */
urgent: boolean, leads_to: Destination, };

/**
 * What a run's models were sent, by the evidence of their recorded input.
 */
export type Observed = { model_calls: number,
/**
 * Nothing is known of what these were sent.
 */
calls_without_input: number,
/**
 * Leaks first.
 */
values: Array<SeenValue>,
/**
 * How many there are, of which a long run lists only some.
 */
all_values: number,
/**
 * The admins' declarations for the run's source.
 */
rules: Array<VisibilityRule>, };

export type Outcome = "ok" | "refused" | "failed";

export type Overview = { query: string, totals: Totals,
/**
 * The runs in which a value leaked to a model, and the query that lists them.
 */
leaks: number, leaks_query: string, histogram: Array<Bucket>, duration: Percentiles | null,
/**
 * Without the time spent waiting for people.
 */
work_time: Percentiles | null,
/**
 * Of the runs that waited at all.
 */
wait_time: Percentiles | null,
/**
 * Null if the query has no start.
 */
before: Before | null, };

export type Page = { rows: Array<Summary>, next: Cursor | null, as_of: number, };

export type PageRequest = { query: string, sort: Sort,
/**
 * Rows whose value is unknown come last in either direction.
 */
ascending: boolean,
/**
 * The first page's `as_of`. It holds back executions that arrived since, so that rows do not move.
 */
as_of: number | null, after: Cursor | null, limit: number, };

export type Paged<Row> = {
/**
 * Newest first.
 */
rows: Array<Row>, next: Cursor | null, };

/**
 * Which part of a list to read, from its newest row on.
 */
export type Paging = { after: Cursor | null, limit: number, };

export type Payload = { tree: JsonNode,
/**
 * The same payload as a conversation, where it is one.
 */
messages: Array<MessageView> | null, };

/**
 * In milliseconds, by nearest rank.
 */
export type Percentiles = { runs: number, p50: number, p95: number, };

export type Preferences = {
/**
 * An IANA name. Null follows the system.
 */
zone: string | null, theme: Theme,
/**
 * Closing the window leaves the engine running, where there is a tray to come back from.
 */
close_to_tray: boolean,
/**
 * The list's columns. Null shows the usual ones.
 */
columns: Array<Column> | null,
/**
 * More columns, each named as in a query: `meta.plan`, `score.helpful`.
 */
keyed_columns: Array<string>,
/**
 * Where each divider was left, in percent.
 */
panes: { [key in string]: number },
/**
 * The kinds of gap in what senders send that the list no longer points out.
 */
dismissed_gaps: Array<string>, };

/**
 * One answer.
 */
export type PreviewPart = { title: string, call: string | null, problem: SourceProblem | null, rows: Array<PreviewRow>,
/**
 * What the answer holds and the mapping does not take.
 */
unread: Array<UnreadValue>, };

/**
 * One line of the mapping.
 */
export type PreviewRow = { line: number, field: string, pointer: string, state: Match,
/**
 * The start of its first value, as it would be stored.
 */
value: string | null, note: string | null, };

/**
 * One of the user's rows, for a million tokens.
 */
export type Price = {
/**
 * A model's name in any letter case, or the start of names followed by `*`.
 */
model: string, input: number, output: number,
/**
 * Null prices cached tokens like other input.
 */
cached: number | null,
/**
 * Null prices the tokens that are written to the cache like other input.
 */
cache_write: number | null, };

export type PriceTableInfo = { source: string,
/**
 * The day on which its prices were current, as `2026-03-13`.
 */
date: string, models: number,
/**
 * It came with Watchdesk, and not from a file.
 */
shipped: boolean, };

export type Problem = {
/**
 * Whose edit it is about, from 0.
 */
call: number | null,
/**
 * A JSON Pointer into the answer or the arguments; for a missing field, the field's own.
 */
path: string, message: string, };

/**
 * Its latest run.
 */
export type ProblemExample = { execution: ExecutionId, step: string | null, };

export type ProblemKind = "failure" | "tool_error" | "loop";

export type ProblemList = {
/**
 * The open ones first, and of those the one with the most runs. What follows from a problem stands right after it.
 */
problems: Array<ProblemRow>,
/**
 * These two count the problems that follow from no other, listed or not.
 */
open: number, total: number, };

/**
 * The runs that went wrong for one cause, as far as they match a query. Its text is plain, but for the example's step.
 */
export type ProblemRow = { id: ExecutionId, kind: ProblemKind, title: string, state: ProblemState, runs: number,
/**
 * Runs that name no user add none.
 */
users: number, first_seen: Timestamp, last_seen: Timestamp,
/**
 * Whatever the query.
 */
first_seen_ever: Timestamp,
/**
 * A part of `runs`. The others are degraded.
 */
failed: number, tool: string | null,
/**
 * The error without what differs from run to run. Empty if there is none.
 */
error: string,
/**
 * The commonest first.
 */
agents: Array<string>,
/**
 * Set if it followed from other problems in all its runs: the commonest of those.
 */
caused_by: ExecutionId | null, wasted_cost: number | null, wasted_cost_estimated: boolean, wasted_cost_partial: boolean,
/**
 * Its runs in equal parts of the period.
 */
trend: Array<number>, example: ProblemExample | null, verdict: ProblemVerdict | null,
/**
 * Lists its runs.
 */
query: string, link: string, };

export type ProblemState = "new" | "ongoing" | "resolved" | "ignored" | "back_again";

/**
 * A person's last word on a problem, in plain text.
 */
export type ProblemVerdict = {
/**
 * Resolved or ignored.
 */
state: ProblemState, at: Timestamp,
/**
 * It covers the runs that began until then, whenever they arrive.
 */
through: Timestamp, author: string, note: string, };

export type ProblemView = { problem: ProblemRow,
/**
 * What it follows from, and what follows from it, counted in its own runs.
 */
cause: ProblemRow | null, effects: Array<ProblemRow>, };

export type QueryError = {
/**
 * A whole sentence, with the position (counted from 1) and any suggestion.
 */
message: string,
/**
 * The fault's range, in characters counted from 0.
 */
start: number, end: number,
/**
 * What to put in that range instead.
 */
suggestion: string | null, };

export type Quote = { text: string, place: Appearance, };

/**
 * A name under which executions were pushed or imported.
 */
export type ReceivedSource = { name: string, executions: number, last_seen_at: Timestamp, };

export type RecentRequest = { row: RequestRow,
/**
 * What was decided for this tool's call, if anything was.
 */
verb: Verb | null,
/**
 * The start of the call's arguments, and of the reason for rejecting it.
 */
arguments: string | null, reason: string | null, };

/**
 * The latest requests for one of a request's tools that are no longer open, newest first.
 */
export type RecentRequests = { tool: string, requests: Array<RecentRequest>, };

export type Recipient = {
/**
 * Null for model calls that name none.
 */
provider: string | null, runs: number, };

/**
 * Why the record may lack the place that a value came from. The weightiest comes first.
 */
export type RecordGap = "no_run" | "not_arrived" | "gate" | "partial" | "too_long" | "no_content" | "attachment" | "masked";

export type RecordKind = "request" | "saved_view" | "start" | "problem_note" | "log_record" | "rule" | "audit_entry";

/**
 * The requests that the listener refused for one cause.
 */
export type RefusedRequests = { route: string, message: string, count: number, last_at: Timestamp, };

/**
 * A record that was left out, while the rest was kept.
 */
export type Rejection = { file: string | null, line: number | null, cause: string, };

/**
 * An agent's first run of a revision that followed another.
 */
export type Release = { at: Timestamp,
/**
 * Empty for runs that name none.
 */
agent: string, revision: string, };

/**
 * The end of work that takes text out of the files.
 */
export type Removal = { executions: number,
/**
 * Why the files may still hold remnants. The engine tries again by itself.
 */
unfinished: string | null, };

/**
 * What came before a request, in its run and in the conversation's earlier turns.
 */
export type RequestContext = {
/**
 * The person's last messages, oldest first.
 */
asked: Array<Quote>, last_words: Quote | null,
/**
 * The latest, oldest first.
 */
results: Array<ResultView>,
/**
 * Where each value of the calls' arguments first appeared.
 */
values: Array<TracedValue>,
/**
 * How many more values there are.
 */
untraced: number,
/**
 * What the record lacks. With a gap, no value is said to appear nowhere.
 */
gap: RecordGap | null, has_system_prompt: boolean, };

export type RequestKind = "question" | "approval";

export type RequestRow = { id: ExecutionId, kind: RequestKind, state: RequestState, source: string, execution_id: ExecutionId | null,
/**
 * Whether a decision can be sent from here.
 */
answerable: boolean, expires_at: Timestamp | null,
/**
 * `expires_at` is counted from first sight, so less time may be left.
 */
at_most: boolean, agent: string | null,
/**
 * The tools' names, or the start of the question.
 */
title: string, risk: Risk | null, asked_at: Timestamp,
/**
 * It is an approval whose calls can all be rejected, or a question that can be declined.
 */
refusable: boolean,
/**
 * Of what is shown. A decision carries it.
 */
digest: string,
/**
 * The last decision, also if it was not sent and the request is open again.
 */
decided_by: string | null, decided_at: Timestamp | null, verbs: Array<Verb>,
/**
 * While it is open, this waits for a second person. Once it is decided, that person is `decided_by`.
 */
first_approval: FirstApproval | null, settled_at: Timestamp | null,
/**
 * Why it is in this state, in a sentence or two of plain text.
 */
note: string | null,
/**
 * Whose sealed values its masks are: a value's id starts with this.
 */
values_of: ExecutionId, };

export type RequestState = "open" | "decided" | "sending" | "outcome_unknown" | "delivered" | "expired" | "withdrawn" | "settled_elsewhere" | "dismissed";

export type RequestView = { row: RequestRow,
/**
 * Its source does not say when it was asked, so the row's time is when it was first seen.
 */
undated: boolean,
/**
 * The name of the server, if an MCP gate asks.
 */
gate: string | null, message: string | null,
/**
 * Whatever else the agent showed.
 */
value: JsonNode | null, calls: Array<CallView>,
/**
 * For a question.
 */
verbs: Array<Verb>,
/**
 * With a schema, the answer is JSON that must fit it. Without one, it is free text or any JSON.
 */
schema: JsonNode | null, url: string | null, warning: string | null,
/**
 * Why it cannot be answered from here.
 */
elsewhere: string | null, elsewhere_url: string | null,
/**
 * Each is a label and a text.
 */
facts: Array<[string, string]>, masked_values: number,
/**
 * The last one. While the request is open and has a first approval, it is what that approved.
 */
decision: DecisionView | null,
/**
 * The first approval can be agreed to. After a restart, protected values that were typed for it are gone.
 */
can_agree: boolean,
/**
 * The request that took its place when its content changed.
 */
replaced_by: ExecutionId | null, execution: Summary | null,
/**
 * The run's last steps up to the request, and its first ones after the decision.
 */
steps_before: Array<TraceRow>, steps_after: Array<TraceRow>, };

/**
 * What a person can do about an unknown outcome.
 */
export type Resolution = "check_again" | "delivered" | "reopen";

export type ResultView = {
/**
 * Of a long one, the start as text.
 */
result: JsonNode, is_error: boolean, place: Appearance, };

/**
 * What the engine removes by itself. Zero is no limit.
 */
export type Retention = { max_age_days: number, max_size_mb: number, };

/**
 * The only message to the web view that holds a protected value.
 */
export type Revealed = {
/**
 * Plain text, not marked.
 */
value: string,
/**
 * Until it must hide again.
 */
seconds: number, };

/**
 * The step before sending.
 */
export type Review = {
/**
 * It can be sent only if there are none.
 */
problems: Array<Problem>, decision: DecisionView,
/**
 * It lets a high-risk call run, so sending needs `confirmed`.
 */
needs_confirmation: boolean, };

export type Risk = "low" | "medium" | "high";

/**
 * Each role may do all that the ones before it may.
 */
export type Role = "operator" | "investigator" | "admin";

/**
 * Masks by exactly one of `key`, `path`, `pattern` and `value`.
 */
export type Rule = {
/**
 * The kind that its masks show: lower-case letters, digits and `_`.
 */
name: string | null,
/**
 * An object's key at any depth, ignoring letter case and separators. `*` stands for any letters.
 */
key: string | null,
/**
 * Relative to an execution or a step, such as `/input/customer/name`.
 */
path: string | null,
/**
 * A regular expression. If it has a group, only the first group that took part is masked.
 */
pattern: string | null,
/**
 * One text, as whole words. Given in clear, it is stored as `fingerprint:HEX LENGTH`.
 */
value: string | null,
/**
 * Null is `sensitive`.
 */
class: Class | null,
/**
 * Null applies to all sources.
 */
source: string | null, };

/**
 * Another execution, by the source's id.
 */
export type RunLink = { external_id: string,
/**
 * Null when that execution is not in the cache.
 */
id: ExecutionId | null, agent: string | null, status: Status | null, };

/**
 * A list to come back to. Both texts are plain.
 */
export type SavedView = { name: string, query: string, sort: Sort, ascending: boolean,
/**
 * A desktop notification and the webhooks tell of new matches.
 */
notify: boolean,
/**
 * Who saved it on a server. There, only they or an admin may change it.
 */
owner?: string, };

/**
 * An argument that is never printed.
 */
export type Secret = string;

/**
 * Where tokens are kept.
 */
export type SecretPlace = "keychain" | "file";

/**
 * A request as it was on screen.
 */
export type Seen = { id: ExecutionId, digest: string, };

/**
 * A masked value that stands in the input of a model call.
 */
export type SeenValue = {
/**
 * Its mask.
 */
value: string, kind: string, calls: number,
/**
 * The first of those calls.
 */
step_id: string, step_name: string, provider: string | null, model: string | null, declared: Declaration | null,
/**
 * It was declared pseudonymized or forbidden.
 */
leak: boolean, };

/**
 * A source of traces.
 */
export type Sender = {
/**
 * The run that it is judged by.
 */
run: Summary, gaps: Array<Gap>, };

/**
 * A server that a gate has stood in front of.
 */
export type ServerTools = { name: string,
/**
 * How many names it has listed, or was called by.
 */
tools: number,
/**
 * The tools that it calls read-only and that no rule speaks of.
 */
read_only: Array<string>, };

/**
 * One setting that a kind of source declares.
 */
export type Setting = { key: string, label: string, help: string, placeholder: string, required: boolean, };

/**
 * An entry for an MCP client's configuration, in plain text.
 */
export type Snippet = {
/**
 * Where the client keeps it.
 */
file: string, json: string, warnings: Array<string>, };

export type Sort = "time" | "duration" | "tokens" | "cost";

/**
 * How to reach a source. It never holds a token.
 */
export type SourceConfig = { name: string, kind: string, url: string,
/**
 * The environment variable that holds the token.
 */
token_env: string | null, settings: { [key in string]: string }, };

/**
 * A source as typed into the form.
 */
export type SourceDraft = { config: SourceConfig,
/**
 * Null keeps the saved token or variable, unless the address now has another origin. Empty removes a saved
 * token, and takes the variable as it is given.
 */
token: string | null,
/**
 * Changes the source of this name and does not add one. A source's name and kind are fixed.
 */
existing: boolean, };

/**
 * Why a source could not be read.
 */
export type SourceErrorKind = "dns" | "proxy" | "certificate" | "connection" | "timeout" | "unauthorized" | "forbidden" | "rate_limited" | "server" | "protocol" | "settings" | "storage";

export type SourceKind = { kind: string, label: string, description: string, example_url: string,
/**
 * What the connector was checked against.
 */
verified: string, abilities: Array<Ability>, settings: Array<Setting>, };

export type SourceProblem = { trouble: SourceErrorKind,
/**
 * The cause, and what to do about it.
 */
message: string, };

export type Sources = { fetched: Array<FetchedSource>, received: Array<ReceivedSource>, };

/**
 * Whose words a value stands in.
 */
export type Speaker = "person" | "system" | "tool" | "model" | "call" | "input" | "step" | "schema";

/**
 * What sets a query's matches apart from the other runs of their agents.
 */
export type StandsOut = {
/**
 * Both are zero if the query names only agents and times, which leaves nothing to compare with.
 */
runs: number, others: number,
/**
 * There are so many that the findings are estimated from a random sample.
 */
sampled: boolean,
/**
 * Strongest first.
 */
findings: Array<Finding>, };

/**
 * A run as a person asks for it. Blank fields count as left out.
 */
export type StartDraft = { source: string,
/**
 * Its name or its id.
 */
agent: string, message: string,
/**
 * A JSON object, as text so that its numbers keep their digits.
 */
parameters: string,
/**
 * The source's id of a conversation to continue.
 */
conversation: string,
/**
 * A JSON list of objects in the platform's own shape, as text.
 */
attachments: string,
/**
 * A JSON object in the platform's own shape, as text.
 */
chat_user: string, environment: string,
/**
 * Null is the draft, where the source has targets.
 */
target: Target | null, };

/**
 * What a start has shown so far.
 */
export type StartOutput = {
/**
 * The message, or else the parameters.
 */
asked: string | null, text: string,
/**
 * The structured result of a completed run, as indented JSON.
 */
result: string | null,
/**
 * The text went on past the limit of what is shown live.
 */
is_cut: boolean,
/**
 * The text was last read before the run had ended or parked.
 */
is_partial: boolean,
/**
 * In the order in which they were called.
 */
tools: Array<string>, error: string | null, };

export type StartRow = { id: number, state: StartState, source: string, agent: string, target: Target | null, started_by: string, started_at: Timestamp, execution_id: ExecutionId | null,
/**
 * Why it was not started, or why its outcome is unknown.
 */
note: string | null, };

/**
 * What became of asking a source for a run.
 */
export type StartState = "starting" | "held" | "still_running" | "awaiting_approval" | "awaiting_answer" | "completed" | "failed" | "cancelled" | "already_running" | "not_started" | "unknown";

export type StartView = { row: StartRow, output: StartOutput, conversation_id: string | null,
/**
 * The first request that its run waits on.
 */
request_id: ExecutionId | null, };

export type Status = "queued" | "running" | "interop_pending" | "awaiting_approval" | "waiting" | "completed" | "failed" | "cancelled" | "incomplete" | "unknown";

export type StatusCount = { status: Status, count: number, };

export type StepKind = "agent" | "model" | "tool" | "phase" | "transfer" | "delegation" | "human" | "retrieval" | "guardrail" | "other";

/**
 * What a model call used, or those in a loop together.
 */
export type StepUsage = { input_tokens: number | null, output_tokens: number | null, tokens_partial: boolean, cost: number | null, cost_estimated: boolean, cost_partial: boolean, };

export type StepView = { id: string, kind: StepKind, name: string, status: Status, started_at: Timestamp | null, ended_at: Timestamp | null, duration_ms: number | null, provider: string | null, requested_model: string | null, model: string | null, input_tokens: number | null, output_tokens: number | null, cached_tokens: number | null, cache_write_tokens: number | null, reasoning_tokens: number | null, cost: number | null,
/**
 * The cost comes from the prices, since the source gave none.
 */
cost_estimated: boolean, risk: Risk | null, child: RunLink | null, error: string | null, warning: string | null, input: Payload | null, output: Payload | null, attributes: JsonNode | null, };

/**
 * A value from the same run. It only fills the form.
 */
export type Suggestion = { value: FormValue,
/**
 * The step's name, or null for the run and the question themselves.
 */
step: string | null,
/**
 * A JSON Pointer into that step or run, such as `/output/order/id`.
 */
path: string, };

/**
 * What the list shows of an execution. Unknown values are null, never zero.
 */
export type Summary = { id: ExecutionId, external_id: string, source: string, agent: string | null, agent_type: string | null, subject: string | null, status: Status, started_at: Timestamp | null, ended_at: Timestamp | null,
/**
 * A run without a start time sorts by this, and so does one from the future.
 */
first_seen_at: Timestamp,
/**
 * Its start was still to come when it arrived: its sender's clock is ahead.
 */
from_future: boolean,
/**
 * Some of what was stored of it cannot be read.
 */
damaged: boolean, duration_ms: number | null, conversation_id: string | null, visibility: Visibility | null, model: string | null, step_count: number, model_calls: number, tool_calls: number, input_tokens: number | null, output_tokens: number | null, cached_tokens: number | null, cache_write_tokens: number | null, reasoning_tokens: number | null,
/**
 * Some of its tokens are unknown, so these are a lower bound.
 */
tokens_partial: boolean, cost: number | null,
/**
 * Some or all of the cost comes from the price table.
 */
cost_estimated: boolean,
/**
 * Some calls have no cost, so this one is a lower bound.
 */
cost_partial: boolean,
/**
 * The reason why it failed, on one line.
 */
error: string | null, warning_count: number,
/**
 * Error diagnostics, and failed steps that have no failed step inside them.
 */
error_count: number,
/**
 * The values that were declared pseudonymized or forbidden, and stand in a model call's input all the same.
 */
leak_count: number,
/**
 * The end user that it ran for.
 */
user_id: string | null, revision: string | null, environment: string | null, tags: Array<string>,
/**
 * The start of what it was asked, if it has no subject to say so.
 */
input_preview: string | null,
/**
 * The start of its answer.
 */
output_preview: string | null, note_count: number,
/**
 * Those of its notes.
 */
labels: Array<string>,
/**
 * With those that have no step, and stand only in a model call's messages.
 */
failed_tool_calls: number, loops: number,
/**
 * It completed with a loop, or with a failed tool call that no later call of that tool made good.
 */
degraded: boolean, };

export type SyncProgress = { fetched: number,
/**
 * Listed so far and in need of fetching.
 */
found: number, };

/**
 * Which version of an agent runs. Both have real effects.
 */
export type Target = "draft" | "live";

export type TestResult = { "outcome": "ok", message: string, } | { "outcome": "failed", problem: SourceProblem, };

export type Theme = "system" | "light" | "dark";

/**
 * A moment, in microseconds since 1970. Written as RFC 3339 in UTC.
 */
export type Timestamp = string;

/**
 * A sender's token, without the token itself.
 */
export type TokenRow = { name: string,
/**
 * What it sends is filed under this. Null for the default token, whose senders name their own.
 */
source: string | null,
/**
 * Null for the default token, until it is replaced.
 */
created_at: Timestamp | null,
/**
 * Another process may see it up to a minute behind.
 */
last_used_at: Timestamp | null, };

export type ToolCalls = { name: string, calls: [number, number], failed: [number, number], };

export type ToolUse = { name: string, required: boolean, calls: number, failed: number, };

/**
 * What some runs add up to.
 */
export type Totals = { runs: number,
/**
 * Completed, failed or cancelled.
 */
finished: number, failed: number, degraded: number, tokens: number | null,
/**
 * The tokens of some runs or calls are unknown.
 */
tokens_partial: boolean, cost: number | null,
/**
 * Some of the cost comes from the price table.
 */
cost_estimated: boolean,
/**
 * The cost of some runs or calls is unknown.
 */
cost_partial: boolean,
/**
 * Runs whose cost is unknown.
 */
unpriced: number, };

export type TraceHit = { step_id: string,
/**
 * The folding with the step's ancestors opened.
 */
folding: Folding,
/**
 * Its row under that folding.
 */
row: number,
/**
 * Which hit this is, from 1, and of how many.
 */
ordinal: number, hits: number, };

/**
 * A slice of the rows that are visible under a folding.
 */
export type TracePage = { total: number, offset: number, rows: Array<TraceRow>,
/**
 * How many of the run's steps are wrappers.
 */
wrappers: number,
/**
 * The waterfall's width.
 */
span_ms: number, };

export type TraceRow = { id: string,
/**
 * The step that it is drawn under.
 */
parent_id: string | null, depth: number, kind: StepKind, name: string, status: Status, risk: Risk | null, error: string | null,
/**
 * From the start of the waterfall.
 */
offset_ms: number | null, duration_ms: number | null,
/**
 * A tool's arguments, or the model that was called.
 */
detail: string | null, usage: StepUsage | null,
/**
 * Set on the first call of a loop.
 */
repeats: LoopRow | null,
/**
 * Set for a tool call that failed: whether a later one made that good.
 */
made_good: boolean | null, is_wrapper: boolean, notes: number, descendants: number, folded: boolean,
/**
 * A step inside it failed.
 */
failed_inside: boolean, detached: Detached | null,
/**
 * The run that it started.
 */
child: RunLink | null, };

export type TraceSearch = { target: TraceTarget,
/**
 * The search starts after this step and wraps around. Null starts at the top.
 */
from: string | null, backwards: boolean, folding: Folding, };

export type TraceTarget = { "type": "error" } | { "type": "text", text: string, } | { "type": "step", id: string, };

export type TracedValue = {
/**
 * Which call, from 0.
 */
call: number,
/**
 * A JSON Pointer into its arguments.
 */
path: string,
/**
 * Its start.
 */
value: string, finding: ValueFinding, first: Appearance | null, };

/**
 * What the agent could receive at one path of its input.
 */
export type Treatment = "raw" | "pseudonymized" | "forbidden";

/**
 * How many annotations there are of each treatment.
 */
export type Treatments = { raw: number, pseudonymized: number, forbidden: number, };

/**
 * One execution's part of a transcript.
 */
export type Turn = { execution: Summary,
/**
 * Oldest first, without those that it only repeats.
 */
messages: Array<MessageView>,
/**
 * How many of its messages earlier turns hold.
 */
repeated: number, inbound: Inbound | null, delivery_status: string | null, };

export type UnreadValue = { pointer: string, kind: string, };

export type ValueFinding = "found" | "nowhere" | "unknown" | "masked" | "plain";

/**
 * Something that a person can do with a request.
 */
export type Verb = "approve" | "edit" | "reject" | "respond" | "answer" | "accept" | "decline" | "cancel" | "skip";

/**
 * A verdict as typed.
 */
export type VerdictDraft = { "type": "approve" } | { "type": "edit", json: string, } | { "type": "reject", reason: string, } | { "type": "respond", message: string, };

export type Verification = {
/**
 * How many entries were found sound.
 */
entries: number,
/**
 * The last sound entry's hash. Noted elsewhere, it later proves that the log up to there was not rewritten.
 */
head: string | null,
/**
 * Null if the chain is whole.
 */
fault: string | null, };

/**
 * The other people who have a request open.
 */
export type Viewers = { id: ExecutionId, names: Array<string>, };

/**
 * A run's treatments in one word.
 */
export type Visibility = "raw_access" | "restricted" | "mixed";

/**
 * Declares what a model may be sent of the values that exactly one of `kind`, `key` and `path` selects.
 */
export type VisibilityRule = {
/**
 * Null applies to all sources.
 */
source: string | null,
/**
 * What the values' masks show, such as `email`.
 */
kind: string | null,
/**
 * As in a masking rule.
 */
key: string | null,
/**
 * As in a masking rule.
 */
path: string | null, treatment: Treatment, };

/**
 * A webhook without its URL and its signing secret.
 */
export type Webhook = {
/**
 * By the last attempt.
 */
health: Health,
/**
 * Alerts that are yet to be delivered.
 */
queued: number, name: string, format: WebhookFormat, kinds: Array<AlertKind>,
/**
 * A PEM file of certificates to trust beside the system's.
 */
ca_file: string | null, last_delivered_at: Timestamp | null,
/**
 * Null once a later message has been delivered.
 */
last_failure: WebhookFailure | null,
/**
 * Attempts in a row that failed, without tests.
 */
failures: number, next_attempt_at: Timestamp | null,
/**
 * Alerts that were given up on, since the webhook was added.
 */
given_up: number, };

/**
 * What a webhook is sent. It never holds the URL or the signing secret.
 */
export type WebhookConfig = { name: string, format: WebhookFormat, kinds: Array<AlertKind>,
/**
 * A PEM file of certificates to trust beside the system's.
 */
ca_file: string | null, };

export type WebhookFailure = { at: Timestamp,
/**
 * In Watchdesk's words, with nothing of the URL or the answer's body.
 */
message: string, };

export type WebhookFormat = "slack" | "signed";

/**
 * What came of sending a test message.
 */
export type WebhookTest = { delivered: boolean,
/**
 * The HTTP status, if an answer came.
 */
status: number | null, message: string, };
