//! A start that its platform holds for approval. Its resume token is spent at most once, and only where it came from.

use std::time::Duration;

use watchdesk_model::audit::Action;
use watchdesk_model::{Role, StartRow, StartState};
use watchdesk_sources::starting::{Hold, HoldState, Resumed};
use watchdesk_sources::{Source, http};
use watchdesk_store::{NewAuditEntry, StartRecord};

use super::following::Call;
use super::output::Transcript;
use super::{Starts, entry, find, lock_name, token_key};
use crate::{Caller, Error, PermissionCheck, Result, Service};

const AFTER_FAILURE: Duration = Duration::from_secs(10);
const WHILE_PAUSED: Duration = Duration::from_secs(2);
const DENIED: &str = "It was approved, and stays held while all calls are denied.";
const SOURCE_GONE: &str = "Its source was removed, or now has another address, while the start was held.";

impl Starts {
    /// Looks at the hold once, and resumes the start if it is approved. Gives the pause until the next look.
    pub(super) async fn look_at_hold(&self, start: &StartRecord, even_if_paused: bool) -> Result<Duration> {
        let (record, source) = match self.sources.reach(&start.row.source).await {
            Ok(found) if http::origin(&found.0.config.url).unwrap_or_default() == start.origin => found,
            Ok(_) | Err(Error::NotFound(_)) => return self.end_hold(&start.row, SOURCE_GONE.to_owned()).await,
            Err(error) => return Err(error),
        };
        if record.paused && !even_if_paused {
            return Ok(WHILE_PAUSED);
        }
        let holder = match source.as_resume() {
            Ok(holder) => holder,
            Err(error) => return self.end_hold(&start.row, error.message).await,
        };
        match holder.hold_state(start.ticket.as_deref().unwrap_or_default()).await {
            Ok(HoldState::Waiting) => Ok(source.pause()),
            Ok(HoldState::Approved) => self.resume_start(start.clone(), source).await,
            Ok(HoldState::Over(why)) => self.end_hold(&start.row, why).await,
            Err(error) => Ok(error.retry_after.unwrap_or_default().max(AFTER_FAILURE)),
        }
    }

    async fn end_hold(&self, row: &StartRow, why: String) -> Result<Duration> {
        let row = row.clone();
        let ended = self.blocking(move |service| {
            if service.store.write(|writer| service.conclude_start(writer, &row, StartState::NotStarted, Some(&why)))? {
                service.secrets.remove(&token_key(row.id))?;
            }
            service.events.starts_changed();
            Ok(Duration::ZERO)
        });
        ended.await
    }

    /// `starting` is committed before the token leaves. Only the source's word that it is unspent leads back to `held`.
    async fn resume_start(&self, start: StartRecord, source: Source) -> Result<Duration> {
        let holder = source.as_resume()?;
        let StartRecord { row, turn, ticket, .. } = start;
        let (id, held) = (row.id, row.clone());
        let claimed = self.blocking(move |service| {
            let Some(lock) = service.dir.try_lock(&lock_name(&turn))? else { return Ok(None) };
            let token = service.secrets.get(&token_key(id))?;
            service.store.write(|writer| {
                let Some(token) = token else {
                    let why = "It was approved, but its resume token is missing.";
                    return service.conclude_start(writer, &held, StartState::NotStarted, Some(why)).map(|_| None);
                };
                if writer.gate_policy()?.denies_all() {
                    let note =
                        service.keys.masker()?.note(DENIED, &service.masking.rules(writer)?.1.everywhere(), &[], None);
                    return Ok(writer.move_start(id, StartState::Held, StartState::Held, Some(&note)).map(|_| None)?);
                }
                if !writer.move_start(id, StartState::Held, StartState::Starting, None)? {
                    return Ok(None);
                }
                writer.audit(entry(&held, Action::ResumeRun, "approved at its source"))?;
                Ok(Some((lock, token)))
            })
        });
        let claimed = claimed.await?;
        self.events.starts_changed();
        let Some((lock, token)) = claimed else { return Ok(source.pause()) };
        match holder.resume(&Hold { ticket: ticket.unwrap_or_default(), token }).await {
            Resumed::Later(pause) => {
                let back = move |service: &Self| {
                    Ok(service
                        .store
                        .write(|writer| writer.move_start(id, StartState::Starting, StartState::Held, None))?)
                };
                self.blocking(back).await.map(|_| pause)
            }
            Resumed::Spent(started) => {
                // Should this fail, the state alone keeps the token from being sent again.
                if let Err(error) = self.blocking(move |service| service.secrets.remove(&token_key(id))).await {
                    tracing::warn!(%error, "a spent resume token could not be removed");
                }
                let call =
                    Call { service: self.clone(), agent: row.agent.clone(), row, source, hint: None, _lock: lock };
                call.finish(started, Transcript::default(), None).await.map(|()| Duration::ZERO)
            }
        }
    }

    /// Forgets a held start's token, so that nothing runs even if it is approved.
    pub fn give_up_start(&self, who: &Caller, id: i64) -> Result<()> {
        let attempt =
            NewAuditEntry::new("", Action::CancelRun).about(format!("start {id}: given up while it was held"));
        let check = PermissionCheck { who, needs: Role::Operator, what: "giving up a start", entry: attempt };
        self.rights.with_right_once_set_up(check, |writer, entry| {
            let (row, why) = (find(writer, id)?.row, format!("{} gave it up while it was held.", entry.actor));
            if row.state != StartState::Held {
                return Err(Error::Invalid("this start is no longer held".to_owned()));
            }
            writer.audit(entry)?;
            self.conclude_start(writer, &row, StartState::NotStarted, Some(&why))
        })?;
        self.events.starts_changed();
        self.secrets.remove(&token_key(id))
    }
}
