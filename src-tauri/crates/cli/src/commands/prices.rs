use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::Console;
use watchdesk_model::Timestamp;
use watchdesk_model::prices::{PriceTableInfo, Rate};

use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt};
use crate::terminal::Column::{Fixed, Number};
use crate::terminal::format::counted;
use crate::terminal::{self, Cell, escaped};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say which table is in use, or what a model costs today
    Show {
        /// A model's name as runs give it, such as openai/gpt-4o
        model: Option<String>,
    },
    /// Use a newer table: Watchdesk's own, or LiteLLM's model_prices_and_context_window.json
    Import {
        file: PathBuf,
        #[command(flatten)]
        admin: Admin,
    },
    /// Go back to the table that came with Watchdesk
    Reset {
        #[command(flatten)]
        admin: Admin,
    },
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let table = match command {
        Command::Show { model: Some(model) } => return show(&model, console, out),
        Command::Show { model: None } => console.settings.price_table()?,
        Command::Import { file, admin } => {
            let text = std::fs::read_to_string(&file);
            let text = text.map_err(|error| Failure::Failed(format!("{}: {error}", file.display())))?;
            let by = admin.sign_in(console, prompt)?;
            console.settings.set_price_table(&by, Some(&text)).map_err(asking_for_admin(&by))?
        }
        Command::Reset { admin } => {
            let by = admin.sign_in(console, prompt)?;
            console.settings.set_price_table(&by, None).map_err(asking_for_admin(&by))?
        }
    };
    Ok(writeln!(out, "Using {}, with {}.", described(&table), counted(table.models.into(), "model"))?)
}

fn show(model: &str, console: &Console, out: &mut impl Write) -> Outcome {
    let unknown = || Failure::Failed("this model has no price; add a row to [[prices]] in the settings".to_owned());
    let quote = console.settings.prices()?.quote(None, model, Timestamp::now()).ok_or_else(unknown)?;
    let from = quote.table.as_ref().map_or_else(|| "your own row".to_owned(), described);
    writeln!(out, "Dollars for a million tokens, by {from}:")?;
    let row = |rate: &Rate| {
        let calls = rate.above.map_or_else(|| "any".to_owned(), |above| format!("over {above} in"));
        let [cached, written] = [rate.cached, rate.cache_write].map(|price| price.unwrap_or(rate.input));
        let [input, output, cached, written] =
            [rate.input, rate.output, cached, written].map(|price| Cell::from(price.to_string()));
        [calls.into(), input, output, cached, written]
    };
    let columns = [Fixed("CALL"), Number("INPUT"), Number("OUTPUT"), Number("CACHED"), Number("CACHE WRITE")];
    Ok(terminal::table(columns, quote.rates.iter().map(row), &[], out)?)
}

fn described(table: &PriceTableInfo) -> String {
    let kind = if table.shipped { "shipped" } else { "imported" };
    format!("the {kind} table ({}, {})", escaped(&table.source), table.date)
}
