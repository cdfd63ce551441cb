use std::io::Write;

use watchdesk_console::{Caller, Console, ExportFormat};

use crate::failure::Outcome;
use crate::query::QueryArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: QueryArgs,
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Whole executions in the own format, which imports again
    Jsonl,
    /// One summary a row, safe to open in a spreadsheet
    Csv,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let format = match args.format {
        Format::Jsonl => ExportFormat::JsonLines,
        Format::Csv => ExportFormat::Csv,
    };
    console.exports.export(&Caller::default(), &args.query.text(), format, out)?;
    Ok(())
}
