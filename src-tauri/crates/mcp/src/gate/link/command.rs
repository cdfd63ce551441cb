//! A server that the gate starts, and talks to on its stdin and stdout.

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::Mutex;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::timeout;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::{Arrival, Arrivals};

/// Together less than the two seconds that the official clients give the gate.
const TIME_TO_EXIT: Duration = Duration::from_millis(1200);
const TIME_TO_TERMINATE: Duration = Duration::from_millis(400);

pub struct Command {
    /// `None` closes its stdin.
    input: UnboundedSender<Option<String>>,
    child: Arc<Mutex<Child>>,
    /// A launcher such as `npx` or a shell leaves the real server to a process of its own.
    group: Option<u32>,
}

impl Command {
    /// It gets the gate's environment and stderr, as if the agent had started it.
    pub fn start(words: &[OsString], withheld: &[String], arrivals: Arrivals) -> Result<Self, String> {
        let (program, arguments) = words.split_first().ok_or("no command was given")?;
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        for variable in withheld {
            command.env_remove(variable);
        }
        #[cfg(unix)]
        command.process_group(0);
        let failed = |cause| format!("the server `{}` could not be started: {cause}", program.display());
        let mut child = command.spawn().map_err(failed)?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or("the server has no pipes")?;
        let group = child.id();
        let (child, (input, mut lines)) = (Arc::new(Mutex::new(child)), unbounded_channel::<Option<String>>());
        tokio::spawn(async move {
            while let Some(Some(line)) = lines.recv().await
                && stdin.write_all((line + "\n").as_bytes()).await.is_ok()
            {}
        });
        tokio::spawn(read(stdout, child.clone(), arrivals));
        Ok(Self { input, child, group })
    }

    pub fn send(&self, line: String) {
        self.input.send(Some(line)).ok();
    }

    pub async fn close(&self) {
        self.input.send(None).ok();
        let mut child = self.child.lock().await;
        if timeout(TIME_TO_EXIT, child.wait()).await.is_err() {
            end_group(self.group, false);
            timeout(TIME_TO_TERMINATE, child.wait()).await.ok();
            end_group(self.group, true);
            child.kill().await.ok();
        }
    }
}

#[cfg(unix)]
fn end_group(leader: Option<u32>, by_force: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(leader) = leader.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        kill_process_group(leader, if by_force { Signal::KILL } else { Signal::TERM }).ok();
    }
}

#[cfg(not(unix))]
fn end_group(_leader: Option<u32>, _by_force: bool) {}

async fn read(stdout: ChildStdout, child: Arc<Mutex<Child>>, arrivals: Arrivals) {
    let (mut output, mut line) = (BufReader::with_capacity(1 << 16, stdout), Vec::new());
    let cause = loop {
        line.clear();
        match (&mut output).take(DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => match timeout(TIME_TO_EXIT, child.lock().await.wait()).await {
                Ok(Ok(status)) => break format!("the MCP server ended ({status})"),
                _ => break "the MCP server closed its output".to_owned(),
            },
            Ok(size) if size > DOCUMENT_BYTES => {
                break format!("the MCP server sent a message past the limit of {} MiB", DOCUMENT_BYTES >> 20);
            }
            Ok(_) => {
                // The strict reading is many times quicker.
                let line = line.trim_ascii();
                let text = std::str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
                arrivals.send(Arrival::Message(text.into_owned())).ok();
            }
        }
    };
    arrivals.send(Arrival::End(cause)).ok();
}
