//! Reads a file or a body in whichever format it is.

use std::io::Read;

use watchdesk_model::Execution;

/// What one document held.
#[derive(Debug)]
pub struct Document {
    pub line: Option<u64>,
    /// Its size, by which the caller cuts batches.
    pub bytes: usize,
    pub executions: Vec<Execution>,
}

/// A record that is left out.
#[derive(Debug)]
pub struct Refused {
    pub line: Option<u64>,
    pub cause: String,
    /// How many spans went with it.
    pub spans: u64,
    /// It is past one of the size limits.
    pub too_large: bool,
}

/// Streams the documents of `input`.
pub fn read<'a>(_input: impl Read + 'a) -> impl Iterator<Item = Result<Document, Refused>> + 'a {
    std::iter::empty()
}
