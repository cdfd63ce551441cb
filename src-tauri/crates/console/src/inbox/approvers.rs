//! Rules that ask for two people or a least role.
//!
//! They are read in the transaction that claims a decision, and again in the one that lets it leave. So a change of a
//! rule or an account holds for every request that has not left, and nothing is stored of what a request needs.

use chrono::TimeDelta;
use watchdesk_model::policy::{Approvers, may_fit};
use watchdesk_model::request::{Ask, Decision, FirstApproval, Origin, RequestState};
use watchdesk_model::{Account, Role, StartRow, StartState, Timestamp, names};
use watchdesk_store::{Approval, Reader, Request};

use super::shown_content;
use crate::view::ApprovalRule;
use crate::{Caller, Result};

/// How far up a run's parents its start is looked for.
const MOST_PARENTS: usize = 16;
const CLOCKS_DIFFER: TimeDelta = TimeDelta::seconds(5);
const BEGINS_WITHIN: TimeDelta = TimeDelta::minutes(1);

/// What a person's consent amounts to.
pub(super) enum Consent {
    /// Why it does not count, as the end of a sentence.
    Refused(String),
    /// It waits for a second person.
    First(Approval),
    /// It can be sent: alone, or with the first approval.
    Enough { with: Option<String> },
}

/// What the rules ask of one request, and whom they bar.
pub(super) struct Required {
    approvers: Approvers,
    /// Of the run that asks, or of the start that is held.
    starters: Vec<String>,
    is_from_any_source: bool,
}

fn is_same_person(one: &str, other: &str) -> bool {
    names::fold(one) == names::fold(other)
}

/// The names by which rules know where a request is from. `None` if its sender could have chosen any.
fn servers(reader: &Reader, request: &Request) -> Result<Option<Vec<String>>> {
    if request.origin != Origin::Pushed {
        return Ok(Some(vec![request.row.source.clone()]));
    }
    let gate = reader.gate_of(&request.row.id)?.map(|gate| gate.server);
    let names: Vec<_> = gate.into_iter().chain(request.sender.clone()).collect();
    Ok(Some(names).filter(|names| !names.is_empty()))
}

/// For a start whose source has not named its run. `times` are when the request was asked, and when its runs began.
fn may_have_started(start: &StartRow, times: &[Timestamp]) -> bool {
    let earliest = start.started_at.plus(-CLOCKS_DIFFER);
    match start.state {
        _ if start.execution_id.is_some() => false,
        StartState::Starting => times.iter().any(|at| *at >= earliest),
        // The call is over, so the name will never come.
        StartState::Unknown | StartState::AwaitingApproval | StartState::AwaitingAnswer => {
            times.iter().any(|at| (earliest..=start.started_at.plus(BEGINS_WITHIN)).contains(at))
        }
        _ => false,
    }
}

fn starters(reader: &Reader, request: &Request, ask: &Ask) -> Result<Vec<String>> {
    let (source, mut starters, mut times) = (&request.row.source, Vec::new(), vec![request.row.asked_at]);
    let run = request.row.execution_id.as_ref().map(|id| reader.stored(id)).transpose()?.flatten();
    let mut next = run.map(|run| run.summary.external_id);
    for _ in 0..MOST_PARENTS {
        let Some((run, root)) = next.map(|id| reader.member(source, &id)).transpose()?.flatten() else { break };
        times.extend(run.started_at);
        starters.extend(run.id.map(|id| reader.starters_of(&id)).transpose()?.into_iter().flatten());
        next = run.parent_id.or(root).filter(|above| *above != run.external_id);
    }
    for start in reader.starts()?.into_iter().filter(|start| start.row.source.eq_ignore_ascii_case(source)) {
        let is_held_by_it = request.row.execution_id.is_none() && start.ticket.is_some_and(|id| may_fit(&id, &ask.key));
        if is_held_by_it || may_have_started(&start.row, &times) {
            starters.push(start.row.started_by);
        }
    }
    Ok(starters)
}

impl Required {
    /// For the calls that `decision` lets run, or without one for all. `None` for a refusal, which anyone may give.
    pub fn of(reader: &Reader, request: &Request, ask: &Ask, decision: Option<&Decision>) -> Result<Option<Self>> {
        let policy = reader.gate_policy()?;
        if decision.is_some_and(Decision::is_refusal) || !policy.rules.iter().any(|rule| rule.names_approvers()) {
            return Ok(None);
        }
        let runs = |index: usize| match decision {
            Some(Decision::Verdicts(verdicts)) => verdicts.get(index).is_none_or(|verdict| verdict.lets_run()),
            _ => true,
        };
        let calls = ask.calls.iter().enumerate().filter(|(index, _)| runs(*index));
        let (tools, servers) =
            (calls.map(|(_, call)| call.tool.as_str()).collect::<Vec<_>>(), servers(reader, request)?);
        let Some(approvers) = policy.approvers(servers.as_deref(), &tools) else { return Ok(None) };
        let is_from_any_source = servers.is_none() && approvers.rules.iter().any(|rule| rule.server != "*");
        Ok(Some(Self { approvers, starters: starters(reader, request, ask)?, is_from_any_source }))
    }

    pub fn takes_two(&self) -> bool {
        self.approvers.people > 1
    }

    /// For the audit log.
    pub fn rules(&self) -> String {
        self.approvers.rules.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }

    /// Why this person's approval would not count.
    fn objection(&self, name: &str, role: Role) -> Option<String> {
        if role < self.approvers.role {
            return Some(format!("this needs {}, and {name} is an {role}", self.approvers.in_words()));
        }
        let is_own = self.starters.iter().any(|starter| is_same_person(starter, name));
        is_own.then(|| format!("{name} started this run, so someone else must approve it"))
    }

    /// The caller's account, or why their approval would not count.
    fn approver(&self, reader: &Reader, who: &Caller) -> Result<std::result::Result<Account, String>> {
        let account = who.name().map(|name| reader.account(name)).transpose()?.flatten();
        Ok(match account.zip(who.role(reader)?) {
            Some((record, role)) => self.objection(&record.account.name, role).map_or(Ok(record.account), Err),
            None => Err(format!("this needs {}; set up accounts, and sign in", self.approvers.in_words())),
        })
    }

    /// The account of this name, if its approval counts today.
    fn counting(&self, reader: &Reader, name: &str) -> Result<Option<Account>> {
        let account = reader.account(name)?.map(|record| record.account);
        Ok(account.filter(|account| self.objection(&account.name, account.role).is_none()))
    }

    fn first_approval<'a>(&self, reader: &Reader, request: &'a Request) -> Result<Option<&'a Approval>> {
        let Some(first) = request.approval.as_ref().filter(|_| self.takes_two()) else { return Ok(None) };
        let account = self.counting(reader, &first.shown.by)?;
        Ok(account.filter(|account| account.created_at == first.account_created_at).map(|_| first))
    }

    /// `id` names the decision, and `digest` is its keyed hash. One that differs from the first starts over.
    pub fn consent(&self, reader: &Reader, request: &Request, who: &Caller, id: &str, digest: &str) -> Result<Consent> {
        let account = match self.approver(reader, who)? {
            Ok(account) => account,
            Err(why) => return Ok(Consent::Refused(why)),
        };
        let first = self.first_approval(reader, request)?;
        let other = first.map(|first| first.shown.by.clone()).filter(|by| !is_same_person(by, &account.name));
        Ok(match first.filter(|first| first.digest == digest) {
            _ if !self.takes_two() => Consent::Enough { with: None },
            Some(_) if other.is_some() => Consent::Enough { with: other },
            Some(first) => {
                Consent::Refused(format!("{} has approved this already; it needs a second person", first.shown.by))
            }
            None => Consent::First(Approval {
                shown: FirstApproval { id: id.to_owned(), by: account.name, at: Timestamp::now(), replaces: other },
                account_created_at: account.created_at,
                digest: digest.to_owned(),
            }),
        })
    }

    pub fn view(&self, reader: &Reader, request: &Request, who: &Caller) -> Result<ApprovalRule> {
        let mut accounts = reader.accounts()?;
        // Whoever has yet to sign in is asked to when they press.
        let is_known = who.name().is_some() || accounts.is_empty();
        accounts.retain(|account| self.objection(&account.name, account.role).is_none());
        let first = request.row.first_approval.as_ref();
        Ok(ApprovalRule {
            people: self.approvers.people,
            needs: self.approvers.in_words().to_owned(),
            rules: self.approvers.rules.iter().map(ToString::to_string).collect(),
            is_from_any_source: self.is_from_any_source,
            objection: self.approver(reader, who)?.err().filter(|_| is_known),
            is_first: first.zip(who.name()).is_some_and(|(first, name)| is_same_person(&first.by, name)),
            shortage: self.approvers.shortage(&accounts),
        })
    }
}

/// Leaves out of an open request's row a first approval that no longer counts.
pub(super) fn current(reader: &Reader, mut request: Request) -> Result<Request> {
    if request.row.state == RequestState::Open && request.approval.is_some() {
        let (ask, decision) = shown_content(reader, &request)?;
        let required = Required::of(reader, &request, &ask, decision.as_ref())?;
        if required.map(|required| required.first_approval(reader, &request)).transpose()?.flatten().is_none() {
            request.row.first_approval = None;
        }
    }
    Ok(request)
}

/// Why a decision that was claimed may not leave after all, as its request's note.
pub(super) fn lapse(reader: &Reader, request: &Request, ask: &Ask, decision: &Decision) -> Result<Option<String>> {
    let Some(required) = Required::of(reader, request, ask, Some(decision))? else { return Ok(None) };
    let decider = required.counting(reader, request.row.decided_by.as_deref().unwrap_or_default())?;
    let stands = decider.is_some_and(|account| Some(account.created_at) <= request.row.decided_at)
        && (!required.takes_two() || required.first_approval(reader, request)?.is_some());
    let needs = required.approvers.in_words();
    Ok((!stands)
        .then(|| format!("Nothing was sent: a rule or an account changed before it could be. It needs {needs}.")))
}

/// Whether approving the whole request takes two people.
pub(crate) fn takes_two(reader: &Reader, request: &Request, ask: &Ask) -> Result<bool> {
    Ok(Required::of(reader, request, ask, None)?.is_some_and(|required| required.takes_two()))
}
