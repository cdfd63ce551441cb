//! The client's end, for the gate and the read-only server: one message or batch a line on stdin and stdout.
//! Nothing else writes to stdout.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::ErrorCode;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use watchdesk_model::limits::DOCUMENT_BYTES;

use crate::batch::{self, Answers};
use crate::rpc::{self, Awaited, Cancellable, INITIALIZE, Malformed, MeantAs, Message, Params, Reply};
use crate::stdio;

/// An agent that has stopped reading must not keep this process alive.
const LAST_WRITES: Duration = Duration::from_secs(2);

/// A line that is longer than [`DOCUMENT_BYTES`] is cut off, and is the last.
pub type Lines = UnboundedReceiver<Vec<u8>>;

enum Output {
    Line(String),
    Flushed(oneshot::Sender<()>),
}

pub struct Agent {
    output: UnboundedSender<Output>,
    /// The revision that was agreed on has them.
    takes_batches: AtomicBool,
    pub requests: Cancellable,
    pub asked: Awaited<Reply>,
}

impl Agent {
    /// Cancels `gone` as soon as either pipe closes.
    pub fn on_stdio(gone: CancellationToken) -> (Self, Lines) {
        let ((lines, read), (output, mut written)) = (unbounded_channel(), unbounded_channel());
        let (reading, writing) = (gone.clone().drop_guard(), gone.drop_guard());
        tokio::spawn(async move {
            let (mut input, _reading) = (BufReader::with_capacity(1 << 16, stdio::input()), reading);
            loop {
                let mut line = Vec::new();
                let size = (&mut input).take(DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut line).await.unwrap_or(0);
                if size == 0 || lines.send(line).is_err() || size > DOCUMENT_BYTES {
                    return;
                }
            }
        });
        tokio::spawn(async move {
            let (mut out, _writing) = (stdio::output(), writing);
            while let Some(output) = written.recv().await {
                match output {
                    Output::Line(line) => {
                        out.write_all((line + "\n").as_bytes()).await?;
                        out.flush().await?;
                    }
                    Output::Flushed(done) => done.send(()).unwrap_or_default(),
                }
            }
            std::io::Result::Ok(())
        });
        (
            Self {
                output,
                takes_batches: AtomicBool::new(false),
                requests: Cancellable::default(),
                asked: Awaited::default(),
            },
            read,
        )
    }

    /// The line's messages, and where their answers go. What is malformed is answered here.
    pub fn read<'a>(&self, line: &'a [u8]) -> (Vec<Message<'a>>, Answers) {
        let (is_batch, texts) = self.split(line).unwrap_or_else(|refusal| {
            self.send(refusal.line(&Value::Null));
            (false, Vec::new())
        });
        let output = self.output.clone();
        let answers = Answers::new(is_batch, move |line| drop(output.send(Output::Line(line))));
        let mut messages = Vec::new();
        for text in texts {
            match Message::read(text) {
                Ok(Message::Request { id, method, params })
                    if is_batch && (method == INITIALIZE || params.read().is_ok_and(|all| names_revision(&all))) =>
                {
                    answers.send(&id, &invalid("`initialize`, or a request of a later revision, cannot be in a batch"));
                }
                Ok(message) => messages.push(message),
                Err(Malformed { id, meant_as: MeantAs::Response, refusal }) => {
                    // Under that id, the agent would take it for the answer to a request of its own.
                    answers.send(&Value::Null, &refusal);
                    let reply = Reply::error(ErrorCode::INTERNAL_ERROR, "the client's answer is not valid JSON-RPC");
                    messages.push(Message::Response { id, reply });
                }
                Err(Malformed { id, refusal, .. }) => answers.send(&id, &refusal),
            }
        }
        (messages, answers)
    }

    /// Whether it is a batch, and the text of each message.
    fn split<'a>(&self, line: &'a [u8]) -> Result<(bool, Vec<&'a str>), Reply> {
        if line.len() > DOCUMENT_BYTES {
            return Err(invalid(&format!("the message is past the limit of {} MiB", DOCUMENT_BYTES >> 20)));
        }
        let line = std::str::from_utf8(line).map_err(|_| Reply::error(ErrorCode::PARSE_ERROR, "not valid UTF-8"))?;
        let line = line.trim_start_matches('\u{feff}');
        let (is_batch, texts) = (batch::is_batch(line), batch::split(line)?);
        if is_batch && !self.takes_batches.load(Ordering::Relaxed) {
            return Err(invalid("a batch needs an `initialize` that agreed on MCP 2025-03-26 or earlier"));
        }
        Ok((is_batch, if line.trim_ascii().is_empty() { Vec::new() } else { texts }))
    }

    /// Takes the revision from the answer to `initialize`.
    pub fn note_handshake(&self, answer: &Reply) {
        if let Some(version) = answer.value()["protocolVersion"].as_str() {
            self.takes_batches.store(batch::is_in_revision(version), Ordering::Relaxed);
        }
    }

    /// Opens a request. The token is cancelled if the agent gives it up.
    pub fn begin(&self, id: &Value) -> Result<CancellationToken, Reply> {
        self.requests.begin(id).ok_or_else(|| invalid("a request with this id is still open"))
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

fn names_revision(params: &Params) -> bool {
    params.get("_meta").is_some_and(|meta| meta.get(rpc::VERSION).is_some())
}

fn invalid(message: &str) -> Reply {
    Reply::error(ErrorCode::INVALID_REQUEST, message)
}
