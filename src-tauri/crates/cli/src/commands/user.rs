use std::io::{IsTerminal, Write};

use secrecy::{ExposeSecret, SecretString};
use watchdesk_console::view::Access;
use watchdesk_console::{Caller, Console, system_zone};
use watchdesk_model::Role;

use super::word;
use crate::failure::{Failure, Outcome, without_admin};
use crate::prompt::Prompt;
use crate::terminal::Column::Fixed;
use crate::terminal::{self, Cell, escaped, format, note};

const ROLES: &str = "Roles:
  operator      Answers, approves and rejects requests, starts runs, and can deny all. Reveals nothing
  investigator  Does what an operator does, reveals sensitive values, and finds by value
  admin         Does everything: also reveals secrets, erases, and manages accounts, sources, rules and data";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add an account. The first must be an admin, and gets the recovery code
    #[command(after_help = ROLES)]
    Add {
        name: String,
        #[arg(long, ignore_case = true, value_parser = word::<Role>())]
        role: Role,
        /// Needed for every account but the first
        #[arg(long, value_name = "ADMIN")]
        by: Option<String>,
    },
    /// List the accounts
    List {
        /// Print an array of accounts
        #[arg(long)]
        json: bool,
    },
    /// Change an account's role. A demotion replaces the keys
    #[command(after_help = ROLES)]
    Role {
        name: String,
        #[arg(required_unless_present = "option", ignore_case = true, value_parser = word::<Role>())]
        role: Option<Role>,
        /// The same as ROLE
        #[arg(long = "role", value_name = "ROLE", conflicts_with = "role", ignore_case = true, value_parser = word::<Role>())]
        option: Option<Role>,
        #[arg(long, value_name = "ADMIN")]
        by: String,
    },
    /// Remove an account, and replace the keys
    Remove {
        name: String,
        #[arg(long, value_name = "ADMIN")]
        by: String,
    },
    /// Change a passphrase, giving the present one or an admin's
    Passphrase {
        name: String,
        #[arg(long, value_name = "ADMIN")]
        by: Option<String>,
    },
    /// Make NAME an admin with a new passphrase, using the recovery code
    Recover { name: String },
    /// Replace the recovery code
    RecoveryCode {
        #[arg(long, value_name = "ADMIN")]
        by: String,
    },
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let done = match command {
        Command::List { json } => return list(json, console, out),
        Command::Add { name, role, by: None } if !console.access.is_set_up()? => {
            if role != Role::Admin {
                return Err(Failure::Failed("the first account must be an admin; pass --role admin".into()));
            }
            let (admin, code) = console.access.set_up(&name, &prompt.new_passphrase(&name)?)?;
            note(format_args!("Added {name} as the first admin."));
            return hand_over(&code, &admin, console, out);
        }
        Command::Add { name, role, by: None } => {
            // Asked only so that the refusal is recorded.
            return console
                .access
                .add_user(&Caller::default(), &name, role, &SecretString::default())
                .map_err(without_admin);
        }
        Command::Add { name, role, by: Some(by) } => {
            let by = prompt.sign_in(console, &by)?;
            console.access.add_user(&by, &name, role, &prompt.new_passphrase(&name)?)?;
            format!("Added {name} as {role}.")
        }
        Command::Role { name, role, option, by } => {
            let role = role.or(option).ok_or_else(|| Failure::Usage("give the new role".into()))?;
            let admin = prompt.sign_in(console, &by)?;
            let code = console.access.set_role(&admin, &name, role)?;
            return after_change(&format!("{name} is now an {role}."), code, &admin, console, out);
        }
        Command::Remove { name, by } => {
            let admin = prompt.sign_in(console, &by)?;
            let code = console.access.remove_user(&admin, &name)?;
            return after_change(&format!("Removed {name}."), code, &admin, console, out);
        }
        Command::Passphrase { name, by } => {
            let by = prompt.sign_in(console, by.as_ref().unwrap_or(&name))?;
            console.access.set_passphrase(&by, &name, &prompt.new_passphrase(&name)?)?;
            format!("Changed the passphrase of {name}.")
        }
        Command::Recover { name } => {
            let code = prompt.secret("recovery code")?;
            let (admin, code) = console.access.recover(code, &name, &prompt.new_passphrase(&name)?)?;
            note(format_args!(
                "{} is an admin with the new passphrase. The old code no longer works.",
                admin.name().unwrap_or_default()
            ));
            return hand_over(&code, &admin, console, out);
        }
        Command::RecoveryCode { by } => {
            let admin = prompt.sign_in(console, &by)?;
            let code = console.access.new_recovery_code(&admin)?;
            note("The old code no longer works.");
            return hand_over(&code, &admin, console, out);
        }
    };
    Ok(writeln!(out, "{}", escaped(&done))?)
}

/// `code` has replaced a recovery code that the person had seen.
fn after_change(
    done: &str,
    code: Option<SecretString>,
    admin: &Caller,
    console: &Console,
    out: &mut impl Write,
) -> Outcome {
    writeln!(out, "{}", escaped(done))?;
    if let Some(code) = code {
        note("Whoever was shown the recovery code is no admin any more, so that code no longer works.");
        show_code(&code, out)?;
        // A script did not ask for a code, and may well drop it.
        if std::io::stdout().is_terminal() {
            console.access.confirm_recovery_code(admin)?;
        }
    }
    remind(&console.access.access(admin)?);
    Ok(())
}

/// A code counts as handed over only once it is written, so here a closed pipe is an error.
fn show_code(code: &SecretString, out: &mut impl Write) -> Outcome {
    note("Keep this recovery code away from this machine. It is shown once, and makes whoever has it an admin:");
    writeln!(out, "{}", code.expose_secret()).and_then(|()| out.flush()).map_err(|error| {
        Failure::Failed(format!(
            "the recovery code could not be shown; make another with `user recovery-code`: {error}"
        ))
    })
}

fn hand_over(code: &SecretString, admin: &Caller, console: &Console, out: &mut impl Write) -> Outcome {
    show_code(code, out)?;
    Ok(console.access.confirm_recovery_code(admin)?)
}

fn remind(access: &Access) {
    if access.recovery_unconfirmed {
        note("The recovery code may never have been written down. Make a new one with `user recovery-code`.");
    }
    if !access.exposed_accounts.is_empty() {
        note(format_args!(
            "Someone who has left or was demoted set the passphrase of {}, and has that access until it is changed \
             with `user passphrase`.",
            access.exposed_accounts.join(", ")
        ));
    }
}

fn list(json: bool, console: &Console, out: &mut impl Write) -> Outcome {
    let (access, zone) = (console.access.access(&Caller::default())?, system_zone());
    remind(&access);
    if json {
        return Ok(writeln!(out, "{}", terminal::json(&access.accounts)?)?);
    }
    if access.accounts.is_empty() {
        note("No accounts yet. Set up the first with `watchdesk user add NAME --role admin`.");
        return Ok(());
    }
    let rows = access.accounts.into_iter();
    let rows = rows.map(|one| [one.name, one.role.to_string(), format::time(one.created_at, zone)].map(Cell::from));
    Ok(terminal::table([Fixed("NAME"), Fixed("ROLE"), Fixed(&format!("ADDED ({zone})"))], rows, &[], out)?)
}
