use std::io::{self, Write};

use watchdesk_console::view::{Breakdown, Group};
use watchdesk_console::{Caller, Console};
use watchdesk_model::attribute::{Attribute, UnknownField};
use watchdesk_model::marked;

use crate::failure::Outcome;
use crate::query::QueryArgs;
use crate::terminal::Column::{Flexible, Number};
use crate::terminal::format::{cost, duration, figure};
use crate::terminal::{self, Cell, note};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: QueryArgs,
    /// One of revision, environment, model, tool, user, tag, meta.KEY, agent and source
    #[arg(long, value_name = "FIELD", default_value = "agent", value_parser = field)]
    by: String,
    /// List only this many values, those with the most runs [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Print an array with a row for each value
    #[arg(long)]
    json: bool,
}

fn field(text: &str) -> Result<String, UnknownField> {
    Attribute::none_in(text).map(|_| text.to_owned())
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let Breakdown { field, groups, all_groups, scores, .. } =
        console.browse.breakdown(&Caller::default(), &args.query.text(), &args.by, args.limit)?;
    let groups: Vec<_> = groups.into_iter().map(Group::rendered).collect();
    if args.json {
        writeln!(out, "{}", terminal::json(&groups)?)?;
    } else if field == "tool" && !groups.is_empty() {
        tools(&groups, out)?;
    } else if !groups.is_empty() {
        runs(&marked::render(&field).to_uppercase(), &groups, out)?;
    }
    out.flush()?;
    if groups.is_empty() {
        note("No execution matches.");
    } else if all_groups > groups.len() as u64 {
        note(format_args!("{} of {all_groups} values.", groups.len()));
    }
    if let Some(name) = scores.first().filter(|_| !args.json) {
        note(format_args!("SCORE is the mean of \"{}\".", marked::render(name)));
    }
    Ok(())
}

fn value(group: &Group) -> Cell {
    group.value.clone().unwrap_or_else(|| "(none)".to_owned()).into()
}

fn counts(Group { totals, .. }: &Group) -> [Cell; 3] {
    [totals.runs, totals.failed, totals.degraded].map(|count| count.to_string().into())
}

/// Tokens, cost and score.
fn usage(Group { totals, mean_score, .. }: &Group) -> [Cell; 3] {
    let tokens = totals.tokens.map(|tokens| figure(tokens, totals.tokens_partial));
    let spent = totals.cost.map(|amount| cost(amount, totals.cost_estimated, totals.cost_partial));
    [tokens, spent, mean_score.map(|mean| format!("{mean:.2}"))].map(Cell::optional)
}

fn runs(heading: &str, groups: &[Group], out: &mut impl Write) -> io::Result<()> {
    let mut columns = ["", "RUNS", "FAILED", "DEGRADED", "P50", "P95", "TOKENS", "COST", "SCORE"].map(Number);
    columns[0] = Flexible(heading);
    let row = |group: &Group| {
        let ([runs, failed, degraded], [tokens, cost, score]) = (counts(group), usage(group));
        let [p50, p95] = [group.p50_ms, group.p95_ms].map(|time| Cell::optional(time.map(duration)));
        [value(group), runs, failed, degraded, p50, p95, tokens, cost, score]
    };
    terminal::table(columns, groups.iter().map(row), &["SCORE", "P50", "TOKENS"], out)
}

fn tools(groups: &[Group], out: &mut impl Write) -> io::Result<()> {
    let mut columns =
        ["", "CALLS", "ERROR RATE", "CALL P95", "RUNS", "FAILED", "DEGRADED", "TOKENS", "COST", "SCORE"].map(Number);
    columns[0] = Flexible("TOOL");
    let row = |group: &Group| {
        let ([runs, failed, degraded], [tokens, cost, score], tool) = (counts(group), usage(group), &group.tool);
        let mark = if tool.call_times_approximate.is_some() { "≈" } else { "" };
        // A rare error never reads as none.
        let rate =
            |rate: f64| if rate > 0.0 && rate < 0.001 { "<0.1%".to_owned() } else { format!("{:.1}%", rate * 100.0) };
        let p95 = Cell::optional(tool.call_p95_ms.map(|time| format!("{mark}{}", duration(time))));
        let (calls, rate) = (Cell::optional(tool.calls), Cell::optional(tool.error_rate.map(rate)));
        [value(group), calls, rate, p95, runs, failed, degraded, tokens, cost, score]
    };
    terminal::table(columns, groups.iter().map(row), &["SCORE", "TOKENS", "COST"], out)
}
