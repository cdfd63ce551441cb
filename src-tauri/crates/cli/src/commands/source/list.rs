use std::io::Write;

use watchdesk_console::view::Health;
use watchdesk_console::{Console, system_zone};

use crate::failure::Outcome;
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, Table, escaped, format, note};

#[derive(clap::Args)]
pub struct Args {
    /// Print an object with the arrays `fetched` and `received`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let (sources, zone) = (console.sources.sources()?, system_zone());
    if args.json {
        return Ok(writeln!(out, "{}", terminal::json(&sources)?)?);
    }
    if sources.fetched.is_empty() && sources.received.is_empty() {
        note("No sources yet. Add one with `watchdesk source add`.");
        return Ok(());
    }
    let fetched = sources.fetched.iter().map(|source| {
        let colour = (source.health == Health::Failing).then_some(console::Color::Red);
        [
            source.config.name.clone().into(),
            source.config.kind.clone().into(),
            Cell::from(source.health.to_string()).coloured(colour),
            Cell::optional(source.last_sync_at.map(|at| format::time(at, zone))),
            source.executions.to_string().into(),
            source.config.url.clone().into(),
        ]
    });
    let received = sources.received.iter().map(|source| {
        let (seen, unknown) = (format::time(source.last_seen_at, zone), || format::UNKNOWN.to_owned());
        [source.name.clone(), "received".into(), unknown(), seen, source.executions.to_string(), unknown()]
            .map(Cell::from)
    });
    let updated = format!("UPDATED ({zone})");
    let columns =
        [Fixed("NAME"), Fixed("KIND"), Fixed("HEALTH"), Fixed(&updated), Number("EXECUTIONS"), Flexible("URL")];
    Table::new(columns, fetched.chain(received)).write(out)?;
    for source in &sources.fetched {
        if let Some(problem) = &source.problem {
            writeln!(out, "\n{}", escaped(&format!("{}: {}", source.config.name, problem.message)))?;
        }
    }
    Ok(())
}
