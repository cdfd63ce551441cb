//! One project of Wexa Fabric, through its REST gateway, and the answers that people saved from it.

mod approvals;
mod calls;
mod discovery;
mod execution;
mod gateway;
mod refusal;
mod saved;
mod settings;
mod starts;
pub mod wire;

use watchdesk_model::request::Verb;
use watchdesk_model::source::SourceKind;

pub use self::approvals::{ask as approval, delivery, hold_state};
pub use self::discovery::api_address;
pub use self::execution::{fetched, manifest};
pub(crate) use self::saved::{is_saved, read_saved};
use crate::Traits;
use crate::limits::Limits;
use crate::registry::Platform;

pub(crate) const PLATFORM: Platform = Platform {
    kind: |abilities| SourceKind {
        kind: "wexa",
        label: "Wexa",
        description: "One project of Wexa Fabric. Its approvals are decided here; a parked run's question is shown \
                      here and answered in Wexa's console.",
        example_url: "https://fabric.wexa.ai",
        verified: "Tested against a local stand-in that Wexa's Python SDK (0.5.0) reads too, and never against Wexa \
                   itself. Listing runs is unverified, since its answer is not published.",
        abilities,
        settings: settings::declared(),
    },
    auth_header: "Authorization",
    run_page: None,
    // All clients of a project share 120 calls a minute. Wexa's SDK waits 70 s.
    limits: Limits { calls_per_minute: "60", most_calls_per_minute: 120, timeout_s: "70" },
    connector: || Traits::fetch().decide(&[Verb::Approve]).start(&[]).resume().connector(calls::Wexa::new),
};
