use std::io::Write;

use watchdesk_console::Console;

use crate::failure::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The source that has the runs
    source: String,
    /// The source's own ids, such as those of A2A tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub async fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    for id in console.sync.track(&args.source, &args.ids).await? {
        writeln!(out, "{id}")?;
    }
    Ok(())
}
