//! Applies a mapping to an answer. Nothing here makes a call.

mod asks;
mod classified;
mod execution;
mod items;
mod protection;
mod reader;
mod report;

pub use asks::{Waiting, waits_elsewhere};
pub use classified::{protected_in_start, protection_of};
pub use execution::{execution, read_execution};
pub use items::{Item, items};
pub use reader::Reader;
