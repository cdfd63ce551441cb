//! The webhooks, and the queue of what each is yet to be told.

use rusqlite::Row;
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookState};
use watchdesk_model::{ExecutionId, Timestamp, Word};

use crate::columns::{Columns, signed};
use crate::{Reader, Result, Writer};

/// Of one kind for one webhook. Further ones are only counted.
const MOST_QUEUED: usize = 10_000;
const RECORD: &str = "SELECT id, config, state FROM webhooks";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WebhookRecord {
    pub id: i64,
    pub config: WebhookConfig,
    pub state: WebhookState,
}

/// One thing to tell of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewAlert {
    /// The id of a request, a problem, a source or a view's query.
    pub subject: ExecutionId,
    /// The key of a view's new match.
    pub run: Option<i64>,
}

/// A message's alerts about one subject.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QueuedAlert {
    /// `None` for those that the queue had no room for.
    pub subject: Option<ExecutionId>,
    pub count: u64,
    pub at: Timestamp,
}

fn record(row: &Row) -> rusqlite::Result<WebhookRecord> {
    Ok(WebhookRecord { id: row.get(0)?, config: row.json(1)?, state: row.json(2)? })
}

impl Reader<'_> {
    pub fn webhooks(&self) -> Result<Vec<WebhookRecord>> {
        self.all(&format!("{RECORD} ORDER BY name"), [], record)
    }

    pub fn webhook(&self, id: i64) -> Result<Option<WebhookRecord>> {
        self.first(&format!("{RECORD} WHERE id = ?1"), [id], record)
    }

    pub fn webhook_named(&self, name: &str) -> Result<Option<WebhookRecord>> {
        self.first(&format!("{RECORD} WHERE name = ?1"), [name], record)
    }

    pub fn queued_alert_count(&self, webhook: i64) -> Result<u64> {
        self.number("SELECT sum(count) FROM alerts WHERE webhook = ?1", [webhook])
    }

    pub fn has_queued_alerts(&self, webhook: i64, kind: AlertKind) -> Result<bool> {
        self.exists("SELECT 1 FROM alerts WHERE webhook = ?1 AND kind = ?2", (webhook, kind.as_str()))
    }

    /// The id of the message of this kind that has been tried and not delivered.
    pub fn unsent_message(&self, webhook: i64, kind: AlertKind) -> Result<Option<String>> {
        let sql = "SELECT message FROM alerts WHERE webhook = ?1 AND kind = ?2 AND message > '' LIMIT 1";
        self.first(sql, (webhook, kind.as_str()), |row| row.get(0))
    }

    /// The oldest first, and without the matches that have been erased or pruned since.
    pub fn alerts_in(&self, webhook: i64, kind: AlertKind, message: &str) -> Result<Vec<QueuedAlert>> {
        let sql = "SELECT nullif(subject, ''), sum(count), min(at) FROM alerts
                   WHERE webhook = ?1 AND kind = ?2 AND message = ?3
                       AND (run = 0 OR EXISTS (SELECT 1 FROM executions WHERE key = run))
                   GROUP BY subject ORDER BY 3, 1";
        self.all(sql, (webhook, kind.as_str(), message), |row| {
            let subject = row.parsed(0, ExecutionId::parse)?;
            Ok(QueuedAlert { subject, count: row.count(1)?.unwrap_or(0), at: row.moment(2)? })
        })
    }
}

impl Writer<'_> {
    pub fn add_webhook(&self, id: i64, config: &WebhookConfig) -> Result<()> {
        let sql = "INSERT INTO webhooks VALUES (?1, ?2, ?3, '{}')";
        self.run(sql, (id, &config.name, serde_json::to_string(config)?)).map(drop)
    }

    pub fn set_webhook_state(&self, id: i64, state: &WebhookState) -> Result<()> {
        self.run("UPDATE webhooks SET state = ?2 WHERE id = ?1", (id, serde_json::to_string(state)?)).map(drop)
    }

    /// With its queue.
    pub fn delete_webhook(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM webhooks WHERE id = ?1", [id]).map(drop)
    }

    /// For every webhook that wants this kind.
    pub fn queue_alerts(&self, kind: AlertKind, alerts: &[NewAlert], now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO alerts VALUES (?1, ?2, '', ?3, ?4, ?5, ?6)
                   ON CONFLICT DO UPDATE SET count = count + excluded.count WHERE subject = ''";
        for webhook in self.webhooks()?.iter().filter(|webhook| webhook.config.kinds.contains(&kind)) {
            let (id, kind, now) = (webhook.id, kind.as_str(), now.micros());
            let queued = self.number("SELECT count(*) FROM alerts WHERE webhook = ?1 AND kind = ?2", (id, kind))?;
            let (listed, overflow) = alerts.split_at(MOST_QUEUED.saturating_sub(queued as usize).min(alerts.len()));
            for alert in listed {
                self.run(sql, (id, kind, alert.subject.as_str(), alert.run.unwrap_or(0), 1, now))?;
            }
            if !overflow.is_empty() {
                self.run(sql, (id, kind, "", 0, signed(Some(overflow.len() as u64)), now))?;
            }
        }
        Ok(())
    }

    /// Puts all that waits of a kind into one message.
    pub fn start_message(&self, webhook: i64, kind: AlertKind, message: &str) -> Result<()> {
        let sql = "UPDATE alerts SET message = ?3 WHERE webhook = ?1 AND kind = ?2 AND message = ''";
        self.run(sql, (webhook, kind.as_str(), message)).map(drop)
    }

    pub fn delete_message(&self, webhook: i64, kind: AlertKind, message: &str) -> Result<()> {
        let sql = "DELETE FROM alerts WHERE webhook = ?1 AND kind = ?2 AND message = ?3";
        self.run(sql, (webhook, kind.as_str(), message)).map(drop)
    }

    /// Says how many went.
    pub fn delete_alerts_before(&self, webhook: i64, time: Timestamp) -> Result<u64> {
        let values = (webhook, time.micros());
        let count = self.number("SELECT sum(count) FROM alerts WHERE webhook = ?1 AND at < ?2", values)?;
        self.run("DELETE FROM alerts WHERE webhook = ?1 AND at < ?2", values).map(|_| count)
    }
}
