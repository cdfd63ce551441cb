//! A Fruxon workspace. Each execution record is one execution.

mod api;
mod asks;
mod calls;
mod control;
mod known;
mod listing;
mod reading;
mod record;
mod source_requests;
mod steps;
mod stream;
mod transcript;
pub mod wire;

use watchdesk_model::request::Verb;
use watchdesk_model::{Ability, Setting, SourceKind};

pub use self::asks::{escalation, question, response};
pub use self::record::fetched;
use crate::Traits;
use crate::limits::Limits;
use crate::registry::Platform;

const WORKSPACE: &str = "workspace";
const AGENTS: &str = "agents";

pub(crate) const PLATFORM: Platform = Platform {
    kind: |abilities| SourceKind {
        kind: "fruxon",
        label: "Fruxon",
        description: "A Fruxon workspace: its agents' runs, approvals, automation questions and escalations.",
        example_url: "https://api.fruxon.com",
        verified: "Not tried on the live service. Tested against a local stand-in that Fruxon's own SDK \
            (fruxon 2.0.2) reads alike.",
        abilities,
        settings: vec![
            Setting {
                key: WORKSPACE,
                label: "Workspace",
                help: "The workspace's slug, as in the addresses of Fruxon's console.",
                placeholder: "acme",
                required: true,
            },
            Setting {
                key: AGENTS,
                label: "Agents",
                help: "The ids of the agents to read, with commas between. Empty reads all.",
                placeholder: "refund-desk, triage",
                required: false,
            },
        ],
    },
    auth_header: "Authorization",
    run_page: Some("https://app.fruxon.com/agents/{agent}?tab=executions&id={id}&workspace={workspace}"),
    // Fruxon has a rate limit and does not publish it. Its SDK waits 120 s.
    limits: Limits { calls_per_minute: "600", timeout_s: "120", ..Limits::SELF_HOSTED },
    connector: || {
        Traits::fetch()
            .with_steps()
            .decide(&[Verb::Answer, Verb::Approve])
            .cancel()
            .start(&[
                Ability::LiveOnly,
                Ability::Continue,
                Ability::Attachments,
                Ability::ChatUser,
                Ability::Environment,
            ])
            .connector(|http, config| Ok(calls::Fruxon::new(api::Api::new(http, config)?)))
    },
};
