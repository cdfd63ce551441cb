//! The approvals or the questions that wait at the source, and the calls that decide them.

use watchdesk_model::Word;
use watchdesk_model::request::{RequestKind, Verb};

use super::call::Call;
use super::listing::Listing;
use super::pointer::{Condition, Pointer};
use super::rule::Field;
use super::table::{Result, Table};
use super::template::POINTERS;

const SHARED: [&str; 6] = ["execution", "agent", "message", "details", "asked_at", "expires_at"];
/// Each verb, what it may send, and whether it must.
const OF_APPROVALS: [(Verb, &str, bool); 3] =
    [(Verb::Approve, "arguments", false), (Verb::Edit, "arguments", true), (Verb::Reject, "reason", false)];
const OF_QUESTIONS: [(Verb, &str, bool); 2] = [(Verb::Answer, "answer", true), (Verb::Decline, "id", false)];

#[derive(Debug)]
pub struct Requests {
    pub kind: RequestKind,
    pub listing: Listing,
    pub deciding: Vec<Deciding>,
    /// Reads one request, and points at the id of the decision that settled it.
    pub outcome: Option<(Call, Pointer)>,
}

#[derive(Debug)]
pub struct Deciding {
    pub verb: Verb,
    pub call: Call,
    /// What the answer says if the decision was taken.
    pub taken: Condition,
    /// What it says if the decision certainly had no effect.
    pub refused: Option<Condition>,
}

impl Requests {
    pub fn read(table: &mut Table, kind: RequestKind) -> Result<Self> {
        let mut listing = Listing::read(table, &["execution"], &["id"], &SHARED)?;
        // `tool` and `arguments` beside the list's call would be those of an MCP tool.
        let (shown, verbs) = match kind {
            RequestKind::Approval => {
                let action = table.section("action", |one| Field::some(one, &["tool", "arguments"], &["risk"]))?;
                (action.ok_or_else(|| table.lacks("action"))?, &OF_APPROVALS[..])
            }
            RequestKind::Question if listing.has("message") => {
                (Field::some(table, &[], &["schema"])?, &OF_QUESTIONS[..])
            }
            RequestKind::Question => return Err(table.lacks("message")),
        };
        listing.fields.extend(shown);
        let mut deciding = Vec::new();
        for (verb, content, must_send) in verbs {
            deciding.extend(table.section(verb.as_str(), |one| Deciding::read(one, *verb, content, *must_send))?);
        }
        let outcome = table.section("outcome", |one| {
            let call = Call::needed(Call::reading(one, &["id", "execution"])?, one)?;
            Ok((call, one.read("decision_id", Pointer::read)?.ok_or_else(|| one.lacks("decision_id"))?))
        })?;
        if outcome.is_some() && !deciding.iter().all(|one| one.call.uses("decision_id")) {
            return Err(table.fault("has an `outcome`, so each of its decisions must send {decision_id}"));
        }
        Ok(Self { kind, listing, deciding, outcome })
    }

    /// Whether they are read for one run at a time, and not as one list for the whole source.
    pub fn is_per_run(&self) -> bool {
        self.listing.call.is_none() || self.listing.uses("execution")
    }
}

impl Deciding {
    fn read(table: &mut Table, verb: Verb, content: &str, must_send: bool) -> Result<Self> {
        let mut allowed = vec![content, "id", "execution", "decision_id", POINTERS];
        allowed.dedup();
        let call = Call::acting(table, &allowed)?.sending(&["id", "execution", POINTERS], table)?;
        Ok(Self {
            verb,
            call: if must_send { call.sending(&[content], table)? } else { call },
            taken: table.read("taken", Condition::read)?.unwrap_or_default(),
            refused: table.read("refused", Condition::read)?,
        })
    }
}
