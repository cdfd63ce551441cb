//! Any platform with HTTP routes or MCP tools, described by a mapping in TOML.

mod calling;
mod file;
mod import;
mod reading;
mod syntax;

use watchdesk_model::request::Verb;
use watchdesk_model::{Ability, Setting, SourceConfig, SourceKind};

pub use self::file::load;
pub use self::syntax::Mapping;
use crate::Traits;
use crate::limits::Limits;
use crate::registry::Platform;

const KIND: &str = "mapped";
const MAPPING: &str = "mapping";
const AGENTS: &str = "agents";
const VERIFIED: &str = "Tested over HTTP against a test server, and against a real MCP server on the official Python \
    SDK (mcp 2.3.0). No mapping was checked against its platform: preview yours.";
const UNCHECKED: &str = "Its mapping does not say what it was checked against.";

pub(crate) const PLATFORM: Platform = Platform {
    kind: |abilities| SourceKind {
        kind: KIND,
        label: "Custom",
        description: "Any platform with HTTP routes or MCP tools, described by a mapping file. One for Flows is included.",
        example_url: "https://agents.example.com/mcp",
        verified: VERIFIED,
        abilities,
        settings: vec![
            Setting {
                key: MAPPING,
                label: "Mapping",
                help: "The path of a TOML file, or “flows” for the one that is included.",
                placeholder: "/etc/watchdesk/platform.toml",
                required: true,
            },
            Setting {
                key: AGENTS,
                label: "Agents",
                help: "For a platform that cannot list its agents, such as Flows: their ids, with commas.",
                placeholder: "billing-desk, triage",
                required: false,
            },
        ],
    },
    auth_header: "Authorization",
    run_page: None,
    limits: Limits::SELF_HOSTED,
    connector: || {
        Traits::fetch()
            .with_steps()
            .decide(&[Verb::Answer, Verb::Approve, Verb::Edit])
            .cancel()
            .start(&[Ability::Target, Ability::Continue, Ability::Attachments, Ability::ChatUser, Ability::Environment])
            .preview()
            .connector(calling::Mapped::new)
    },
};

/// What a mapped source's own mapping says that it can do, and was checked against. `None` for another kind.
pub(crate) fn declared(config: &SourceConfig) -> Option<(Vec<Ability>, String)> {
    let mapping = (config.kind == KIND).then(|| file::text_of(config).and_then(|text| file::parse(&text)).ok())?;
    let abilities = mapping.as_ref().map(Mapping::abilities).unwrap_or_default();
    Some((abilities, mapping.and_then(|mapping| mapping.verified).unwrap_or_else(|| UNCHECKED.to_owned())))
}

pub(crate) fn names_file(key: &str, value: &str) -> bool {
    key == MAPPING && file::shipped(value).is_none()
}
