//! An agent that speaks A2A 1.0 or 0.3. Each task is one execution.

mod answer;
mod asking;
mod calls;
mod card;
mod endpoint;
mod start;
mod task;
pub mod wire;

use watchdesk_model::request::Verb;
use watchdesk_model::{Ability, SourceKind};

pub use self::answer::{delivery, part};
pub use self::card::{Binding, Interface, interface};
pub use self::task::fetched;
use crate::Traits;
use crate::limits::Limits;
use crate::registry::Platform;

pub(crate) const PLATFORM: Platform = Platform {
    kind: |abilities| SourceKind {
        kind: "a2a",
        label: "A2A agent",
        description: "An agent that publishes an agent card and speaks the A2A protocol, version 1.0 or 0.3.",
        example_url: "http://127.0.0.1:9999",
        verified: "Tested against real agents on the official Python and JavaScript SDKs, versions 1.3 and 0.3.",
        abilities,
        settings: Vec::new(),
    },
    auth_header: "Authorization",
    run_page: None,
    limits: Limits::SELF_HOSTED,
    connector: || {
        Traits::fetch()
            .with_steps()
            .decide(&[Verb::Answer])
            .cancel()
            .start(&[Ability::Continue])
            .connector(|http, _| Ok(calls::A2a::new(http)))
    },
};
