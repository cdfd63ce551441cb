//! Makes the calls that a mapping declares.

mod caller;
mod pages;
mod preview;
mod requests;
mod runs;
mod source;
mod start;

pub use self::source::Mapped;
use super::syntax::Call;
use crate::SourceError;

type Result<T, E = SourceError> = std::result::Result<T, E>;

/// The answer came, but is not what the mapping expects.
fn misfit(call: Option<&Call>, cause: impl std::fmt::Display) -> SourceError {
    let what = call.map_or_else(|| "A run".to_owned(), |call| format!("The answer to `{}`", call.label));
    SourceError::protocol(format!("{what} does not fit the mapping: {cause}."))
}
