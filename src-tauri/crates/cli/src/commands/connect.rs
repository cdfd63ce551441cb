use std::io::Write;
use std::net::SocketAddr;

use clap::builder::PossibleValuesParser;
use watchdesk_console::view::{Gap, Guide, Sender};
use watchdesk_console::{Caller, Console, framework_names};
use watchdesk_model::address::parse_address;
use watchdesk_model::marked;

use crate::failure::Outcome;
use crate::terminal::format::counted;
use crate::terminal::{self, escaped, note};

#[derive(clap::Args)]
pub struct Args {
    /// What the agent is written with, or traced by
    #[arg(value_parser = PossibleValuesParser::new(framework_names()))]
    framework: Option<String>,
    /// Where Watchdesk listens. The lines for an address other than loopback hold the token [default: the HTTPS address of a running `serve`, or else 127.0.0.1:4318]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Print the lines as an object, or an array with each sender's run and gaps
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let Some(name) = &args.framework else { return senders(args.json, console, out) };
    for guide in console.connect.guides_for(args.listen)?.iter().filter(|guide| guide.name == *name) {
        writeln!(out, "{}", if args.json { terminal::json(guide)? } else { lines(guide) })?;
    }
    Ok(())
}

fn lines(guide: &Guide) -> String {
    let parts = guide.parts.iter().map(|part| format!("{}:\n\n{}", part.title, part.text));
    parts.chain(guide.note.clone()).collect::<Vec<_>>().join("\n\n")
}

fn senders(as_json: bool, console: &Console, out: &mut impl Write) -> Outcome {
    let rendered = |gap: Gap| Gap { title: marked::render(&gap.title).into_owned(), ..gap };
    let senders = console.connect.arrivals(&Caller::default())?.senders.into_iter();
    let senders: Vec<_> = senders
        .map(|Sender { run, gaps }| Sender { run: run.rendered(), gaps: gaps.into_iter().map(rendered).collect() })
        .collect();
    if as_json {
        return Ok(writeln!(out, "{}", terminal::json(&senders)?)?);
    }
    for Sender { run, gaps } in &senders {
        let (steps, calls) = (counted(run.step_count.into(), "step"), counted(run.model_calls.into(), "model call"));
        writeln!(out, "{}: {steps} with {calls} in {}", escaped(&run.source), run.id)?;
        for Gap { title, advice, .. } in gaps {
            writeln!(out, "  {}. {advice}", escaped(title))?;
        }
        if gaps.is_empty() {
            writeln!(out, "  Nothing is missing.")?;
        }
    }
    if senders.is_empty() {
        let names = framework_names().join(", ");
        note(format_args!("No trace is among the latest executions. For the lines to send one, name one of {names}."));
    }
    Ok(())
}
