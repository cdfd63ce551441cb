//! The demo's agents that park requests. Each has one run under way at most, so the inbox never piles up.

use chrono::TimeDelta;
use fastrand::Rng;
use serde_json::{Value, json};
use watchdesk_console::{Caller, Console, Result, parked};
use watchdesk_model::page::PageRequest;
use watchdesk_model::query::Clock;
use watchdesk_model::request::{Collected, RequestState};
use watchdesk_model::{Execution, StepKind, Summary, Timestamp};

use super::agents::asking;
use super::moment::as_of;
use super::push_news;
use super::run::{Run, Setting, Story};

/// Each story with its runs' `automation`, and the seconds that it rests between two of them.
const ASKERS: [(&str, Story, i64); 4] = [
    ("large-refunds", asking::refund, 45),
    ("back-in-stock", asking::follow_up, 90),
    ("reordering", asking::reorder, 150),
    ("page-refresh", asking::tagline, 240),
];
/// Longer than any story takes to come to its request.
const LEAD: TimeDelta = TimeDelta::seconds(10);
/// How long past its deadline an agent waits to hear of the expiry, which only an engine declares.
const GRACE: TimeDelta = TimeDelta::seconds(60);

/// Lets every agent look for its decision, or start anew. At a launch none of them rests.
pub fn attend(console: &Console, clock: Clock, is_launch: bool) -> Result<()> {
    // Another process must not see a delivered request before its run has been told to the end.
    let Some(_turn) = console.data_dir().try_lock("demo-agents")? else { return Ok(()) };
    for (automation, story, rest) in ASKERS {
        let latest = || -> Result<Option<Summary>> {
            let query = format!("automation:{automation}");
            Ok(console
                .browse
                .list(&Caller::at(clock), &PageRequest { query, limit: 1, ..PageRequest::default() })?
                .rows
                .pop())
        };
        if let Some(start) = latest()?.filter(|run| run.ended_at.is_none()).and_then(|run| run.started_at) {
            Asker { automation, story, start }.look(console, clock.now)?;
        }
        let is_rested = |end: Timestamp| is_launch || end.plus(TimeDelta::seconds(rest)) <= clock.now;
        if latest()?.is_none_or(|run| run.ended_at.is_some_and(is_rested)) {
            Asker { automation, story, start: clock.now.plus(-LEAD) }.look(console, clock.now)?;
        }
    }
    Ok(())
}

/// One run. All of it up to its request follows from its start, so a later launch repeats the same request.
struct Asker {
    automation: &'static str,
    story: Story,
    start: Timestamp,
}

impl Asker {
    fn play(&self, reply: Option<(Timestamp, Value)>) -> Execution {
        let seed = (self.start.micros() / 1000) as u64;
        let (id, setting) = (format!("{}-{seed:x}", self.automation), Setting { reply, ..Setting::default() });
        let run = Run::play(self.story, id, self.start, Rng::with_seed(seed), setting).pop().unwrap_or_default();
        Execution { automation: Some(self.automation.to_owned()), ..run }
    }

    fn look(&self, console: &Console, now: Timestamp) -> Result<()> {
        let run = self.play(None);
        let asking = run.steps.iter().find(|step| step.kind == StepKind::Human);
        let Some((asked_at, mut body)) = asking.and_then(|step| step.started_at.zip(step.input.clone())) else {
            return Ok(());
        };
        (body["id"], body["execution_id"], body["agent"]) = (json!(run.id), json!(run.id), json!(run.agent));
        let request = parked::read(body.to_string().as_bytes())?;
        let life = TimeDelta::seconds(request.expires_in_s.unwrap_or_default() as i64);
        let gives_up_at = asked_at.plus(life + GRACE);
        let (at, reply) = match console.inbox.park(&request)? {
            Collected::Open if now < gives_up_at => return push_news(console, vec![as_of(&run, asked_at)]),
            Collected::Open | Collected::Conflict => {
                console.inbox.withdraw(&request.agent, &request.ask.key)?;
                (now.min(gives_up_at), json!({"state": RequestState::Withdrawn}))
            }
            Collected::Gone(state) => (now.min(gives_up_at), json!({"state": state})),
            // The decision may be younger than this round.
            Collected::Decision(decision) => (now.max(Timestamp::now()), parked::reply(&request, decision)),
        };
        // Its last steps are stored a moment ahead of their time, so that nothing has to be remembered.
        push_news(console, vec![self.play(Some((at, reply)))])
    }
}
