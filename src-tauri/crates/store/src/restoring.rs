//! What a restored backup takes over from the database that it replaces, so that no decision is sent again and
//! nobody who has left comes back.

use std::collections::HashSet;

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use watchdesk_model::Role;
use watchdesk_model::request::{Origin, RequestId, RequestState};

use crate::{Inspection, KeyRecord, Reader, Request, Result, Writer};

const MAY_BE_DECIDED: &str = "This is from a backup, and may have been decided since. Check that before you act.";
const FROM_A_BACKUP: &str = "This is from a backup, so its first approval must be given again.";
const SENDING: &str = "It may or may not have arrived. Watchdesk stopped while sending it.";
/// The columns of a request that a damaged file is not trusted with.
const CONTENT: [&str; 5] = ["ask", "decision", "title", "agent", "note"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Carried {
    /// Settled or sent since the backup.
    pub requests: u64,
    /// Open in the backup, with nothing to show that they still are.
    pub unknown: u64,
    /// Where the Deny all switch belongs.
    pub denies_all: bool,
    /// The keys were replaced since the backup, so they and the accounts are not the backup's.
    pub keys: bool,
}

fn columns(reader: &Reader) -> Result<Vec<String>> {
    reader.all("SELECT name FROM pragma_table_info('requests')", [], |row| row.get(0))
}

fn rows(reader: &Reader, sql: &str, key: i64) -> Result<Vec<Vec<Value>>> {
    reader.all(sql, [key], |row| (0..row.as_ref().column_count()).map(|at| row.get(at)).collect())
}

/// The requests, up to the first that cannot be read.
fn readable_requests(replaced: &Reader) -> Vec<(i64, RequestId, bool)> {
    let mut found = Vec::new();
    let sql = "SELECT key, id, sent OR settled_at NOT NULL FROM requests NOT INDEXED";
    // What is not reached counts as unknown.
    let _ = replaced.each(sql, [], |row| {
        let (key, is_over) = (row.get(0)?, row.get(2)?);
        found.extend(RequestId::parse(&row.get::<_, String>(1)?).map(|id| (key, id, is_over)));
        Ok(())
    });
    found
}

impl Writer<'_> {
    /// `replaced` is missing on a new machine. Only a sound one is believed that a request is still open.
    pub fn carry_over(&self, replaced: Option<&Inspection>, is_sound: bool) -> Result<Carried> {
        let (replaced, own) = (replaced.map(Inspection::reader), self.key_record()?);
        let was_denying = replaced.as_ref().and_then(|old| old.gate_policy().ok()).map(|old| old.denies_all());
        // Requests' ids are keyed, so another database's say nothing about these.
        let is_same = |theirs: KeyRecord| own.as_ref().is_some_and(|own| own.is_of_same_database(&theirs));
        let same = replaced.filter(|old| old.key_record().ok().flatten().is_some_and(is_same));
        let denies_all = match was_denying {
            Some(on) if on || same.is_some() => on,
            _ => self.gate_policy()?.denies_all(),
        };
        let (mut carried, mut accounted_for) = (Carried { denies_all, ..Carried::default() }, HashSet::new());
        if let Some(old) = &same {
            carried.keys = self.carry_over_keys(old, is_sound)?;
            for (key, id, is_over) in readable_requests(old) {
                let was_copied = is_over && self.copy_request(old, key, &id, is_sound)?;
                carried.requests += u64::from(was_copied);
                accounted_for.extend((was_copied || is_sound).then_some(id));
            }
        }
        for request in self.unsettled_requests()? {
            let is_in_doubt = request.row.answerable && !accounted_for.contains(&request.row.id);
            let (to, note) = match request.row.state {
                RequestState::Sending => (RequestState::OutcomeUnknown, SENDING),
                RequestState::Open | RequestState::Decided if is_in_doubt => {
                    (RequestState::OutcomeUnknown, MAY_BE_DECIDED)
                }
                _ => continue,
            };
            self.move_request(&Request { sent: true, ..request }, to, Some(note))?;
            carried.unknown += 1;
        }
        self.forget_first_approvals(FROM_A_BACKUP)?;
        self.run("UPDATE starts SET state = 'unknown', note = ?1 WHERE state = 'held'", [MAY_BE_DECIDED])?;
        self.touch_requests().map(|()| carried)
    }

    /// Takes keys that descend from the backup's, and so open all of it, with the only holders who have them.
    fn carry_over_keys(&self, old: &Reader, is_sound: bool) -> Result<bool> {
        let read =
            || -> Result<_> { Ok((old.public_keys()?, old.retired_keys()?, old.account_records()?, old.recovery()?)) };
        let (public, retired, accounts, recovery) = match read() {
            Err(_) if !is_sound => return Ok(false),
            outcome => outcome?,
        };
        let since = retired.strip_prefix(self.retired_keys()?.as_slice()).unwrap_or_default();
        let has_admin = accounts.iter().any(|one| one.holder.granted_role() == Role::Admin);
        let Some(recovery) = recovery.filter(|_| has_admin && !since.is_empty()) else { return Ok(false) };
        self.replace_keys(public, since)?;
        self.run("DELETE FROM accounts", [])?;
        accounts.iter().try_for_each(|record| self.put_account(record))?;
        self.set_recovery(&recovery)?;
        // A backup from before the first admin has keys of its own, which no longer wait for one.
        self.drop_backup_keys().map(|()| true)
    }

    /// Whether the replaced database knew more of this request than the backup does.
    fn copy_request(&self, old: &Reader, key: i64, id: &RequestId, with_content: bool) -> Result<bool> {
        let known = self.request(id)?;
        let Ok(Some(later)) = old.request(id) else { return Ok(false) };
        let is_news = match &known {
            Some(known) => !(known.row.state.is_settled() && (known.sent || !later.sent)),
            // An agent must find its id used up. Any other request matters only once a decision has left.
            None => later.sent || later.origin == Origin::Pushed,
        };
        let (theirs, mut names) = (columns(old).unwrap_or_default(), columns(self)?);
        names.retain(|name| {
            name != "key" && theirs.contains(name) && (with_content || !CONTENT.contains(&name.as_str()))
        });
        let list = names.join(", ");
        let read = || rows(old, &format!("SELECT {list} FROM requests WHERE key = ?1"), key).ok()?.pop();
        let Some(values) = is_news.then(read).flatten() else { return Ok(false) };
        let places = vec!["?"; names.len()].join(", ");
        let new = names.iter().map(|name| format!("excluded.{name}")).collect::<Vec<_>>().join(", ");
        let sql = format!(
            "INSERT INTO requests ({list}) VALUES ({places}) ON CONFLICT (id) DO UPDATE SET ({list}) = ({new})"
        );
        self.run(&sql, params_from_iter(values))?;

        let Some(copy) = self.request(id)? else { return Ok(false) };
        let lacks_run = later.row.execution_id.is_some() && copy.row.execution_id.is_none();
        if self.request_content_or_remains(&copy)?.is_none()
            || lacks_run && copy.origin != Origin::Pushed && copy.row.state.is_settled()
        {
            return self.keep_only_id(&copy).map(|()| true);
        }
        if lacks_run && copy.origin == Origin::Pushed {
            // It finds its run again if that is sent again.
            self.run("UPDATE requests SET execution_id = NULL WHERE key = ?1", [copy.key])?;
        }
        if with_content {
            self.copy_sealed_values(old, key, copy.key)?;
        }
        Ok(true)
    }

    fn copy_sealed_values(&self, old: &Reader, from: i64, to: i64) -> Result<()> {
        let sql = "SELECT variant, fingerprint, class, kind, data_key, ciphertext, k.sealed
                   FROM sealed_values JOIN data_keys k ON k.id = data_key WHERE execution = ?1";
        for values in rows(old, sql, -from)? {
            let sealed = [&Value::Integer(-to)].into_iter().chain(&values).cloned().collect::<Vec<_>>();
            let sql = "INSERT OR IGNORE INTO sealed_values
                       VALUES (?1, ?2, ?3, ?4, ?5, NULL, ?6, ?7, NULL, crc32(?2, ?3, ?4, ?5, ?7, ?8))";
            if self.run(sql, params_from_iter(sealed))? > 0 {
                self.use_data_key((&values[4], &values[6]))?;
            }
        }
        old.held_values(-from)?.iter().try_for_each(|held| self.hold(Some(-to), held))
    }
}
