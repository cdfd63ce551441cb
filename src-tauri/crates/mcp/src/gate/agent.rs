//! The agent's end: one message a line on stdin and stdout. Nothing else writes to stdout.

use std::io::{BufRead, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::rpc::{self, Awaited, Cancellable, Params, Reply};

/// An agent that has stopped reading must not keep the gate alive.
const LAST_WRITES: Duration = Duration::from_secs(2);

/// A line that is longer than [`DOCUMENT_BYTES`] is cut off, and is the last.
pub type Lines = UnboundedReceiver<Vec<u8>>;

enum Output {
    Line(String),
    Flushed(oneshot::Sender<()>),
}

pub struct Agent {
    output: mpsc::Sender<Output>,
    pub requests: Cancellable,
    pub asked: Awaited<Reply>,
}

impl Agent {
    /// Cancels `gone` as soon as either pipe closes.
    pub fn on_stdio(gone: CancellationToken) -> (Self, Lines) {
        let ((lines, read), (output, written)) = (unbounded_channel(), mpsc::channel());
        let (reading, writing) = (gone.clone().drop_guard(), gone.drop_guard());
        std::thread::spawn(move || {
            let (mut input, _reading) = (std::io::stdin().lock(), reading);
            loop {
                let mut line = Vec::new();
                let size = input.by_ref().take(DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut line).unwrap_or(0);
                if size == 0 || lines.send(line).is_err() || size > DOCUMENT_BYTES {
                    return;
                }
            }
        });
        std::thread::spawn(move || {
            let (mut out, _writing) = (std::io::stdout(), writing);
            written.into_iter().try_for_each(|output| match output {
                Output::Line(line) => out.write_all((line + "\n").as_bytes()).and_then(|()| out.flush()).ok(),
                Output::Flushed(done) => done.send(()).ok(),
            })
        });
        (Self { output, requests: Cancellable::default(), asked: Awaited::default() }, read)
    }

    pub fn send(&self, line: String) {
        self.output.send(Output::Line(line)).ok();
    }

    /// Under an id of the gate's, so that the agent can answer nothing that it was not asked.
    pub async fn ask(&self, method: &str, params: &Params) -> Option<Reply> {
        let id = Value::from(rpc::new_id());
        self.send(rpc::line(Some(&id), method, params));
        self.asked.expect(id, |id| self.send(rpc::cancellation(id))).await
    }

    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.output.send(Output::Flushed(done)).ok();
        tokio::time::timeout(LAST_WRITES, flushed).await.ok();
    }
}
