use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::view::ImportReport;
use watchdesk_console::{Console, Input};

use crate::failure::{Failure, Outcome};
use crate::terminal::format::counted;
use crate::terminal::{note, progress};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for stdin. The format is detected
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// File the executions under this source [default: each document's own, else "import"]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Read a platform's own JSON through this mapping: a TOML file, or "flows"
    #[arg(long, value_name = "FILE")]
    mapping: Option<String>,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let input = |path: PathBuf| if path.as_os_str() == "-" { Input::Stdin } else { Input::Path(path) };
    let inputs: Vec<_> = args.files.into_iter().map(input).collect();
    let bar = progress("{spinner} Importing: {bytes}{prefix}, {msg}");
    let mut so_far = None;
    let report = console.ingest.import_with(&inputs, args.source.as_deref(), args.mapping.as_deref(), |report| {
        bar.set_position(report.bytes_read);
        let percent = report.bytes_total.and_then(|total| (report.bytes_read * 100).checked_div(total));
        bar.set_prefix(percent.map(|percent| format!(" ({percent}%)")).unwrap_or_default());
        bar.set_message(kept(report));
        so_far = (report.executions > 0).then(|| kept(report));
    });
    bar.finish_and_clear();
    let report = report.inspect_err(|_| so_far.iter().for_each(|kept| note(format_args!("Imported only {kept}."))))?;

    report.rejections.iter().for_each(note);
    if report.erased > 0 {
        note(format_args!("Left out {} that an admin erased.", counted(report.erased, "execution")));
    }
    if report.log_records_left_out > 0 {
        note(format_args!("Left out {} with no step to join.", counted(report.log_records_left_out, "log record")));
    }
    let printed = writeln!(out, "Imported {}.", kept(&report)).and_then(|()| out.flush());
    if report.rejected == 0 {
        return Ok(printed?);
    }
    let listed = report.rejections.len() as u64;
    let more = if listed < report.rejected { format!("; the first {listed} are listed") } else { String::new() };
    Err(Failure::Failed(format!("{} could not be imported{more}", counted(report.rejected, "record"))))
}

fn kept(report: &ImportReport) -> String {
    let (steps, records) = (counted(report.steps, "step"), counted(report.log_records, "log record"));
    let parts = match (report.steps, report.log_records) {
        (_, 0) => steps,
        (0, _) => records,
        _ => format!("{steps} and {records}"),
    };
    format!("{} with {parts}", counted(report.executions, "execution"))
}
