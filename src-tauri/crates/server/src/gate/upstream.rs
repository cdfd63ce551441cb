//! Requests to the real server, and their answers.

use std::sync::OnceLock;

use serde_json::Value;

use super::link::{Link, Lost, Request};
use super::rpc::{self, Awaited, Params, Reply};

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
        let lost = |may_have_run| Lost { cause: self.ended.get().cloned().unwrap_or_default(), may_have_run };
        if self.ended.get().is_some() {
            return Err(lost(false));
        }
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
            answer = answer => answer.unwrap_or_else(|| Err(lost(true))),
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

    pub fn give_up(&self, cause: &str) {
        self.ended.get_or_init(|| cause.to_owned());
        self.awaited.give_up();
    }
}
