//! Says what Wexa's error codes mean. Its descriptions are left out, because they may quote a call's arguments.

use crate::SourceError;

pub const READ_GRANT: &str = "fabric:orchestrate.read";
pub const RUN_GRANT: &str = "fabric:agent.run";

/// An unknown tool gives 404 too, but without this code.
pub fn is_not_found(error: &SourceError) -> bool {
    error.status == Some(404) && error.code.as_deref() == Some("not_found")
}

/// The deployment cannot do this, and trying again will not help.
pub fn is_not_offered(error: &SourceError) -> bool {
    matches!(error.code.as_deref(), Some("unconfigured" | "unavailable"))
        || matches!(error.status, Some(400 | 403..=405 | 422 | 501))
}

/// For a tool that needs `grant`.
pub fn of_tool(error: SourceError, grant: &str) -> SourceError {
    let Some((status, code)) = error.status.zip(error.code.as_deref()) else { return error };
    let why = match code {
        "S2:resolve-scope" => &format!("The token lacks the grant {grant}, which a member's default key does not have"),
        "S3:rate-quota" => "The project's calls for this minute are used up, by this and its other clients",
        "S4:validate-input" | "S7:dry-run" | "invalid_request" => "Wexa refused the call's arguments",
        "S5:policy" => "A policy at Wexa forbids this call",
        "S6:approval" => "The approval was used already, or is not this user's",
        "not_found" => "Wexa knows no such id in this project",
        "unconfigured" | "unavailable" => "This deployment of Wexa is not set up for the call",
        _ => return error,
    };
    SourceError { message: format!("{why} ({status} {code})."), ..error }
}

pub const OF_DECISION: &[(u16, &str)] = &[
    (403, "Only an owner, an organisation's admin or a project's admin may decide (403)."),
    (404, "Wexa no longer has this approval (404)."),
    (409, "It is settled already, or this token's user asked for it: Wexa needs someone else to decide (409)."),
];
