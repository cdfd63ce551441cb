//! An agent's conversations, and one conversation's executions and transcript. Every list is paged, newest first.

use watchdesk_model::messages::history::Prints;
use watchdesk_model::messages::transcript;
use watchdesk_model::{ConversationKey, ConversationRow, Cursor, Execution, Paged, Paging, Summary, query};
use watchdesk_store::Reader;

use super::inbound::inbound;
use super::payload::message;
use super::{Browse, ids_of};
use crate::view::{ConversationView, Turn};
use crate::{Caller, Error, Result};

const MOST_AGENTS: u32 = 1000;
const MOST_ROWS: u32 = 500;
const MOST_TURNS: u32 = 100;
/// How many runs before a turn are searched for what it repeats. It is the same for every turn, wherever a page ends.
const LOOK_BACK: u32 = 8;

fn at_most(paging: &Paging, most: u32) -> Paging {
    Paging { limit: paging.limit.clamp(1, most), after: paging.after.clone() }
}

impl Browse {
    /// Plain names, as [`Browse::conversations`] takes them.
    pub fn conversing_agents(&self) -> Result<Vec<String>> {
        Ok(self.store.read(|reader| reader.conversing_agents(MOST_AGENTS))?)
    }

    /// Of one agent, whatever the letter case, or of all.
    pub fn conversations(&self, agent: Option<&str>, paging: &Paging) -> Result<Paged<ConversationRow>> {
        self.indexer.settle_unless_engine();
        let read = || Ok(self.store.read(|reader| reader.conversations(agent, &at_most(paging, MOST_ROWS)))?);
        self.remasker.read(read, |page| ids_of(page.rows.iter().flat_map(|row| [&row.first, &row.latest])))
    }

    /// Those in which some execution matches a query, such as one user's.
    pub fn conversations_matching(&self, by: &Caller, query: &str, paging: &Paging) -> Result<Paged<ConversationRow>> {
        let (query, paging) = (self.query(query, by.clock)?, at_most(paging, MOST_ROWS));
        let read = || Ok(self.store.read_until(&by.cancel, |reader| reader.conversations_matching(&query, &paging))?);
        self.remasker.read(read, |page| ids_of(page.rows.iter().flat_map(|row| [&row.first, &row.latest])))
    }

    pub fn conversation(&self, key: &ConversationKey) -> Result<ConversationView> {
        self.with_conversation(key, |reader, row| {
            let (tokens, cost, cost_estimated) = reader.conversation_usage(key)?;
            let query = format!("source:{} conversation:{}", query::quoted(&key.source), query::quoted(&key.id));
            Ok(ConversationView {
                row,
                tokens: tokens.sum(),
                tokens_partial: tokens.is_partial(),
                cost: cost.sum(),
                cost_estimated,
                cost_partial: cost.is_partial(),
                query,
            })
        })
    }

    pub fn conversation_executions(&self, key: &ConversationKey, paging: &Paging) -> Result<Paged<Summary>> {
        self.with_conversation(key, |reader, _| Ok(reader.conversation_executions(key, &at_most(paging, MOST_ROWS))?))
    }

    /// One turn for each execution, with the messages that it added.
    pub fn transcript(&self, key: &ConversationKey, paging: &Paging) -> Result<Paged<Turn>> {
        self.with_conversation(key, |reader, _| {
            let Paged { rows, next } = reader.conversation_executions(key, &at_most(paging, MOST_TURNS))?;
            let before = Paging { after: rows.last().map(Cursor::by_time), limit: LOOK_BACK };
            let before = if next.is_some() { reader.conversation_executions(key, &before)?.rows } else { Vec::new() };
            let (mut prints, mut turns) = (Vec::new(), Vec::new());
            for (index, execution) in before.iter().rev().chain(rows.iter().rev()).enumerate() {
                let (head, damaged) = head(reader, execution)?;
                let run = transcript::of_run(&head);
                let own = Prints::of(&run, execution.agent.clone());
                if index >= before.len() {
                    let repeats = own.repeats(&prints[index.saturating_sub(LOOK_BACK as usize)..]);
                    let added = run.messages.into_iter().zip(&repeats).filter(|(_, repeated)| !**repeated);
                    turns.push(Turn {
                        execution: Summary { damaged, ..execution.clone() },
                        messages: added.map(|(added, _)| message(added)).collect(),
                        repeated: repeats.iter().filter(|repeated| **repeated).count() as u32,
                        inbound: head.inbound.as_ref().and_then(inbound),
                        delivery_status: head.delivery_status,
                    });
                }
                prints.push(own);
            }
            turns.reverse();
            Ok(Paged { rows: turns, next })
        })
    }

    fn with_conversation<T>(
        &self,
        key: &ConversationKey,
        work: impl FnOnce(&Reader, ConversationRow) -> Result<T>,
    ) -> Result<T> {
        self.indexer.settle_unless_engine();
        if self.remasker.has_work()? {
            let all = Paging { after: None, limit: u32::MAX - 1 };
            self.remasker
                .catch_up(&ids_of(&self.store.read(|reader| reader.conversation_executions(key, &all))?.rows))?;
        }
        self.store.read(|reader| {
            let missing = || Error::NotFound("no stored execution belongs to this conversation".to_owned());
            work(reader, reader.conversation(key)?.ok_or_else(missing)?)
        })
    }
}

/// With whether the run is damaged. Only a trace needs its steps read, since it borrows its input and output from them.
fn head(reader: &Reader, execution: &Summary) -> Result<(Execution, bool)> {
    let Some(stored) = reader.stored(&execution.id)? else { return Ok(Default::default()) };
    let own = reader.own_fields(&stored)?;
    let head = if own.is_trace() { reader.head(&reader.open_run(stored.clone())?)? } else { own };
    Ok((head, reader.is_damaged(&stored)))
}
