use std::io::Write;

use watchdesk_console::Console;
use watchdesk_model::{Timestamp, query};

use crate::failure::{Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt};
use crate::terminal::format::{bytes, counted};
use crate::terminal::progress;

#[derive(clap::Args)]
pub struct Args {
    /// An age with its unit, such as 12h, 90d or 26w
    #[arg(long, value_name = "AGE", value_parser = moment)]
    older_than: Timestamp,
    #[command(flatten)]
    admin: Admin,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let age = query::age(text).ok_or("give an age with its unit, such as 12h, 90d or 26w; m is minutes")?;
    Ok(Timestamp::now().plus(-age))
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let by = args.admin.sign_in(console, prompt)?;
    let bar = progress("{spinner} Pruning: {pos}");
    let pruned = console.maintenance.prune(&by, args.older_than, |removed| bar.set_position(removed));
    bar.finish_and_clear();
    let pruned = pruned.map_err(asking_for_admin(&by))?;
    let mut what = counted(pruned.executions, "execution");
    if pruned.requests > 0 {
        what += &format!(" and {}", counted(pruned.requests, "settled request"));
    }
    writeln!(out, "Removed {what}, and freed {}.", bytes(pruned.freed_bytes))?;
    if pruned.annotated > 0 {
        writeln!(
            out,
            "Kept {} with notes or labels; `list has:note` shows them.",
            counted(pruned.annotated, "execution")
        )?;
    }
    Ok(())
}
