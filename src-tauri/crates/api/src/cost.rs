//! How much work a command can be, by which a server shares its cores among many people.

use serde_json::Value;
use watchdesk_console::{Error, Result};

const MOST_ROWS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cost {
    /// A decision, a change or a small read. It waits for nobody else's work.
    Small,
    /// A page of a list or a part of one run, which is quick unless the search or the run is large.
    Page,
    /// Figures over many runs.
    Figures,
    /// Reads every payload or entry, which can take minutes.
    Scan,
    /// A file, at the pace of the network.
    Transfer,
}

/// Every other command is [`Cost::Small`]. A page only reads, so it may be stopped and begun again.
pub const COSTS: &[(Cost, &[&str])] = &[
    (
        Cost::Page,
        &[
            "audit",
            "conversation",
            "conversation_executions",
            "conversations",
            "dimensions_of",
            "execution",
            "inbox_history",
            "lineage",
            "list_executions",
            "raw_json",
            "recent_requests",
            "request_context",
            "step",
            "summaries",
            "trace_rows",
            "transcript",
        ],
    ),
    (
        Cost::Figures,
        &[
            "arrivals",
            "breakdown",
            "compare",
            "compare_steps",
            "conversations_matching",
            "counts",
            "execution_report",
            "filter_choices",
            "last_good_run",
            "overview",
            "problem",
            "problem_report",
            "problems",
            "releases",
            "stands_out",
            "trace_find",
        ],
    ),
    (Cost::Scan, &["dry_run", "find_by_value", "inventory", "verify_audit"]),
];

/// Keeps a page a page, whatever a client asks for: a greater `limit` is lowered, and more `ids` are refused.
pub(crate) fn bound_page(args: &mut Value) -> Result<()> {
    // Serde would also read the fields from a list, in which they have no names to be found by.
    if args.is_array() || args["request"].is_array() {
        return Err(Error::Invalid("give the arguments by name, in a JSON object".to_owned()));
    }
    for path in ["/limit", "/request/limit"] {
        if let Some(limit) = args.pointer_mut(path).filter(|limit| limit.as_u64() > Some(MOST_ROWS as u64)) {
            *limit = MOST_ROWS.into();
        }
    }
    if args["ids"].as_array().is_some_and(|ids| ids.len() > MOST_ROWS) {
        return Err(Error::TooLarge(format!("ask for at most {MOST_ROWS} ids at a time")));
    }
    Ok(())
}
