use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::{Account, Class, ExecutionId};

/// Who is at the window.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Access {
    /// Empty until the first admin is set up.
    pub accounts: Vec<Account>,
    /// With the role that its keys bear out.
    pub signed_in: Option<Account>,
    /// Nobody has confirmed that the present recovery code was written down. An admin should make a new one.
    pub recovery_unconfirmed: bool,
    /// Someone who has left, or whose role is now lower, set their passphrases. They should be changed.
    pub exposed_accounts: Vec<String>,
    /// In the demo: the passphrase of its ready accounts.
    pub demo_passphrase: Option<String>,
}

/// The only message to the web view that holds a protected value.
#[derive(Serialize, TS)]
pub struct Revealed {
    /// Plain text, not marked.
    pub value: String,
    /// Until it must hide again.
    pub seconds: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EraseTarget {
    /// With each again wherever another source has it.
    Executions { ids: Vec<ExecutionId> },
    /// Every hit of a find by value. `executions` is the count that was shown: if it has changed, nothing is erased.
    Found { fingerprint: String, executions: u64 },
}

/// The end of work that takes text out of the files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Removal {
    pub executions: u64,
    /// Why the files may still hold remnants. The engine tries again by itself.
    pub unfinished: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DetectorInfo {
    pub name: &'static str,
    pub description: &'static str,
    pub class: Class,
}
