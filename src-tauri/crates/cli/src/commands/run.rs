use std::io::{self, Write};

use serde_json::json;
use watchdesk_console::view::{StartDraft, StartOutput, StartView};
use watchdesk_console::{Console, Error, Service};
use watchdesk_model::{StartState, Target, marked};

use super::word;
use crate::failure::{Failure, Outcome};
use crate::prompt::Prompt;
use crate::terminal::{self, escaped, note};

const WARNING: &str = "this is a real run: the agent's tools act for real, and it may be billed";

#[derive(clap::Args)]
pub struct Args {
    /// The source that has the agent
    source: String,
    /// The agent's name or id
    agent: String,
    /// What to tell the agent
    #[arg(required_unless_present = "parameters")]
    message: Option<String>,
    /// The run's input as a JSON object, beside the message or in its place
    #[arg(long, value_name = "JSON")]
    parameters: Option<String>,
    /// The version to run, where the source has two [default: draft]
    #[arg(long, value_parser = word::<Target>())]
    target: Option<Target>,
    /// Continue this conversation
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Files to send, as a JSON list of objects in the platform's own shape (Fruxon's attachments)
    #[arg(long, value_name = "JSON")]
    attachments: Option<String>,
    /// The end user that the run is for, as a JSON object in the platform's own shape (Fruxon's chatUser)
    #[arg(long, value_name = "JSON")]
    chat_user: Option<String>,
    /// The environment to run in (Fruxon's environmentSlug)
    #[arg(long, value_name = "SLUG")]
    environment: Option<String>,
    /// Who starts it; needed once accounts exist
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Stay while the start is held for approval or the run goes on at its source
    #[arg(long)]
    wait: bool,
    /// Print one JSON object at the end, and no live output
    #[arg(long)]
    json: bool,
    /// Confirm that the run is real and may be billed
    #[arg(long)]
    yes: bool,
}

pub async fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let Args { source, agent, target, user, wait, json, yes, .. } = args;
    if !yes {
        let live =
            if console.starts.starts_only_live(source.trim())? { "; this source runs its live version" } else { "" };
        return Err(Failure::Usage(format!("{WARNING}{live}; add --yes to start it")));
    }
    let who = user.map(|name| prompt.sign_in(console, &name)).transpose()?.unwrap_or_default();
    let draft = StartDraft {
        source,
        agent,
        target,
        message: args.message.unwrap_or_default(),
        parameters: args.parameters.unwrap_or_default(),
        conversation: args.conversation.unwrap_or_default(),
        attachments: args.attachments.unwrap_or_default(),
        chat_user: args.chat_user.unwrap_or_default(),
        environment: args.environment.unwrap_or_default(),
    };
    let row = console.starts.start_run(who, draft).await.map_err(|error| match error {
        Error::Refused(_) => Failure::Failed("starting a run needs an account; name one with --user NAME".into()),
        other => other.into(),
    })?;
    if row.state == StartState::Starting {
        let version = row.target.map(|target| format!(" ({target})")).unwrap_or_default();
        note(format_args!("Starting {}{version} at {}; {WARNING}.", marked::render(&row.agent), row.source));
    }
    let mut printer = Printer::default();
    let view =
        follow(console, row.id, wait, |view| if json { Ok(()) } else { printer.print(&view.output, out) }).await?;
    printer.end_line(out)?;
    if json {
        writeln!(out, "{}", terminal::json(&summary(&view))?)?;
    } else if let Some(result) = result(&view.output) {
        writeln!(out, "{}", terminal::json(&result)?)?;
    }
    let ending = ending(&view).map_err(Failure::Failed);
    if let (Ok(line), false) = (&ending, json) {
        writeln!(out, "{}", escaped(line))?;
    }
    out.flush()?;
    ending.map(drop)
}

async fn follow(
    console: &Console,
    id: i64,
    stays: bool,
    mut show: impl FnMut(&StartView) -> io::Result<()>,
) -> Outcome<StartView> {
    let mut changes = console.events.changes();
    let reconcile = async {
        loop {
            if let Err(error) = console.starts.follow_start(id, stays).await {
                return error;
            }
        }
    };
    let (mut reconcile, mut before) = (std::pin::pin!(reconcile), StartState::Starting);
    loop {
        let view = console.blocking(move |console| console.starts.start(id)).await?;
        show(&view)?;
        let was = std::mem::replace(&mut before, view.row.state);
        match view.row.state {
            StartState::Starting => {}
            StartState::StillRunning if stays => {}
            StartState::Held if stays && was != StartState::Held => note("Held for approval at the source. Waiting."),
            StartState::Held if stays => {}
            _ => return Ok(view),
        }
        tokio::select! {
            error = &mut reconcile => return Err(error.into()),
            _ = changes.changed() => {}
            // The engine may have moved it on.
            () = tokio::time::sleep(std::time::Duration::from_secs(1)) => {}
        }
    }
}

/// Prints what is new each time.
#[derive(Default)]
struct Printer {
    text: String,
    tools: usize,
    is_mid_line: bool,
}

impl Printer {
    fn print(&mut self, output: &StartOutput, out: &mut impl Write) -> io::Result<()> {
        for tool in output.tools.iter().skip(self.tools) {
            note(format_args!("Calling {}", marked::render(tool)));
        }
        self.tools = output.tools.len();
        let text = marked::render(&output.text);
        let same = text.chars().zip(self.text.chars()).take_while(|(new, old)| new == old);
        let same: usize = same.map(|(c, _)| c.len_utf8()).sum();
        if same == text.len() {
            return Ok(());
        }
        // What was printed cannot be taken back, so a text that changed goes on in a new line.
        if same < self.text.len() {
            self.end_line(out)?;
        }
        let lines: Vec<_> = text[same..].split('\n').map(|line| escaped(line.trim_end_matches('\r'))).collect();
        write!(out, "{}", lines.join("\n"))?;
        (self.is_mid_line, self.text) = (!text.ends_with('\n'), text.into_owned());
        out.flush()
    }

    fn end_line(&mut self, out: &mut impl Write) -> io::Result<()> {
        if std::mem::take(&mut self.is_mid_line) { writeln!(out) } else { Ok(()) }
    }
}

fn result(output: &StartOutput) -> Option<serde_json::Value> {
    let text = marked::render(output.result.as_ref()?);
    Some(serde_json::from_str(&text).unwrap_or_else(|_| text.into()))
}

fn summary(StartView { row, output, conversation_id, request_id }: &StartView) -> serde_json::Value {
    let plain = |text: &Option<String>| text.as_deref().map(|text| marked::render(text).into_owned());
    json!({
        "state": row.state,
        "source": row.source,
        "agent": marked::render(&row.agent),
        "target": row.target,
        "execution_id": row.execution_id,
        "conversation_id": plain(conversation_id),
        "request_id": request_id,
        "output": marked::render(&output.text),
        "result": result(output),
        "error": plain(&output.error).or(plain(&row.note)),
    })
}

/// The last line. It is an error if no run is known to have gone well so far.
fn ending(StartView { row, output, conversation_id, request_id }: &StartView) -> Result<String, String> {
    let names = [
        row.execution_id.as_ref().map(|id| format!("execution {id}")),
        conversation_id.as_ref().map(|id| format!("conversation {}", marked::render(id))),
        request_id.as_ref().map(|id| format!("request {id}")),
    ];
    let names = names.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"));
    let names = names.map(|names| format!(" ({names})")).unwrap_or_default();
    let why = marked::render(output.error.as_ref().or(row.note.as_ref()).map_or("", String::as_str));
    match row.state {
        StartState::Completed => Ok(format!("The run completed{names}.")),
        StartState::AwaitingApproval => Ok(format!("The run is awaiting approval{names}. See the inbox.")),
        StartState::AwaitingAnswer => Ok(format!("The run is awaiting an answer{names}. See the inbox.")),
        StartState::Starting | StartState::StillRunning => Ok(format!("The run is still running{names}.")),
        StartState::Held => {
            Ok("The start is held, awaiting approval at the source. Once it is approved, the window or \
            `watchdesk serve` lets it go ahead."
                .to_owned())
        }
        StartState::Failed => Err(format!("the run failed{names}. {why}")),
        StartState::Cancelled => Err(format!("the run was cancelled{names}")),
        StartState::AlreadyRunning => Err("this agent is already running, so nothing was started".to_owned()),
        StartState::NotStarted => Err(format!("nothing was started. {why}")),
        StartState::Unknown => {
            Err(format!("the outcome is unknown{names}, so look at the source before you start it again. {why}"))
        }
    }
}
