//! The audit log's entries, and the hash that chains them.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

use crate::words;
use crate::{ExecutionId, Timestamp};

words! {
    Action {
        SetUp = "set_up",
        SignIn = "sign_in",
        Lock = "lock",
        Reveal = "reveal",
        Copy = "copy",
        Approve = "approve",
        Reject = "reject",
        Answer = "answer",
        Decline = "decline",
        /// A decision that was refused unread, because nobody was signed in.
        Decide = "decide",
        /// What became of a decision.
        Send = "send",
        /// A person's choice about an unknown outcome.
        Resolve = "resolve",
        Dismiss = "dismiss",
        ProblemResolve = "problem_resolve",
        ProblemIgnore = "problem_ignore",
        ProblemReopen = "problem_reopen",
        CancelRun = "cancel_run",
        /// Written before the call that starts a run.
        StartRun = "start_run",
        /// Written before the call that lets a held start go ahead.
        ResumeRun = "resume_run",
        /// What became of a start.
        RunOutcome = "run_outcome",
        Find = "find",
        Erase = "erase",
        NoteAdd = "note_add",
        NoteEdit = "note_edit",
        NoteRemove = "note_remove",
        SourceAdd = "source_add",
        SourceEdit = "source_edit",
        /// Settings that are not saved were tried.
        SourceTest = "source_test",
        SourcePause = "source_pause",
        SourceResume = "source_resume",
        SourceRemove = "source_remove",
        DeleteSourceData = "delete_source_data",
        WebhookAdd = "webhook_add",
        /// Written before the test message is sent.
        WebhookTest = "webhook_test",
        WebhookRemove = "webhook_remove",
        Prune = "prune",
        /// A file was uploaded to a server.
        Import = "import",
        Export = "export",
        Backup = "backup",
        /// The database was replaced. A backup's log ends before this entry, and the replaced one's with it.
        Restore = "restore",
        UserAdd = "user_add",
        UserRole = "user_role",
        UserRemove = "user_remove",
        UserPassphrase = "user_passphrase",
        Recover = "recover",
        RecoveryCode = "recovery_code",
        ReplaceKeys = "replace_keys",
        TokenAdd = "token_add",
        TokenRevoke = "token_revoke",
        ConfigApply = "config_apply",
        MaskStored = "mask_stored",
        /// The switch that denies every call went on.
        DenyAll = "deny_all",
        ResumeCalls = "resume_calls",
    }
}

words! {
    Outcome {
        Ok = "ok",
        /// The person lacked the right, or the passphrase was wrong.
        Refused = "refused",
        /// It was allowed, and then did not work.
        Failed = "failed",
    }
}

/// One line of the audit log, as it is stored. Its text is plain and holds no protected value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AuditEntry {
    /// Counts from 1, without gaps.
    pub seq: u64,
    pub at: Timestamp,
    pub actor: String,
    #[ts(as = "Action")]
    pub action: String,
    #[ts(as = "Outcome")]
    pub outcome: String,
    /// The person's own words, masked.
    pub reason: Option<String>,
    #[ts(as = "Option<ExecutionId>")]
    pub execution_id: Option<String>,
    pub value_id: Option<String>,
    /// What it was about, in Watchdesk's words.
    pub detail: Option<String>,
    pub hash: String,
}

impl AuditEntry {
    /// SHA-256 over the previous entry's hash (empty for the first) and every other field, as one JSON array.
    pub fn hash_after(&self, previous: &str) -> String {
        let Self { seq, at, actor, action, outcome, reason, execution_id, value_id, detail, hash: _ } = self;
        let fields = serde_json::json!([
            previous,
            seq,
            at.micros(),
            actor,
            action,
            outcome,
            reason,
            execution_id,
            value_id,
            detail
        ]);
        hex::encode(Sha256::digest(fields.to_string()))
    }
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct AuditFilter {
    pub actor: Option<String>,
    pub action: Option<Action>,
    /// Watchdesk's id, or the source's.
    pub execution: Option<String>,
    /// As in a query: `7d`, a date or a timestamp. Both ends are included.
    pub since: Option<String>,
    pub until: Option<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct AuditPage {
    /// Newest first.
    pub entries: Vec<AuditEntry>,
    /// Pass it as `before` for the next page.
    pub next: Option<u64>,
    /// Everyone who is in the log.
    pub actors: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Verification {
    /// How many entries were found sound.
    pub entries: u64,
    /// The last sound entry's hash. Noted elsewhere, it later proves that the log up to there was not rewritten.
    pub head: Option<String>,
    /// Null if the chain is whole.
    pub fault: Option<String>,
}
