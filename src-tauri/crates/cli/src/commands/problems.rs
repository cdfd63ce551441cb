use std::io::{self, Write};

use chrono_tz::Tz;
use comfy_table::Color;
use serde::Serialize;
use watchdesk_console::view::{Finding, ProblemRow, StandsOut};
use watchdesk_console::{Caller, Console, Error};
use watchdesk_model::marked;
use watchdesk_model::problem::{ProblemId, ProblemState};

use crate::failure::Outcome;
use crate::prompt::Prompt;
use crate::query::QueryArgs;
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, escaped, format, note};

/// Under the table, this many problems get their first findings spelt out.
const EXPLAINED: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: QueryArgs,
    /// The most problems to print, beside those that follow from them
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
    /// Print an array of problems, each with what stands out in its runs
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mark a problem as resolved. A run that begins later brings it back
    Resolve(Verdict),
    /// Keep a problem out of sight, whatever runs follow
    Ignore(Verdict),
    /// Take back resolving or ignoring
    Reopen(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// The problem's id, as `problems` prints it
    #[arg(value_parser = id)]
    id: ProblemId,
    /// Who decides; needed once an account exists
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

#[derive(clap::Args)]
pub struct Verdict {
    #[command(flatten)]
    target: Target,
    /// What was done, or why nothing need be
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// The id of a problem or of an execution
    id: String,
}

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    problem: ProblemRow,
    stands_out: Vec<Finding>,
}

fn id(text: &str) -> Result<ProblemId, &'static str> {
    ProblemId::parse(text).ok_or("a problem's id has 16 hex digits")
}

pub fn list(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let (query, caller) = (args.query.text(), Caller::default());
    let list = console.problems.list(&caller, &query, args.limit)?;
    let stands_out = |problem: &ProblemRow| console.browse.stands_out(&caller, &problem.query);
    if args.json {
        let mut all = Vec::new();
        for mut problem in list.problems {
            let step = problem.example.iter_mut().filter_map(|example| example.step.as_mut());
            step.for_each(|step| *step = marked::render(step).into_owned());
            let StandsOut { findings, .. } = stands_out(&problem)?;
            all.push(Explained { problem, stands_out: findings.into_iter().map(Finding::rendered).collect() });
        }
        writeln!(out, "{}", terminal::json(&all)?)?;
    } else if list.total == 0 {
        note(if query.is_empty() { "No problems." } else { "No problems in the executions that match." });
    } else {
        table(&list.problems, caller.clock.zone, out)?;
        for problem in list.problems.iter().filter(|one| one.caused_by.is_none() && one.state.is_open()).take(EXPLAINED)
        {
            let sentences = stands_out(problem)?.sentences();
            if !sentences.is_empty() {
                writeln!(out, "\nWhat stands out in {}", problem.id)?;
            }
            sentences.iter().take(EXPLAINED).try_for_each(|sentence| writeln!(out, "  {}", escaped(sentence)))?;
        }
    }
    out.flush()?;
    if list.total > args.limit as u64 {
        note(format_args!("Showing {} of {}. Use --limit for more.", args.limit, list.total));
    }
    Ok(())
}

fn table(problems: &[ProblemRow], zone: Tz, out: &mut impl Write) -> io::Result<()> {
    let last = format!("LAST ({zone})");
    let columns = [
        Fixed("ID"),
        Fixed("STATE"),
        Number("RUNS"),
        Number("USERS"),
        Number("WASTED"),
        Fixed("FIRST"),
        Fixed(&last),
        Flexible("PROBLEM"),
    ];
    let cells = problems.iter().map(|one| {
        let is_news = matches!(one.state, ProblemState::New | ProblemState::BackAgain);
        let wasted = one.wasted_cost.map(|cost| format::cost(cost, one.wasted_cost_estimated, one.wasted_cost_partial));
        [
            one.id.to_string().into(),
            Cell::from(one.state.to_string()).coloured(is_news.then_some(Color::DarkRed)),
            one.runs.to_string().into(),
            Cell::optional((one.users > 0).then_some(one.users)),
            Cell::optional(wasted),
            format::time(one.first_seen, zone).into(),
            format::time(one.last_seen, zone).into(),
            format!("{}{}", if one.caused_by.is_some() { "└─ " } else { "" }, one.title).into(),
        ]
    });
    terminal::table(columns, cells, &["FIRST", "WASTED", &last], out)
}

pub fn decide(command: Command, console: &Console, prompt: Prompt) -> Outcome {
    let (Command::Resolve(Verdict { target, .. }) | Command::Ignore(Verdict { target, .. }) | Command::Reopen(target)) =
        &command;
    let by = target.by.as_ref().map_or_else(|| Ok(Caller::default()), |name| prompt.sign_in(console, name))?;
    let (problems, id) = (&console.problems, &target.id);
    Ok(match &command {
        Command::Resolve(Verdict { note, .. }) => problems.resolve(&by, id, note.as_deref().unwrap_or_default()),
        Command::Ignore(Verdict { note, .. }) => problems.ignore(&by, id, note.as_deref().unwrap_or_default()),
        Command::Reopen(_) => problems.reopen(&by, id),
    }?)
}

pub fn report(args: ReportArgs, console: &Console, out: &mut impl Write) -> Outcome {
    let of_problem = ProblemId::parse(&args.id).map(|id| console.problems.problem_report(&Caller::default(), &id, ""));
    let report = match of_problem {
        None | Some(Err(Error::NotFound(_))) => {
            console.problems.execution_report(&console.browse.resolve(&args.id)?)?
        }
        Some(report) => report?,
    };
    Ok(terminal::write_exact(&report, out)?)
}
