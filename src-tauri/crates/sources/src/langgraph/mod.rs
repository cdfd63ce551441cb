//! A LangGraph Agent Server. Each thread is one execution.

mod asks;
mod calls;
mod control;
mod gate;
mod messages;
mod node;
mod resume;
mod settings;
mod start;
mod steps;
mod thread;
mod waiting;
pub mod wire;

use watchdesk_model::request::Verb;
use watchdesk_model::{Ability, SourceKind};

pub use self::asks::asks;
pub use self::resume::{delivery, resume};
pub use self::thread::execution;
use crate::Traits;
use crate::limits::Limits;
use crate::registry::Platform;

pub(crate) const PLATFORM: Platform = Platform {
    kind: |abilities| SourceKind {
        kind: "langgraph",
        label: "LangGraph",
        description: "A LangGraph Agent Server, such as the one that langgraph dev starts.",
        example_url: "http://127.0.0.1:2024",
        verified: "Tested against the real development servers for Python (0.16.7) and JavaScript (1.4.5).",
        abilities,
        settings: Vec::new(),
    },
    auth_header: "x-api-key",
    run_page: None,
    limits: Limits::SELF_HOSTED,
    connector: || {
        Traits::fetch()
            .with_steps()
            .decide(&[Verb::Answer, Verb::Approve, Verb::Edit])
            .cancel()
            .start(&[Ability::Continue])
            .connector(|http, _| Ok(calls::LangGraph::new(http)))
    },
};
