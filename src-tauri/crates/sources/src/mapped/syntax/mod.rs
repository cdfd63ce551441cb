//! A mapping's TOML, read into checked parts.

mod agent;
mod call;
mod listing;
mod mapping;
mod pointer;
mod requests;
mod rule;
mod table;
mod template;
mod words;

pub use call::{Call, Filled, Target};
pub use listing::{Listing, Paging, Turn};
pub use mapping::{Get, Level, Mapping, Starting};
pub use pointer::{Pointer, Spot};
pub use requests::Requests;
pub use rule::{Each, Field, Rule};
pub use table::nearest;
pub use template::{Piece, Values};
pub use words::{UNPROTECTED, Words};
