//! Finds the span of each call that a coding agent logged. Its records name another span or none, so they are
//! matched by the call's id, or else by name and time.

use std::cmp::Reverse;

use serde_json::Value;
use watchdesk_model::logs::{LogPart, Logs};
use watchdesk_model::{Outline, Status, Step, StepKind, Timestamp};

use super::joining::{has_part, is_alone, records};
use super::run::{Run, StoredRun};
use crate::otlp::coding_agents::{self, MODEL_CALL, TOOL_CALL, TURN};

/// A call is compared with this many that end before it, and as many that end after it.
const NEIGHBOURS: usize = 64;
/// In microseconds: how far apart two records of one call may be for rounding, for a record that is written just
/// before or after the call, and where their tokens agree.
const ROUNDING: i64 = 5000;
const BESIDE: i64 = 250_000;
const ALIKE: i64 = 5_000_000;

pub fn pair<S: StoredRun>(run: &mut Run<S>) -> Result<(), S::Error> {
    let outlines = run.outlines()?;
    pair_calls(run, &outlines, MODEL_CALL, |step| step.kind == StepKind::Model)?;
    pair_calls(run, &outlines, TOOL_CALL, Outline::is_tool_like)?;
    pair_turn(run, &outlines)?;
    let outlines = run.outlines()?;
    borrow_statuses(run, &outlines)
}

/// Start and end, in microseconds.
#[derive(Clone, Copy)]
struct Period(i64, i64);

impl Period {
    fn of(started_at: Option<Timestamp>, ended_at: Option<Timestamp>) -> Self {
        let micros = |time: Option<Timestamp>| time.map_or(0, Timestamp::micros);
        Self(micros(started_at.or(ended_at)), micros(ended_at.or(started_at)))
    }

    fn of_outline(step: &Outline) -> Self {
        Self::of(step.started_at, step.ended_at)
    }

    fn gap(self, other: Self) -> i64 {
        (self.0 - other.1).max(other.0 - self.1).max(0)
    }
}

fn pair_calls<S: StoredRun>(
    run: &mut Run<S>,
    outlines: &[Outline],
    made: &str,
    is_call: fn(&Outline) -> bool,
) -> Result<(), S::Error> {
    let mut calls: Vec<_> = outlines.iter().filter(|step| is_call(step)).collect();
    calls.sort_by_key(|step| (Period::of_outline(step).1, &step.id));
    let (logged, spans): (Vec<&Outline>, Vec<&Outline>) = calls.into_iter().partition(|step| step.id.starts_with(made));

    let mut pairs = Vec::new();
    for part in outlines.iter().filter(|step| step.id.starts_with(made)) {
        let period = Period::of_outline(part);
        // What only announces a call may join the record of its end too.
        let pools = [&spans[..], if is_call(part) && part.status != Status::Cancelled { &[] } else { &logged }];
        for pool in pools {
            let middle = pool.partition_point(|step| Period::of_outline(step).1 < period.1);
            for whole in &pool[middle.saturating_sub(NEIGHBOURS)..pool.len().min(middle + NEIGHBOURS)] {
                let is_new = whole.id != part.id && (run.has_changed(&part.id) || run.has_changed(&whole.id));
                if is_new && is_worth_reading(run, part, whole)? {
                    run.load(&whole.id)?;
                    pairs.extend(distance(run, &part.id, &whole.id).map(|distance| (distance, &part.id, &whole.id)));
                }
            }
        }
    }
    pairs.sort();
    for (_, part, whole) in pairs {
        // Either may have been taken by now.
        if distance(run, part, whole).is_some() {
            run.absorb(part, whole)?;
        }
    }
    Ok(())
}

/// A model call may hold a long history, so what can be ruled out by its row is.
fn is_worth_reading<S: StoredRun>(run: &mut Run<S>, part: &Outline, whole: &Outline) -> Result<bool, S::Error> {
    let has_id = run.load(&part.id)?.and_then(coding_agents::call_id).is_some();
    let checksum = |step: &Outline| step.span.as_ref()?.call_id;
    Ok(match checksum(part).zip(checksum(whole)) {
        Some((one, other)) if whole.is_tool_like() => one == other,
        _ if whole.is_tool_like() => part.name == whole.name,
        _ => {
            let (own, other) = (Period::of_outline(part), Period::of_outline(whole));
            has_id || own.gap(other) <= ALIKE || other.0 == other.1
        }
    })
}

/// `None` unless the two can be one call. The least is the likeliest.
fn distance<S: StoredRun>(run: &Run<S>, part: &str, whole: &str) -> Option<impl Ord + use<S>> {
    let (part, whole) = (run.get(part)?, run.get(whole)?);
    let (own, other) = (Period::of(part.started_at, part.ended_at), Period::of(whole.started_at, whole.ended_at));
    let is_known = records(part).iter().any(|one| records(whole).iter().any(|other| one.digest == other.digest));
    let same_id = coding_agents::call_id(part).zip(coding_agents::call_id(whole)).map(|(one, other)| one == other);
    let (is_end, is_tool) = (has_part(part, LogPart::Call), whole.kind != StepKind::Model);
    let went_well = |step: &Step| step.status == Status::Completed;
    let fits = match same_id {
        _ if is_known => true,
        _ if is_end && (has_part(whole, LogPart::Call) || is_alone(whole)) => false,
        _ if is_end && !is_tool && went_well(part) != went_well(whole) => false,
        Some(same) => same,
        // Some log a tool call only when the last one beside it has ended.
        None if is_tool => part.name == whole.name,
        None if is_end => {
            let is_alike = part.input_tokens.is_some() && part.input_tokens == whole.input_tokens;
            own.gap(other) <= if is_alike { ALIKE } else { ROUNDING }
        }
        // The end of a call may be logged without its duration.
        None if has_part(part, LogPart::Request) => {
            own.0 <= other.1 && (own.gap(other) <= BESIDE || other.0 == other.1)
        }
        None => own.gap(other) <= BESIDE,
    };
    let differs = |one: Option<&Value>, other: Option<&Value>| one.zip(other).is_some_and(|(one, other)| one != other);
    let has_other_input = is_tool && differs(part.input.as_ref(), whole.input.as_ref());
    let has_other_model =
        differs(part.attributes.get("gen_ai.request.model"), whole.attributes.get("gen_ai.request.model"));
    let is_span = !is_alone(whole);
    let rank = (!is_known, same_id.is_none(), has_other_input || has_other_model, own.gap(other), !is_span);
    fits.then_some((rank, (own.1 - other.1).abs()))
}

/// The step that logs made for the turn gives way to the turn's span.
fn pair_turn<S: StoredRun>(run: &mut Run<S>, outlines: &[Outline]) -> Result<(), S::Error> {
    let Some(made) = outlines.iter().find(|step| step.id == TURN) else { return Ok(()) };
    let logged_at = run.load(TURN)?.and_then(|turn| records(turn).first()).map(|record| (record.nanos / 1000) as i64);
    let period = logged_at.filter(|_| made.started_at.is_none()).map_or(Period::of_outline(made), |at| Period(at, at));
    let mut spans = turns(run, outlines)?;
    spans.retain(|step| step.id != TURN);
    let Some(span) = spans.into_iter().min_by_key(|step| (period.gap(Period::of_outline(step)), step.started_at))
    else {
        return Ok(());
    };
    run.absorb(TURN, &span.id)?;
    for child in outlines.iter().filter(|step| step.parent_id.as_deref() == Some(TURN)) {
        if let Some(child) = run.change(&child.id)? {
            child.parent_id = Some(span.id.clone());
        }
    }
    Ok(())
}

fn turns<'a, S: StoredRun>(run: &mut Run<S>, outlines: &'a [Outline]) -> Result<Vec<&'a Outline>, S::Error> {
    let mut found = Vec::new();
    for step in outlines.iter().filter(|step| step.kind == StepKind::Agent) {
        found.extend(run.load(&step.id)?.is_some_and(coding_agents::is_turn).then_some(step));
    }
    Ok(found)
}

/// A turn ends as its last model call did, and a tool call as its execution. Neither says so itself.
fn borrow_statuses<S: StoredRun>(run: &mut Run<S>, outlines: &[Outline]) -> Result<(), S::Error> {
    let has_outcome = |step: &&Outline| step.status != Status::Completed || step.output_tokens.is_some();
    let calls = outlines.iter().filter(|step| step.kind == StepKind::Model && step.status.is_finished());
    let mut calls: Vec<_> = calls.filter(has_outcome).collect();
    calls.sort_by_key(|step| Reverse((step.ended_at, step.status == Status::Completed, &step.id)));
    for turn in turns(run, outlines)? {
        let period = Period::of_outline(turn);
        for call in calls.iter().filter(|call| period.gap(Period::of_outline(call)) <= ROUNDING).take(NEIGHBOURS) {
            if !run.load(&call.id)?.is_some_and(coding_agents::is_side_call) {
                borrow_status(run, &turn.id, call)?;
                break;
            }
        }
    }
    for execution in outlines.iter().filter(|step| step.status == Status::Failed && coding_agents::runs_tool(step)) {
        if let Some(tool) =
            execution.parent_id.as_ref().filter(|id| run.has_changed(id) || run.has_changed(&execution.id))
        {
            borrow_status(run, tool, execution)?;
        }
    }
    Ok(())
}

fn borrow_status<S: StoredRun>(run: &mut Run<S>, id: &str, from: &Outline) -> Result<(), S::Error> {
    let has_failed = from.status == Status::Failed;
    let error = if has_failed { run.load(&from.id)?.and_then(|step| step.error.clone()) } else { None };
    let Some(step) = run.load(id)? else { return Ok(()) };
    let has_none = step.status == Status::Completed || step.logs.as_ref().is_some_and(|logs| logs.borrowed_status);
    // A turn's span that does fail gives only the error's type.
    let error_type = step.attributes.get("error.type").and_then(Value::as_str);
    let lacks_reason = has_failed && step.status == Status::Failed && step.error.as_deref() == error_type;
    if (has_none || lacks_reason)
        && (step.status, &step.error) != (from.status, &error)
        && let Some(step) = run.change(id)?
    {
        (step.status, step.error) = (from.status, error);
        step.logs.get_or_insert_default().borrowed_status = has_none && from.status != Status::Completed;
        step.logs.take_if(|logs| *logs == Logs::default());
    }
    Ok(())
}
