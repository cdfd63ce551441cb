//! Accounts and the recovery code.

use rusqlite::Row;
use serde::{Deserialize, Serialize};
use watchdesk_model::{Account, Timestamp, Word};
use watchdesk_privacy::Holder;

use crate::columns::{Columns, micros};
use crate::{Reader, Result, Writer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AccountRecord {
    pub account: Account,
    pub holder: Holder,
    /// Attempts since the last right passphrase.
    pub failures: u32,
    pub failed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recovery {
    pub holder: Holder,
    /// Someone has said that the code is written down.
    pub confirmed: bool,
}

const RECORD: &str = "SELECT name, role, created_at, holder, failures, failed_at FROM accounts";

fn record(row: &Row) -> rusqlite::Result<AccountRecord> {
    Ok(AccountRecord {
        account: Account { name: row.get(0)?, role: row.word(1)?, created_at: row.moment(2)? },
        holder: row.json(3)?,
        failures: row.get(4)?,
        failed_at: row.time(5)?,
    })
}

impl Reader<'_> {
    pub fn account(&self, name: &str) -> Result<Option<AccountRecord>> {
        self.first(&format!("{RECORD} WHERE name = ?1"), [name], record)
    }

    pub fn accounts(&self) -> Result<Vec<Account>> {
        Ok(self.account_records()?.into_iter().map(|record| record.account).collect())
    }

    pub fn account_records(&self) -> Result<Vec<AccountRecord>> {
        self.all(&format!("{RECORD} ORDER BY name"), [], record)
    }

    /// Also true if the accounts were deleted by hand, which must not open what needed an admin.
    pub fn is_set_up(&self) -> Result<bool> {
        Ok(self.exists("SELECT 1 FROM accounts", [])? || self.recovery()?.is_some())
    }

    pub fn recovery(&self) -> Result<Option<Recovery>> {
        self.setting("recovery")
    }
}

impl Writer<'_> {
    pub fn put_account(&self, AccountRecord { account, holder, failures, failed_at }: &AccountRecord) -> Result<()> {
        let Account { name, role, created_at } = account;
        // Whether an approval counts depends on the accounts.
        if self.account(name)?.is_none_or(|old| old.account != *account) {
            self.touch_requests()?;
        }
        let values =
            (name, role.as_str(), created_at.micros(), serde_json::to_string(holder)?, failures, micros(*failed_at));
        self.run("INSERT OR REPLACE INTO accounts VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values).map(drop)
    }

    pub fn delete_account(&self, name: &str) -> Result<()> {
        self.delete_preferences_of(name)?;
        self.run("DELETE FROM accounts WHERE name = ?1", [name])?;
        self.touch_requests()
    }

    pub fn set_recovery(&self, recovery: &Recovery) -> Result<()> {
        self.set("recovery", recovery)
    }
}
