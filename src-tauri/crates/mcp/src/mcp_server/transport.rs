//! Hands rmcp the requests that the [`Agent`] has read. Its own reader has no batches, and drops what is malformed.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Lines};
use crate::batch::Answers;
use crate::rpc::{self, CANCELLED, INITIALIZE, Message, RawParams, Reply};

/// If rmcp cannot read their parameters, it takes them for unknown methods.
const SERVED: [&str; 4] = [INITIALIZE, "ping", "server/discover", "tools/list"];

pub struct Stdio {
    agent: Arc<Agent>,
    lines: Lines,
    unread: VecDeque<ClientJsonRpcMessage>,
    /// By the number that rmcp knows each by. It could not read every id, and the client may use one again.
    open: HashMap<i64, OpenRequest>,
    last_number: i64,
}

struct OpenRequest {
    id: Value,
    is_initialize: bool,
    cancelled: CancellationToken,
    answers: Answers,
}

impl Stdio {
    pub fn new(agent: Arc<Agent>, lines: Lines) -> Self {
        Self { agent, lines, unread: VecDeque::new(), open: HashMap::new(), last_number: 0 }
    }

    fn take(&mut self, line: &[u8]) {
        let (messages, answers) = self.agent.read(line);
        for message in messages {
            match message {
                Message::Request { id, method, params } => {
                    if let Err(refusal) = self.begin(&id, &method, params, &answers) {
                        answers.send(&id, &refusal);
                    }
                }
                Message::Notification { method, params } if method == CANCELLED => {
                    self.agent.requests.cancel(&params.read().unwrap_or_default());
                    self.open.retain(|_, request| !request.cancelled.is_cancelled());
                }
                // This server asks nothing, and no other notification changes what it does.
                Message::Notification { .. } | Message::Response { .. } => {}
            }
        }
    }

    fn begin(&mut self, id: &Value, method: &str, params: RawParams, answers: &Answers) -> Result<(), Reply> {
        self.last_number += 1;
        let line = rpc::line(Some(&self.last_number.into()), method, &params.read_for(method)?);
        let misfit = || Reply::error(ErrorCode::INVALID_PARAMS, "`params` does not fit this method");
        let message: ClientJsonRpcMessage = serde_json::from_str(&line).map_err(|_| misfit())?;
        let JsonRpcMessage::Request(read) = &message else { return Err(misfit()) };
        if matches!(read.request, ClientRequest::CustomRequest(_)) && SERVED.contains(&method) {
            return Err(misfit());
        }
        let (cancelled, is_initialize) = (self.agent.begin(id)?, method == INITIALIZE);
        let request = OpenRequest { id: id.clone(), is_initialize, cancelled, answers: answers.clone() };
        self.open.insert(self.last_number, request);
        self.unread.push_back(message);
        Ok(())
    }

    fn write(&mut self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let (number, reply) = match message {
            JsonRpcMessage::Response(response) => {
                (Some(response.id), Reply { is_error: false, text: serde_json::to_string(&response.result)? })
            }
            JsonRpcMessage::Error(error) => {
                (error.id, Reply { is_error: true, text: serde_json::to_string(&error.error)? })
            }
            other => {
                self.agent.send(serde_json::to_string(&other)?);
                return Ok(());
            }
        };
        if let Some(RequestId::Number(number)) = number
            && let Some(request) = self.open.remove(&number)
        {
            if request.is_initialize {
                self.agent.note_handshake(&reply);
            }
            self.agent.requests.end(&request.id);
            request.answers.send(&request.id, &reply);
        }
        Ok(())
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.write(message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.unread.is_empty() {
            let line = self.lines.recv().await?;
            self.take(&line);
        }
        self.unread.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        self.open.clear();
        Ok(())
    }
}
