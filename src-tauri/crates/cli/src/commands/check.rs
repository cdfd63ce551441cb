use std::io::{self, Write};

use serde_json::json;
use watchdesk_console::view::Checked;
use watchdesk_console::{Console, Error, system_zone};
use watchdesk_model::Summary;

use super::list;
use crate::failure::{Failure, Outcome};
use crate::terminal::format::counted;
use crate::terminal::{self, note, progress};

const RESTORE: &str = "`watchdesk restore FILE` brings back a backup, and `watchdesk restore --empty` starts anew; \
    both keep the damaged files";

#[derive(clap::Args)]
pub struct Args {
    /// Print an object with `sound`, `fault`, `executions`, `damaged`, `damaged_requests` and `without_checksum`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let bar = progress("{spinner} Reading executions: {pos}");
    let checked = console.maintenance.check_database(|read| bar.set_position(read));
    bar.finish_and_clear();
    let checked = checked?;
    let damaged: Vec<_> = checked.damaged.iter().cloned().map(Summary::rendered).collect();
    let printed = if args.json { write_json(&checked, &damaged, out) } else { write(&checked, &damaged, out) };
    let printed = printed.and_then(|()| out.flush());
    if let Some(fault) = checked.fault {
        return Err(Failure::Failed(format!("the database is damaged ({fault}); it was left as it is. {RESTORE}")));
    }
    if !checked.damaged_requests.is_empty() {
        note("A damaged request cannot be answered here. Dismiss it; it goes when it or its run is pruned or erased.");
    }
    if !damaged.is_empty() {
        return Err(Error::damaged_runs("cannot be read in full", damaged.into_iter().map(|run| run.id)).into());
    }
    if checked.found_damage() {
        return Err(Failure::Failed(format!(
            "found {}",
            counted(checked.damaged_requests.len() as u64, "damaged request")
        )));
    }
    Ok(printed?)
}

fn write_json(checked: &Checked, damaged: &[Summary], out: &mut impl Write) -> io::Result<()> {
    let Checked { fault, executions, damaged_requests, without_checksum, .. } = checked;
    let all = json!({
        "sound": checked.is_sound(), "fault": fault, "executions": executions, "damaged": damaged,
        "damaged_requests": damaged_requests, "without_checksum": without_checksum,
    });
    writeln!(out, "{}", terminal::json(&all)?)
}

fn write(checked: &Checked, damaged: &[Summary], out: &mut impl Write) -> io::Result<()> {
    if checked.is_sound() {
        return writeln!(out, "The database is sound.");
    }
    if !damaged.is_empty() {
        writeln!(out, "Damaged, of {}:", counted(checked.executions, "execution"))?;
        list::table(damaged, system_zone(), out)?;
    }
    checked.damaged_requests.iter().try_for_each(|id| writeln!(out, "The request {id} is damaged."))?;
    if !checked.found_damage() {
        writeln!(out, "Everything could be read.")?;
    }
    if checked.without_checksum > 0 && checked.fault.is_none() {
        let records = counted(checked.without_checksum, "record");
        writeln!(out, "{records} from an earlier release had no checksum yet, so a changed text may not have shown.")?;
        writeln!(out, "They are given one now, which later checks go by.")?;
    }
    Ok(())
}

/// For a command that has copied them as they are.
pub fn note_damaged(console: &Console) -> Outcome {
    let damaged = console.maintenance.damaged_executions()?;
    if !damaged.is_empty() {
        let copied = Error::damaged_runs("came along unchanged", damaged.into_iter().map(|run| run.id));
        note(format_args!("Warning: {copied}"));
    }
    Ok(())
}
