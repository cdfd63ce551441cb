use std::io::Write;

use secrecy::ExposeSecret;
use watchdesk_console::view::{Health, Webhook};
use watchdesk_console::{Console, system_zone};
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookFormat};
use watchdesk_model::{Word, counted};

use super::word;
use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{self, Admin, Prompt};
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, escaped, format, note};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send alerts to a URL. It is a secret, so it is asked for, or read from stdin after any passphrase
    Add(AddArgs),
    /// List the webhooks with their last delivery or failure
    List {
        /// Print an array of objects
        #[arg(long)]
        json: bool,
    },
    /// Send a test message, and say what happened
    Test(NamedArgs),
    /// Forget a webhook, its URL and what it has not been sent yet
    Remove(NamedArgs),
}

#[derive(clap::Args)]
pub struct AddArgs {
    #[command(flatten)]
    named: NamedArgs,
    /// Slack's message, or JSON that is signed as Standard Webhooks describes
    #[arg(long, value_parser = word::<WebhookFormat>())]
    format: WebhookFormat,
    /// The kinds of alert to send, with commas between them [default: all]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = word::<AlertKind>())]
    on: Vec<AlertKind>,
    /// A PEM file of certificates to trust beside the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<String>,
}

#[derive(clap::Args)]
pub struct NamedArgs {
    /// What the webhook is called in lists and in the audit log
    name: String,
    /// Print an object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    admin: Admin,
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    match command {
        Command::Add(args) => add(args, console, prompt, out),
        Command::List { json: true } => Ok(writeln!(out, "{}", terminal::json(&console.alerts.webhooks()?)?)?),
        Command::List { json: false } => list(&console.alerts.webhooks()?, out),
        Command::Test(args) => test(args, console, prompt, out),
        Command::Remove(NamedArgs { name, json, admin }) => {
            let by = admin.sign_in(console, prompt)?;
            console.alerts.remove_webhook(&by, &name).map_err(asking_for_admin(&by))?;
            let done = match json {
                true => terminal::json(&serde_json::json!({"name": name, "removed": true}))?,
                false => escaped(&format!("Removed {name}.")),
            };
            Ok(writeln!(out, "{done}")?)
        }
    }
}

fn add(
    AddArgs { named, format, on, ca_file }: AddArgs,
    console: &Console,
    prompt: Prompt,
    out: &mut impl Write,
) -> Outcome {
    let NamedArgs { name, json, admin } = named;
    let by = admin.sign_in(console, prompt)?;
    let url = prompt::value("webhook's URL")?;
    if url.expose_secret().trim().is_empty() {
        return Err(Failure::Failed("no URL was given; type it, or write it to stdin after any passphrase".into()));
    }
    let kinds = if on.is_empty() { AlertKind::ALL.to_vec() } else { on };
    let config = WebhookConfig { name: name.clone(), format, kinds, ca_file };
    let secret = console.alerts.add_webhook(&by, config, &url).map_err(asking_for_admin(&by))?;
    let secret = secret.as_ref().map(|secret| secret.expose_secret());
    if json {
        return Ok(writeln!(out, "{}", terminal::json(&serde_json::json!({"name": name, "secret": secret}))?)?);
    }
    note(format_args!(
        "Added {name}. Alerts are sent while `serve` or the window runs; `watchdesk webhook test` tries it."
    ));
    if let Some(secret) = secret {
        note("This is its signing secret, for the receiver. It is shown only this once.");
        writeln!(out, "{secret}")?;
    }
    Ok(())
}

fn test(
    NamedArgs { name, json, admin }: NamedArgs,
    console: &Console,
    prompt: Prompt,
    out: &mut impl Write,
) -> Outcome {
    let by = admin.sign_in(console, prompt)?;
    let refusal = asking_for_admin(&by);
    let test = super::block_on(async { console.alerts.test_webhook(by, name).await.map_err(refusal) })?;
    if json {
        writeln!(out, "{}", terminal::json(&test)?)?;
    } else if test.delivered {
        writeln!(out, "{}", test.message)?;
    }
    if test.delivered { Ok(()) } else { Err(Failure::Failed(test.message)) }
}

fn list(webhooks: &[Webhook], out: &mut impl Write) -> Outcome {
    if webhooks.is_empty() {
        note("No webhooks yet. Add one with `watchdesk webhook add`.");
        return Ok(());
    }
    let zone = system_zone();
    let rows = webhooks.iter().map(|Webhook { config, health, state, queued }| {
        let colour = (*health == Health::Failing).then_some(comfy_table::Color::DarkRed);
        [
            config.name.clone().into(),
            config.format.to_string().into(),
            Cell::from(health.to_string()).coloured(colour),
            Cell::optional(state.last_delivered_at.map(|at| format::time(at, zone))),
            queued.to_string().into(),
            config.kinds.iter().map(|kind| kind.as_str()).collect::<Vec<_>>().join(",").into(),
        ]
    });
    let delivered = format!("DELIVERED ({zone})");
    let columns =
        [Fixed("NAME"), Fixed("FORMAT"), Fixed("HEALTH"), Fixed(&delivered), Number("QUEUED"), Flexible("KINDS")];
    terminal::table(columns, rows, &[], out)?;
    for Webhook { config, state, .. } in webhooks {
        let failure =
            state.last_failure.as_ref().map(|last| format!("{}: {}", format::time(last.at, zone), last.message));
        let given_up = (state.given_up > 0).then(|| format!("{} given up on.", counted(state.given_up, "alert")));
        for line in failure.into_iter().chain(given_up) {
            writeln!(out, "\n{}", escaped(&format!("{}: {line}", config.name)))?;
        }
    }
    Ok(())
}
