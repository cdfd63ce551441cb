//! Files generated from the Rust types. `make generate` rewrites them.

use std::path::Path;

use ts_rs::{Config, TS};
use watchdesk_model::audit::*;
use watchdesk_model::config::{AccountPolicy, Masking, Rule};
use watchdesk_model::query::{Field, QueryError};
use watchdesk_model::request::{RequestKind, RequestState, Verb};
use watchdesk_model::summary::Treatments;
use watchdesk_model::tree::Detached;
use watchdesk_model::view::*;
use watchdesk_model::*;

fn assert_current(path: &str, wanted: &str) {
    let file = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../..").join(path);
    if std::env::var_os("WATCHDESK_GENERATE").is_some() {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, wanted).unwrap();
    }
    assert!(std::fs::read_to_string(&file).is_ok_and(|found| found == wanted), "{path} is stale: run `make generate`");
}

fn declare<T: TS>() -> String {
    let config = Config::new().with_large_int("number");
    let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config));
    declaration.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

macro_rules! declare_all {
    ($($name:ty)+) => { [$(declare::<$name>()),+].concat() };
}

#[test]
fn typescript_types_are_current() {
    let types = declare_all! {
        ExecutionId Timestamp Status StepKind Risk Treatment Treatments Visibility Class Level Diagnostic Summary
        Field QueryError ErrorCode Failure Theme Preferences LastRequest ListenerState SecretPlace AppState
        Alarm Backup config::Retention
        Rejection ImportReport Sort Cursor PageRequest Page Choice Facet StatusCount Bucket Counts
        JsonNode JsonValue MessagePart MessageView Payload AnnotationRow ToolUse RunLink FailedStep ExecutionView
        Detached Folding TraceRow TracePage TraceTarget TraceSearch TraceHit StepView
        Ability Setting SourceKind SourceConfig SourceDraft SourceErrorKind SourceProblem TestResult Health SyncProgress
        FetchedSource ReceivedSource Sources
        Match PreviewRow UnreadValue PreviewPart
        Role Account Access Revealed Found EraseTarget Removal DetectorInfo config::Config AccountPolicy Masking Rule
        Action Outcome AuditEntry AuditFilter AuditPage Verification
        RequestKind RequestState Verb RequestRow CallView Change DecisionView RequestView VerdictDraft Draft Problem
        Review Seen Resolution
        ChildWarning ChildWarnings
        Member LineageRow LineageTotals Lineage messages::Author Attachment Inbound Turn
        ConversationKey ConversationRow ConversationView Paging Paged<Turn>
        Target StartState StartDraft NextStart AgentChoice StartRow StartOutput StartView
        Form FormField Control FormValue Suggestion
        policy::GatePolicy policy::GateRule policy::GateAction McpClient GatedServer Snippet ServerTools
        Totals Group Percentiles Cause Overview spend::Price
        Aspect Difference Differences ComparedStep AlignedRow ToolCalls Comparison
        Column SavedView Destination query::Completion
    };
    assert_current(
        "ui/src/generated/types.ts",
        &format!("// Generated from the Rust types by `make generate`.\n{types}"),
    );
}

#[test]
fn json_schema_is_current() {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Execution)).unwrap();
    assert_current("docs/execution.schema.json", &format!("{schema}\n"));
}
