//! Reads a file or a body that may also hold a platform's own JSON.

use std::io::Read;

use watchdesk_formats::documents::{self, Document, Refused, Shape};

use crate::mapped::Mapping;
use crate::wexa;

const SHAPES: &[Shape] = &[Shape { fits: wexa::is_saved, read: wexa::read_saved }];

pub fn read<'a>(
    input: impl Read + 'a,
    mapping: Option<&'a Mapping>,
) -> impl Iterator<Item = Result<Document, Refused>> + 'a {
    documents::read(input, SHAPES, mapping.map(|mapping| mapping as &dyn documents::Mapping))
}
