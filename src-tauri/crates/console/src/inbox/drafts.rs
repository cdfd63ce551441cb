//! Turns what a person typed into a decision that the request allows.

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;
use watchdesk_formats::json;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked::{self, Mask};
use watchdesk_model::request::{Ask, Call, Decision, Verb, Verdict};
use watchdesk_model::{Risk, pointer};
use watchdesk_privacy::Masker;

use super::originals::{LABEL, Originals, payloads, rendered};
use crate::view::{Draft, Problem, VerdictDraft};
use crate::{Error, Result};

const MOST_PROBLEMS: usize = 50;

fn problem(path: impl ToString, message: impl ToString) -> Problem {
    Problem { call: None, path: path.to_string(), message: message.to_string() }
}

/// It follows no reference outside the schema itself.
pub(super) fn validator(schema: &Value) -> Result<Validator> {
    jsonschema::options().should_validate_formats(true).build(schema).map_err(|error| {
        let at = error.instance_path().to_string();
        let at = if at.is_empty() { String::new() } else { format!(" at {}", watchdesk_privacy::detect::redact(&at)) };
        Error::Invalid(format!("`schema` is not a valid JSON Schema{at}, or refers to another document"))
    })
}

fn parse(text: &str) -> std::result::Result<Value, Problem> {
    json::read(text.as_bytes()).map_err(|error| problem("", format!("This cannot be sent ({error}).")))
}

fn verdict(call: &Call, draft: &VerdictDraft) -> std::result::Result<Verdict, Problem> {
    let verdict = match draft {
        VerdictDraft::Approve => Verdict::Approve,
        VerdictDraft::Reject { reason } => Verdict::Reject(reason.trim().to_owned()),
        VerdictDraft::Respond { message } if message.trim().is_empty() => {
            return Err(problem("", "Type the response."));
        }
        VerdictDraft::Respond { message } => Verdict::Respond(message.clone()),
        VerdictDraft::Edit { json } => match parse(json)? {
            edited if call.arguments.is_object() && !edited.is_object() => {
                return Err(problem("", "The arguments must stay a JSON object."));
            }
            edited if edited == rendered(&call.arguments) && call.verbs.contains(&Verb::Approve) => Verdict::Approve,
            edited => Verdict::Edit(edited),
        },
    };
    if call.verbs.contains(&verdict.verb()) { Ok(verdict) } else { Err(not_taken(verdict.verb())) }
}

fn not_taken(verb: Verb) -> Problem {
    problem("", format!("This request does not take \"{verb}\"."))
}

/// The decision, in plain text with labels for the masks of `shown`, or else what is wrong with the draft.
pub(super) fn read(shown: &Ask, draft: &Draft) -> std::result::Result<Decision, Vec<Problem>> {
    let decision = match draft {
        Draft::Verdicts { verdicts } if verdicts.len() != shown.calls.len() || verdicts.is_empty() => {
            Err(problem("", format!("This request has {} calls, and each needs its own verdict.", shown.calls.len())))
        }
        Draft::Verdicts { verdicts } => {
            let each = shown.calls.iter().zip(verdicts).zip(0..).map(|((call, draft), index)| {
                verdict(call, draft).map_err(|problem| Problem { call: Some(index), ..problem })
            });
            each.collect::<std::result::Result<_, _>>().map(Decision::Verdicts)
        }
        Draft::Text { text } if text.trim().is_empty() => Err(problem("", "Type an answer.")),
        Draft::Text { text } => Ok(Decision::Answer(text.as_str().into())),
        Draft::Json { json } => parse(json).map(Decision::Answer),
        Draft::Accept => Ok(Decision::Accept),
        Draft::Decline => Ok(Decision::Decline),
        Draft::Cancel => Ok(Decision::Cancel),
        Draft::Skip => Ok(Decision::Skip),
        Draft::Agree { .. } => Err(problem("", "The first approval has changed. Look at the request again.")),
    };
    let mut decision = decision.map_err(|problem| vec![problem])?;
    let mut problems = foreign_labels(shown, &mut decision);
    if !matches!(decision, Decision::Verdicts(_)) {
        problems.extend(decision.verbs().into_iter().filter(|verb| !shown.verbs.contains(verb)).map(not_taken));
    }
    for (call, schema, typed) in with_schemas(shown, &decision) {
        problems.extend(misfits(&rendered(schema), typed).into_iter().map(|problem| Problem { call, ..problem }));
    }
    if problems.is_empty() { Ok(decision) } else { Err(problems) }
}

/// The answer or each edit that has a schema to fit: its call, that schema, and what was typed.
fn with_schemas<'a>(ask: &'a Ask, decision: &'a Decision) -> Vec<(Option<u32>, &'a Value, &'a Value)> {
    let edit = |((call, verdict), index): ((&'a Call, &'a Verdict), u32)| match verdict {
        Verdict::Edit(arguments) => Some((Some(index), call.schema.as_ref()?, arguments)),
        _ => None,
    };
    match decision {
        Decision::Answer(answer) => ask.schema.iter().map(|schema| (None, schema, answer)).collect(),
        Decision::Verdicts(verdicts) => ask.calls.iter().zip(verdicts).zip(0..).filter_map(edit).collect(),
        _ => Vec::new(),
    }
}

/// What stands behind a label is not known yet, so it is checked in [`finish`].
fn misfits(schema: &Value, answer: &Value) -> Vec<Problem> {
    let Ok(validator) = validator(schema) else { return Vec::new() };
    let errors = validator
        .iter_errors(answer)
        .filter(|error| !error.instance().as_str().is_some_and(|text| text.contains(LABEL)));
    let each = errors.take(MOST_PROBLEMS).map(|error| match error.kind() {
        ValidationErrorKind::Required { property } => {
            let field = pointer(&[property.as_str().unwrap_or_default().to_owned()]);
            problem(format!("{}{field}", error.instance_path()), "This is required.")
        }
        _ => problem(error.instance_path(), format!("{}.", error.masked_with("This"))),
    });
    each.collect()
}

/// A label copied from somewhere else would reach the agent as it is, in place of the value that was meant.
fn foreign_labels(shown: &Ask, decision: &mut Decision) -> Vec<Problem> {
    let (own, mut problems) = (rendered(&payloads(shown)).to_string(), Vec::new());
    decision.visit(&mut |path: &[String], _: Role, text: &mut String| {
        let mut labels = text.match_indices(LABEL).filter_map(|(at, _)| text[at..].split_inclusive(']').next());
        if labels.any(|label| !own.contains(label)) {
            problems.push(problem(
                pointer(&path[1..]),
                "This mask is not one of this request's, so its value cannot be sent.",
            ));
        }
    });
    problems
}

pub(super) fn needs_confirmation(shown: &Ask, decision: &Decision) -> bool {
    let Decision::Verdicts(verdicts) = decision else { return false };
    shown.calls.iter().zip(verdicts).any(|(call, verdict)| call.risk == Some(Risk::High) && verdict.lets_run())
}

pub(super) fn masks(shown: &Ask) -> Vec<Mask> {
    let mut masks = Vec::new();
    shown.clone().visit(&mut |_: &[String], _: Role, text: &mut String| masks.extend(marked::masks(text)));
    masks
}

/// The decision as marked text, with its labels as the masks of `shown` that they stand for.
pub(super) fn marked(mut decision: Decision, shown: &Ask) -> Decision {
    let masks = masks(shown);
    decision.visit(&mut |_: &[String], _: Role, text: &mut String| {
        *text = marked::escape(text).into_owned();
        if text.contains(LABEL) {
            *text = masks.iter().fold(text.clone(), |text, mask| text.replace(&mask.label(), &mask.mark()));
        }
    });
    decision
}

/// The reverse of [`marked`].
pub(super) fn unmarked(mut decision: Decision) -> Decision {
    decision.visit(&mut |_: &[String], _: Role, text: &mut String| *text = marked::render(text).into_owned());
    decision
}

/// Equal for the same decision, whatever the order of its keys.
pub(super) fn digest(masker: &Masker, decision: &Decision) -> String {
    let mut json = serde_json::json!(decision);
    json.sort_all_objects();
    masker.batch().digest(&json.to_string())
}

/// What is sent: each label replaced by its original from the re-read, and checked against the schema in clear.
/// The reason why it cannot be sent quotes nothing.
pub(super) fn finish(
    masker: &Masker,
    decision: Decision,
    shown: &Ask,
    clear: &Ask,
) -> std::result::Result<Decision, String> {
    let decision = Originals::new(masker, shown, clear).restore(decision, shown, clear).ok_or(
        "Nothing was sent: a masked value that was moved could not be matched to its original. Leave it in its place, or type it in full.",
    )?;
    let misfits = |schema, typed| validator(schema).is_ok_and(|validator| !validator.is_valid(typed));
    if with_schemas(clear, &decision).into_iter().any(|(_, schema, typed)| misfits(schema, typed)) {
        return Err("Nothing was sent: with its masked values put back, it does not fit the schema.".to_owned());
    }
    Ok(decision)
}
