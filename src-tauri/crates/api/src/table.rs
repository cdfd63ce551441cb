//! Every command: its least role, name, request, response and use case.
//!
//! The role is checked before the use case runs, and a refusal is audited under the action in brackets. The use case
//! checks again in its transaction, where it may ask for more: a `secret` value needs an admin, for one.
//!
//! On a team's server `Anyone` means any account, and a role after a slash takes its place. A command that can be slow
//! is also listed in `cost.rs`.

use secrecy::{ExposeSecret, SecretString};
use watchdesk_console::view::*;
use watchdesk_console::{Error, Problems, REVEAL_SECONDS, Scan};
use watchdesk_model::alert::WebhookConfig;
use watchdesk_model::audit::{AuditFilter, AuditPage, Verification};
use watchdesk_model::config::{Config, Masking};
use watchdesk_model::link::LinkError;
use watchdesk_model::policy::GateRule;
use watchdesk_model::prices::PriceTableInfo;
use watchdesk_model::problem::ProblemId;
use watchdesk_model::query::{self, Completion, Field};
use watchdesk_model::request::{RequestId, RequestRow};
use watchdesk_model::{
    ConversationKey, ConversationRow, ExecutionId, Page, PageRequest, Paged, Paging, Preferences, PreviewPart, Role,
    SavedView, SourceKind, StartRow, Summary,
};

use crate::declare::{Secret, commands, wait};

fn in_clear(secret: SecretString) -> String {
    secret.expose_secret().to_owned()
}

commands! {
    |console, session, caller, emit|

    // The session
    Anyone app_state() -> AppState = console.app.app_state(session);
    Anyone set_preferences(preferences: Preferences) -> () = console.app.set_preferences(session, preferences);
    Anyone sign_in(name: String, passphrase: Secret) -> () = console.access.sign_in(session, &name, &passphrase.0);
    Anyone lock() -> () = console.access.lock(session);
    Anyone touch() -> () = console.access.touch(session);
    Anyone keep_search(key: String, text: String) -> () = session.keep_search(key, text);
    Anyone kept_searches() -> Vec<(String, String)> = Ok(session.kept_searches());

    // Accounts. Setting up and recovering sign the admin in, and give the new recovery code. So does a
    // removal or a demotion that replaces it.
    Anyone set_up(name: String, passphrase: Secret) -> String
        = console.access.welcome(session, console.access.set_up(name.trim(), &passphrase.0)?).map(in_clear);
    Anyone recover(code: Secret, name: String, passphrase: Secret) -> String
        = console.access.welcome(session, console.access.recover(code.0, name.trim(), &passphrase.0)?).map(in_clear);
    Operator(UserPassphrase) change_passphrase(present: Secret, passphrase: Secret) -> ()
        = console.access.change_own_passphrase(session, &present.0, &passphrase.0);
    Admin(RecoveryCode) new_recovery_code() -> String = console.access.new_recovery_code(&caller).map(in_clear);
    Admin(RecoveryCode) confirm_recovery_code() -> () = console.access.confirm_recovery_code(&caller);
    Admin(UserAdd) add_user(name: String, role: Role, passphrase: Secret) -> ()
        = console.access.add_user(&caller, name.trim(), role, &passphrase.0);
    Admin(UserRole) set_role(name: String, role: Role) -> Option<String>
        = console.access.set_role(&caller, &name, role).map(|code| code.map(in_clear));
    Admin(UserRemove) remove_user(name: String) -> Option<String>
        = console.access.remove_user(&caller, &name).map(|code| code.map(in_clear));
    Admin(UserPassphrase) reset_passphrase(name: String, passphrase: Secret) -> ()
        = console.access.reset_passphrase(&caller, &name, &passphrase.0);

    // Lists
    Anyone list_executions(request: PageRequest) -> Page = console.browse.list(&caller, &request);
    Anyone summaries(ids: Vec<ExecutionId>) -> Vec<Summary> = console.browse.summaries(&ids);
    Anyone counts(query: String, as_of: Option<i64>) -> Counts = console.browse.counts(&caller, &query, as_of);
    Anyone overview(query: String) -> Overview = console.browse.overview(&caller, &query);
    Anyone breakdown(query: String, field: String, limit: Option<u32>) -> Breakdown
        = console.browse.breakdown(&caller, &query, &field, limit);
    Anyone stands_out(query: String) -> StandsOut = console.browse.stands_out(&caller, &query);
    Anyone releases(query: String) -> Vec<Release> = console.browse.releases(&caller, &query);
    Anyone edit_query(query: String, field: Field, values: Vec<String>) -> String
        = Ok(query::with_values(&query, field, &values));
    Anyone edit_keyed_query(query: String, field: Field, key: String, values: Vec<String>) -> String
        = Ok(query::with_keyed_values(&query, field, &key, &values));
    Anyone dimension_keys() -> Vec<DimensionKey> = console.browse.dimension_keys();
    Anyone filter_choices(query: String, field: Field, key: String) -> Vec<FilterChoice>
        = console.browse.filter_choices(&caller, &query, field, &key);
    Anyone dimensions_of(ids: Vec<ExecutionId>) -> Vec<Vec<Dimension>> = console.browse.dimensions_of(&ids);
    Anyone complete_query(text: String) -> Vec<Completion> = console.browse.complete(&text);
    Anyone saved_views() -> Vec<SavedView> = console.saved_views.saved_views();
    Anyone save_view(view: SavedView, was: Option<String>) -> ()
        = console.saved_views.save_view(&caller, view, was.as_deref());
    Anyone remove_view(name: String) -> () = console.saved_views.remove_view(&caller, &name);
    Anyone follow_link(link: String) -> Destination
        = console.browse.follow(&link.parse().map_err(|error: LinkError| Error::Invalid(error.to_string()))?);

    // Problems, among the runs that match a query
    Anyone problems(query: String) -> ProblemList = console.problems.list(&caller, &query, Problems::LISTED);
    Anyone problem(id: ProblemId, query: String) -> ProblemView = console.problems.problem(&caller, &id, &query);
    Anyone problem_report(id: ProblemId, query: String) -> String
        = console.problems.problem_report(&caller, &id, &query);
    Anyone execution_report(id: ExecutionId) -> String = console.problems.execution_report(&id);
    Operator(ProblemResolve) resolve_problem(id: ProblemId, note: String) -> ()
        = console.problems.resolve(&caller, &id, &note);
    Operator(ProblemIgnore) ignore_problem(id: ProblemId, note: String) -> ()
        = console.problems.ignore(&caller, &id, &note);
    Operator(ProblemReopen) reopen_problem(id: ProblemId) -> () = console.problems.reopen(&caller, &id);

    // One execution
    Anyone execution(id: ExecutionId) -> ExecutionView = console.browse.execution(&id);
    Anyone trace_rows(id: ExecutionId, folding: Folding, offset: u32, limit: u32) -> TracePage
        = console.browse.trace_rows(&id, &folding, offset, limit);
    Anyone trace_find(id: ExecutionId, search: TraceSearch) -> Option<TraceHit>
        = console.browse.trace_find(&id, search);
    Anyone step(id: ExecutionId, step_id: String) -> StepView = console.browse.step(&id, &step_id);
    Anyone raw_json(id: ExecutionId, step_id: Option<String>) -> String
        = console.browse.raw_json(&id, step_id.as_deref());
    Anyone lineage(id: ExecutionId) -> Lineage = console.browse.lineage(&id);
    Anyone last_good_run(id: ExecutionId) -> ExecutionId = console.browse.last_good_run(&caller, &id);
    Anyone compare(ids: [ExecutionId; 2]) -> Comparison = console.browse.compare(&ids);
    Anyone compare_steps(ids: [ExecutionId; 2], steps: [Option<String>; 2]) -> Differences
        = console.browse.compare_steps(&ids, &steps);

    // Notes. Only its author or an admin changes one.
    Operator(NoteAdd) add_note(id: ExecutionId, step_id: Option<String>, draft: NoteDraft) -> String
        = console.notes.add_note(&caller, &id, step_id.as_deref(), &draft);
    Operator(NoteEdit) edit_note(id: ExecutionId, note_id: String, draft: NoteDraft) -> ()
        = console.notes.edit_note(&caller, &id, &note_id, &draft);
    Operator(NoteRemove) remove_note(id: ExecutionId, note_id: String) -> ()
        = console.notes.remove_note(&caller, &id, &note_id);

    // Conversations
    Anyone conversing_agents() -> Vec<String> = console.browse.conversing_agents();
    Anyone conversations(agent: Option<String>, paging: Paging) -> Paged<ConversationRow>
        = console.browse.conversations(agent.as_deref(), &paging);
    Anyone conversations_matching(query: String, paging: Paging) -> Paged<ConversationRow>
        = console.browse.conversations_matching(&caller, &query, &paging);
    Anyone conversation(key: ConversationKey) -> ConversationView = console.browse.conversation(&key);
    Anyone conversation_executions(key: ConversationKey, paging: Paging) -> Paged<Summary>
        = console.browse.conversation_executions(&key, &paging);
    Anyone transcript(key: ConversationKey, paging: Paging) -> Paged<Turn> = console.browse.transcript(&key, &paging);

    // The inbox
    Anyone inbox() -> Vec<RequestRow> = console.inbox.inbox(false);
    Anyone waiting_count() -> u32 = console.inbox.waiting_count();
    Anyone news(after: Option<u64>) -> News = console.news(&caller, after);
    Anyone inbox_history(before: Option<RequestId>, limit: u32) -> Vec<RequestRow>
        = console.inbox.inbox_history(before, limit);
    Anyone requests_of(id: ExecutionId) -> Vec<RequestRow> = console.inbox.requests_of(&id);
    Anyone request(id: RequestId) -> RequestView = console.inbox.request(&id);
    Anyone request_context(id: RequestId) -> RequestContext = console.inbox.request_context(&id);
    Anyone recent_requests(id: RequestId) -> Vec<RecentRequests> = console.inbox.recent_requests(&id);
    Anyone approval_rule(id: RequestId) -> Option<ApprovalRule> = console.inbox.approval_rule(&caller, &id);
    Anyone view_request(tab: String, id: Option<RequestId>) -> () = console.inbox.view_request(&caller, &tab, id);
    Anyone request_viewers() -> Vec<Viewers> = Ok(console.inbox.request_viewers(&caller));
    Anyone request_form(id: RequestId, call: Option<usize>) -> Option<Form> = console.inbox.request_form(&id, call);
    Anyone request_link(id: RequestId) -> String = console.browse.request_link(&id).map(|link| link.to_string());
    Anyone review(id: RequestId, draft: Draft) -> Review = console.inbox.review(&id, &draft);
    Operator(Decide) decide(seen: Seen, draft: Draft, confirmed: bool) -> RequestRow
        = wait(console.inbox.decide(caller, seen, draft, confirmed));
    Operator(Reject) refuse_all(seen: Vec<Seen>, reason: String) -> u32
        = wait(console.inbox.refuse_all(caller, seen, reason));
    Operator(Resolve) resolve_unknown(id: RequestId, resolution: Resolution) -> RequestRow
        = wait(console.inbox.resolve_unknown(caller, &id, resolution));
    Operator(Dismiss) dismiss(id: RequestId) -> () = console.inbox.dismiss(&caller, &id);
    Operator(CancelRun) cancel_run(id: ExecutionId) -> () = wait(console.inbox.cancel_run(caller, &id));
    Operator(DenyAll) deny_all_calls(on: bool) -> () = console.inbox.deny_all_calls(&caller, on);

    // Starting runs
    Anyone agents(source: String) -> Vec<AgentChoice> = wait(console.starts.agents(&source));
    Anyone starts() -> Vec<StartRow> = console.starts.starts();
    Anyone start(id: i64) -> StartView = console.starts.start(id);
    Anyone next_start(id: ExecutionId) -> Option<NextStart> = console.starts.next_start(&id);
    Operator(StartRun) start_run(draft: StartDraft) -> StartRow = wait(console.starts.start_run(caller, draft));
    Operator(CancelRun) give_up_start(id: i64) -> () = console.starts.give_up_start(&caller, id);

    // Sources
    Anyone source_kinds() -> Vec<SourceKind> = Ok(console.sources.source_kinds());
    Anyone sources() -> Sources = console.sources.sources();
    Anyone / Admin(SourceTest) test_source(draft: SourceDraft) -> TestResult = wait(console.sources.test_source(caller, draft));
    Anyone / Admin(SourceTest) preview_source(draft: SourceDraft, run: Option<String>) -> Vec<PreviewPart>
        = wait(console.sources.preview_source(caller, draft, run));
    Anyone / Admin(SourcePause) pause_source(name: String, paused: bool) -> ()
        = console.sources.pause_source(&caller, &name, paused);
    Anyone sync_source(name: String) -> () = console.sources.request_sync(&name);
    Anyone load_older(name: String) -> () = console.sources.load_older(&name);
    Anyone track(source: String, ids: Vec<String>) -> Vec<ExecutionId> = wait(console.sync.track(&source, &ids));
    Admin(SourceEdit) save_source(draft: SourceDraft) -> () = console.sources.save_source(&caller, draft);
    Admin(SourceRemove) remove_source(name: String, delete_data: bool) -> ()
        = console.sources.remove_source(&caller, &name, delete_data);

    // Protected values
    Investigator(Reveal) reveal(value_id: String, reason: String) -> Revealed
        = console.reveals.reveal_on_screen(session, &value_id, &reason)
            .map(|value| Revealed { value: in_clear(value), seconds: REVEAL_SECONDS });
    Anyone hide_revealed() -> () = { console.reveals.hide_revealed(session); Ok(()) };
    Investigator(Find) find_by_value(value: Secret, reason: String) -> Found
        = console.reveals.find_by_value(&caller, &value.0, &reason);
    Admin(Erase) preview_erase(target: EraseTarget) -> Holders = console.maintenance.preview_erase(&caller, &target);
    Admin(Erase) erase(target: EraseTarget, reason: String) -> Removal
        = console.maintenance.erase(&caller, &target, &reason);
    Anyone audit(filter: AuditFilter, before: Option<u64>, limit: u32) -> AuditPage
        = console.audit.audit_page(&caller, &filter, before, limit);
    Anyone verify_audit() -> Verification = console.audit.verify_audit(None);

    // Counts of personal data, in the newest `limit` executions or in all
    Anyone inventory(query: String, limit: Option<u64>) -> InventoryView
        = console.inventory.take(&caller, &Scan::of(&query, limit));
    Anyone / Admin(ConfigApply) dry_run(config: Config, limit: Option<u64>) -> DryRun
        = console.inventory.dry_run(&caller, config, &Scan::of("", limit));

    // Connecting a sender
    Anyone connection_guides() -> Vec<Guide> = console.connect.guides(&caller);
    Anyone arrivals() -> Arrivals = console.connect.arrivals(&caller);
    Anyone tokens() -> Vec<TokenRow> = console.tokens.list();
    Admin(TokenAdd) add_token(name: String, source: Option<String>) -> NewToken
        = console.tokens.add(&caller, name.trim(), source.as_deref().map(str::trim));
    Admin(TokenRevoke) revoke_token(name: String) -> TokenRow = console.tokens.revoke(&caller, &name);

    // Settings
    Anyone config() -> Config = console.settings.config();
    Anyone detectors() -> Vec<DetectorInfo> = Ok(watchdesk_console::detectors());
    Anyone / Admin(ConfigApply) try_rules(masking: Masking, text: String, source: Option<String>) -> String
        = console.settings.try_rules(masking, &text, source);
    Admin(ConfigApply) apply_config(config: Config) -> () = console.settings.apply_config(&caller, config);
    Anyone price_table() -> PriceTableInfo = console.settings.price_table();
    Admin(ConfigApply) set_price_table(text: Option<String>) -> PriceTableInfo
        = console.settings.set_price_table(&caller, text.as_deref());
    Admin(MaskStored) mask_stored() -> Removal = console.maintenance.mask_stored(&caller, |seen| emit("masking", seen));

    // Alerts. Adding a signed webhook gives its signing secret, this once.
    Anyone webhooks() -> Vec<Webhook> = console.alerts.webhooks();
    Admin(WebhookAdd) add_webhook(config: WebhookConfig, url: Secret) -> Option<String>
        = console.alerts.add_webhook(&caller, config, &url.0).map(|secret| secret.map(in_clear));
    Admin(WebhookTest) test_webhook(name: String) -> WebhookTest = wait(console.alerts.test_webhook(caller, name));
    Admin(WebhookRemove) remove_webhook(name: String) -> () = console.alerts.remove_webhook(&caller, &name);

    // The gate
    Anyone gate_servers() -> Vec<ServerTools> = console.settings.gate_servers();
    Anyone rule_warnings(rules: Vec<GateRule>) -> Vec<Option<String>> = console.settings.rule_warnings(&rules);
    Anyone mcp_snippet(client: McpClient, server: Option<GatedServer>) -> Snippet
        = watchdesk_mcp::snippet(console, client, server.as_ref());
    Admin(ConfigApply) allow_read_only(server: String, tools: Vec<String>) -> ()
        = console.settings.allow_read_only(&caller, &server, &tools);
    Admin(ConfigApply) always_allow(seen: Seen) -> RequestRow = wait(console.settings.always_allow(caller, seen));
}
