mod lineage;
mod notes;
mod observed;
mod requests;
mod steps;

use std::io::{self, Write};

use serde_json::{Value, json};
use watchdesk_console::view::Dimension;
use watchdesk_console::{Console, Error, Rendered, system_zone};
use watchdesk_model::folded::{self, Unfolding};
use watchdesk_model::query::Field;
use watchdesk_model::{Execution, ExecutionId, Summary, marked};

use crate::failure::Outcome;
use crate::terminal::{self, escaped, format};

/// A longer section is cut, and says so.
const SECTION_LINES: usize = 40;
const LINE_CHARS: usize = 400;

#[derive(clap::Args)]
pub struct Args {
    /// Watchdesk's id or, if only one execution has it, the source's
    id: String,
    /// Print everything, with each step's input and output
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let id = console.browse.resolve(&args.id)?;
    write(args, &id, console, out)?;
    out.flush()?;
    // A script must not take a part for the whole.
    if console.browse.read_run(&id, |run| Ok(run.is_damaged()))? {
        return Err(Error::damaged_runs("is shown only in part", [id]).into());
    }
    Ok(())
}

fn write(args: Args, id: &ExecutionId, console: &Console, out: &mut impl Write) -> Outcome {
    let shown = console.exports.rendered_head(id)?;
    let asked = requests::rows(console, &shown.summary.id)?;
    let view = console.browse.execution(&shown.summary.id)?;
    let below = view.child_warnings;
    let failed_step = view.failed_step.map(|step| [step.id, step.name].map(|text| marked::render(&text).into_owned()));
    if args.json {
        let own = [
            ("failed_step".to_owned(), failed_step.map(|[id, name]| json!({"id": id, "name": name})).into()),
            ("requests".to_owned(), asked.iter().map(requests::json).collect()),
        ];
        let more = own.into_iter().chain(below.fields()).chain(view.observed.fields()).collect();
        return Ok(console.exports.show(&shown.summary.id, more, &mut terminal::JsonWriter(out))?);
    }
    facts(&shown, failed_step.map(|[_, name]| name), out)?;
    section("Scores", &dimensions(&view.dimensions, Field::Score), out)?;
    section("Notes", &notes::text(&view.notes), out)?;
    section("Metadata", &dimensions(&view.dimensions, Field::Meta), out)?;
    let Execution { diagnostics, input_agent_visibility, conclusion, .. } = &shown.execution;
    // A long traceback is cut before its exception, so that comes first.
    let exception = view.exception.filter(|line| !view.error.as_ref().is_some_and(|all| all.starts_with(line)));
    let error: Vec<_> = exception.iter().chain(&view.error).map(|text| marked::render_without_media(text)).collect();
    section("Error", &error.join("\n\n"), out)?;
    let diagnostics: Vec<_> = diagnostics.iter().map(|one| format!("{}: {}", one.level, one.message)).collect();
    section("Diagnostics", &diagnostics.join("\n"), out)?;
    section("Warnings in child runs", &lineage::warnings(&below), out)?;
    if !requests::write(console, &asked, out)? {
        payload("Waiting on", &shown.execution.waiting_on, out)?;
    }
    payload("Input", &shown.execution.input, out)?;
    let paths = input_agent_visibility.iter().map(|one| format!("{:13}  {}", one.treatment, one.path));
    let paths: Vec<_> = paths.chain(observed::rules(&view.observed)).collect();
    section("What the agent could receive", &paths.join("\n"), out)?;
    section("Observed in the input of model calls", &observed::values(&view.observed), out)?;
    payload("Output", &shown.execution.output, out)?;
    section("Conclusion", conclusion.as_deref().unwrap_or_default(), out)?;
    lineage::write(&console.browse.lineage(&shown.summary.id)?, &shown, out)?;
    Ok(steps::write(&shown, &console.settings.prices()?, out)?)
}

fn facts(
    Rendered { summary, execution, .. }: &Rendered,
    failed_at: Option<String>,
    out: &mut impl Write,
) -> io::Result<()> {
    let zone = system_zone();
    let time = |time| format!("{} {zone}", format::time(time, zone));
    let known = |count: Option<u64>| count.map_or("unknown".into(), |count| count.to_string());
    let (input, output) = (summary.input_tokens, summary.output_tokens);
    let tokens = input.or(output).map(|_| format!("{} in, {} out", known(input), known(output)));
    let cost = summary.cost.map(|cost| format::cost(cost, summary.cost_estimated, summary.cost_partial));
    let own_word = execution.source_status.as_ref().filter(|word| **word != summary.status.to_string());
    let facts = [
        ("Id", Some(summary.id.to_string())),
        ("Source", Some(format!("{} ({})", summary.source, summary.external_id))),
        ("Status", Some(own_word.map_or(summary.status.to_string(), |word| format!("{} ({word})", summary.status)))),
        ("Degraded", summary.degraded.then(|| degradation(summary))),
        ("Failed at", failed_at),
        ("Agent", summary.agent.clone()),
        ("Revision", execution.revision.clone()),
        ("Environment", execution.environment.clone()),
        ("User", summary.user_id.clone()),
        ("Tags", (!summary.tags.is_empty()).then(|| summary.tags.join(", "))),
        ("Labels", (!summary.labels.is_empty()).then(|| summary.labels.join(", "))),
        ("Subject", summary.subject.clone()),
        ("Started", summary.started_at.map(time)),
        ("First seen", (summary.started_at.is_none() || summary.from_future).then(|| time(summary.first_seen_at))),
        ("Took", summary.duration_ms.map(format::duration)),
        ("Model", summary.model.clone()),
        ("Tokens", tokens.map(|tokens| format::saying_partial(tokens, summary.tokens_partial))),
        (
            "Of those",
            format::token_parts([summary.cached_tokens, summary.cache_write_tokens, summary.reasoning_tokens]),
        ),
        ("Cost", cost.map(|cost| format::saying_partial(cost, summary.cost_partial))),
        ("Conversation", summary.conversation_id.clone()),
        ("Parent", execution.parent_id.clone()),
        ("Run type", execution.run_type.clone()),
        ("Headless", execution.headless.map(|headless| if headless { "yes" } else { "no" }.to_owned())),
        ("Delivery", execution.delivery_status.clone()),
        ("Visibility", summary.visibility.map(|visibility| visibility.to_string())),
        ("Leaks", (summary.leak_count > 0).then(|| format::counted(summary.leak_count.into(), "value"))),
    ];
    let mut known = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
    known.try_for_each(|(label, value)| writeln!(out, "{label:12}  {}", escaped(&value)))
}

fn degradation(summary: &Summary) -> String {
    let counts = [(summary.failed_tool_calls, "failed tool call"), (summary.loops, "loop")];
    let counted = counts.into_iter().filter(|(count, _)| *count > 0);
    counted.map(|(count, noun)| format::counted(count.into(), noun)).collect::<Vec<_>>().join(", ")
}

fn dimensions(all: &[Dimension], field: Field) -> String {
    let line = |Dimension { key, value, comment, .. }: &Dimension| {
        let comment = comment.as_ref().map(|comment| format!(" · {comment}")).unwrap_or_default();
        marked::render(&marked::preview(&format!("{}: {value}", key.as_deref().unwrap_or_default()))).into_owned()
            + &marked::render(&comment)
    };
    all.iter().filter(|one| one.field == field).map(line).collect::<Vec<_>>().join("\n")
}

fn payload(title: &str, value: &Option<Value>, out: &mut impl Write) -> io::Result<()> {
    match value {
        None => Ok(()),
        Some(Value::String(text)) => section(title, folded::text_in(text).unwrap_or(text), out),
        Some(value) => section(title, &serde_json::to_string_pretty(&Unfolding(value))?, out),
    }
}

/// Indented, so that no line of a payload can pass for one of ours.
fn section(title: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{title}")?;
    let mut lines = text.lines();
    let mut is_cut = false;
    for line in lines.by_ref().take(SECTION_LINES) {
        let cut = line.char_indices().nth(LINE_CHARS).map(|(at, _)| format!("{}…", &line[..at]));
        is_cut |= cut.is_some();
        writeln!(out, "{}", format!("  {}", escaped(cut.as_deref().unwrap_or(line))).trim_end())?;
    }
    if is_cut || lines.next().is_some() {
        writeln!(out, "  … (--json has all of it)")?;
    }
    Ok(())
}
