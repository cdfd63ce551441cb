use std::io::Write;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use indicatif::MultiProgress;
use watchdesk_console::view::Health;
use watchdesk_console::{Console, Result, SyncOutcome};
use watchdesk_model::source::SyncProgress;

use crate::failure::{Failure, Outcome};
use crate::terminal::format::counted;
use crate::terminal::{escaped, note, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The source to sync [default: all that are not paused]
    name: Option<String>,
    /// Also load the next 30 days of older runs
    #[arg(long)]
    older: bool,
}

pub async fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let names: Vec<_> = match args.name {
        Some(name) => vec![name],
        None => {
            let active =
                console.sources.sources()?.fetched.into_iter().filter(|source| source.health != Health::Paused);
            active.map(|source| source.config.name).collect()
        }
    };
    if names.is_empty() {
        note("No source is active. See `watchdesk source list`, or add one with `watchdesk source add`.");
        return Ok(());
    }
    let bars = MultiProgress::new();
    let mut passes: FuturesUnordered<_> =
        names.iter().map(async |name| (name, pass(console, name, args.older, &bars).await)).collect();
    let (mut failed, mut printed) = (0, Ok(()));
    while let Some((name, outcome)) = passes.next().await {
        let (fetched, problem) = match outcome {
            Ok(SyncOutcome { fetched, problem }) => (fetched, problem.map(|problem| problem.message)),
            Err(error) => (0, Some(error.to_string())),
        };
        bars.suspend(|| {
            if fetched > 0 || problem.is_none() {
                let line = format!("{}: fetched {}.", escaped(name), counted(fetched, "execution"));
                printed = writeln!(out, "{line}").and_then(|()| out.flush());
            }
            if let Some(problem) = problem {
                failed += 1;
                note(format_args!("{name}: {problem}"));
            }
        });
    }
    if failed > 0 { Err(Failure::Failed(format!("{} failed", counted(failed, "source")))) } else { Ok(printed?) }
}

async fn pass(console: &Console, name: &str, older: bool, bars: &MultiProgress) -> Result<SyncOutcome> {
    if older {
        console.sources.load_older(name)?;
    }
    let bar = bars.add(progress("{spinner} Syncing {prefix}{msg}").with_prefix(escaped(name)));
    let show = |SyncProgress { fetched, found }| bar.set_message(format!(": {fetched} of {found}"));
    let outcome = console.sync.sync_once(name, show).await;
    bar.finish_and_clear();
    outcome
}
