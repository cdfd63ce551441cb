//! What the screens show. The window's TypeScript types are generated from these.
//!
//! Every string that came from a source is marked text (see [`watchdesk_model::marked`]).

mod access;
mod app;
mod check;
mod comparison;
mod connect;
mod conversation;
mod execution;
mod form;
mod gate;
mod holders;
mod inbox;
mod inventory;
mod lineage;
mod list;
mod notes;
mod overview;
mod payload;
mod problems;
mod saved_views;
mod seen;
mod snippet;
mod sources;
mod stands_out;
mod start;
mod tokens;
mod trace;
mod webhooks;

pub use access::*;
pub use app::*;
pub use check::*;
pub use comparison::*;
pub use connect::*;
pub use conversation::*;
pub use execution::*;
pub use form::*;
pub use gate::*;
pub use holders::*;
pub use inbox::*;
pub use inventory::*;
pub use lineage::*;
pub use list::*;
pub use notes::*;
pub use overview::*;
pub use payload::*;
pub use problems::*;
pub use saved_views::*;
pub use seen::*;
pub use snippet::*;
pub use sources::*;
pub use stands_out::*;
pub use start::*;
pub use tokens::*;
pub use trace::*;
pub use webhooks::*;
