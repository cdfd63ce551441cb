//! Requests to the real server, and their answers.

use std::sync::OnceLock;

use serde_json::Value;

use super::Gate;
use super::link::{Link, Lost, Request};
use crate::rpc::{self, Awaited, Params, Reply};

pub struct Upstream {
    pub link: Link,
    pub awaited: Awaited<Result<Reply, Lost>>,
    ended: OnceLock<String>,
}

impl Upstream {
    pub fn new(link: Link) -> Self {
        Self { link, awaited: Awaited::default(), ended: OnceLock::new() }
    }

    /// Dropping the future cancels the request at the server.
    pub async fn send(&self, request: Request<'_>) -> Result<Reply, Lost> {
        self.check_open()?;
        // Before a legacy server is initialised, it may take a notification badly.
        let is_opening = matches!(request.method, "initialize" | "server/discover");
        let answer = self.awaited.expect(request.id.clone(), |id| {
            if !is_opening {
                self.link.tell(rpc::cancellation(id));
            }
        });
        let sending = async {
            self.link.request(request).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            answer = answer => answer.unwrap_or_else(|| Err(Lost::unknown(self.ended.get().cloned().unwrap_or_default()))),
            never = sending => never,
        }
    }

    pub async fn request(&self, id: &Value, method: &str, params: &Params) -> Result<Reply, Lost> {
        self.send(Request { id, method, params, schema: &Value::Null, once: false }).await
    }

    /// For the gate's own requests.
    pub async fn ask(&self, method: &str, params: &Params) -> Result<Reply, Lost> {
        self.request(&rpc::new_id().into(), method, params).await
    }

    fn check_open(&self) -> Result<(), Lost> {
        self.ended.get().map_or(Ok(()), |cause| Err(Lost::not_sent(cause)))
    }

    pub fn give_up(&self, cause: &str) {
        self.ended.get_or_init(|| cause.to_owned());
        self.awaited.give_up();
    }
}

impl Gate {
    /// Sends a message that has no answer, and finds out whether the server got it.
    pub async fn deliver(&self, line: String) -> Result<(), Lost> {
        self.upstream.check_open()?;
        match &self.upstream.link {
            Link::Remote(remote) => remote.deliver(line).await,
            // A pipe acknowledges nothing. But it keeps the order, so any reply to a later request will do.
            Link::Command(command) => {
                command.send(line);
                let reply = self.upstream.ask("ping", &self.for_server(Params::new())).await;
                reply.map(drop).map_err(|lost| Lost::unknown(lost.cause))
            }
        }
    }
}
