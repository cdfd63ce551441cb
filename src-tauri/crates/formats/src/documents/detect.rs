//! Tells from its first bytes what an input is, and unpacks and decodes it, once each.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::{Refused, foreign};
use crate::text;

/// A program may print much before its first span.
const HEAD_BYTES: u64 = 1 << 20;
const PROTOBUF_HEAD_BYTES: usize = 512;
pub const ZSTD: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
const GZIP: [u8; 2] = [0x1F, 0x8B];

pub type Input<'a> = Box<dyn Read + 'a>;

pub enum Content<'a> {
    /// In UTF-8, with a copy of its beginning.
    Text(Vec<u8>, Input<'a>),
    /// OTLP requests end to end.
    Protobuf(Input<'a>),
    /// OTLP requests, each after its length in four bytes, as the Collector's file exporter writes them.
    Framed(Input<'a>),
}

pub fn detect(input: Input<'_>) -> Result<Content<'_>, Refused> {
    let (mut head, mut input) = peek(input);
    if head.starts_with(&GZIP) {
        (head, input) = peek(Box::new(MultiGzDecoder::new(input)));
    }
    if let Some(refused) = foreign::by_beginning(&head) {
        return Err(refused);
    }
    match head.as_slice() {
        head if head.starts_with(&GZIP) => {
            Err(Refused::because("the input is compressed more than once; unpack this file first"))
        }
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            Err(Refused::because("the text is in UTF-32; save it as UTF-8"))
        }
        [0..=8, _, _, _, rest @ ..] if rest.starts_with(b"\n") || rest.starts_with(&ZSTD) => Ok(Content::Framed(input)),
        [1..=0x7F, 0, _, 0, ..] | [0, 1..=0x7F, 0, ..] => {
            Err(Refused::because("the text looks like UTF-16 without a byte order mark; save it as UTF-8"))
        }
        [b'\n', rest @ ..] if is_protobuf(&rest[..rest.len().min(PROTOBUF_HEAD_BYTES)]) => Ok(Content::Protobuf(input)),
        _ => {
            let (head, text) = peek(Box::new(text::decoded(input)));
            Ok(Content::Text(head, text))
        }
    }
}

/// The first bytes, and the input from its start.
fn peek(mut input: Input<'_>) -> (Vec<u8>, Input<'_>) {
    let mut head = Vec::new();
    let failure = input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    // What came before a failure is still read.
    let rest = failure.map_or(input, |error| Box::new(Failing(Some(error))));
    (head.clone(), Box::new(Cursor::new(head).chain(rest)))
}

/// A request's first byte is also a line feed, so this looks for a length, a field's tag and bytes that text lacks.
fn is_protobuf(after_tag: &[u8]) -> bool {
    let mut after_length = after_tag.iter().skip_while(|byte| **byte >= 0x80).skip(1);
    matches!(after_length.next(), Some(0x0A | 0x12 | 0x1A))
        && after_tag.iter().any(|byte| *byte < b' ' && !byte.is_ascii_whitespace())
}

struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
