//! A person who can sign in.

use serde::Serialize;
use ts_rs::TS;

use crate::{Role, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub created_at: Timestamp,
}
