//! Tells from its first bytes what an input is, and undoes compression and UTF-16.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{Refused, UNKNOWN_FORMAT};

const HEAD_BYTES: u64 = 512;
/// A `.gz` file may be compressed again on its way. A gzip file that inflates to itself must still end.
const GZIP_LAYERS: usize = 3;

pub type Input<'a> = Box<dyn Read + 'a>;

pub enum Content<'a> {
    /// In UTF-8.
    Text(Input<'a>),
    /// OTLP requests end to end.
    Protobuf(Input<'a>),
    /// OTLP requests, each after its length in four bytes, as the Collector's file exporter writes them.
    Framed(Input<'a>),
}

pub fn detect(mut input: Input<'_>) -> Result<Content<'_>, Refused> {
    for _ in 0..=GZIP_LAYERS {
        let mut head = Vec::new();
        let failure = input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
        // What came before a failure is still read.
        let rest = failure.map_or(input, |error| Box::new(Failing(Some(error))));
        input = Box::new(Cursor::new(head.clone()).chain(rest));
        return match head.as_slice() {
            [0x1F, 0x8B, ..] => {
                input = Box::new(MultiGzDecoder::new(input));
                continue;
            }
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [b'P', b'K', 3, 4, ..] | [0xFD, b'7', b'z', b'X', b'Z', ..] => {
                Err(Refused::because("only gzip is read compressed; unpack this file first"))
            }
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
                Err(Refused::because("the text is in UTF-32; save it as UTF-8 or UTF-16"))
            }
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Ok(utf16(&[], input)),
            [0..=8, _, _, _, b'\n', ..] => Ok(Content::Framed(input)),
            [1..=0x7F, 0, _, 0, ..] => Ok(utf16(&[0xFF, 0xFE], input)),
            [0, 1..=0x7F, 0, ..] => Ok(utf16(&[0xFE, 0xFF], input)),
            [b'\n', rest @ ..] if is_protobuf(rest) => Ok(Content::Protobuf(input)),
            _ => Ok(Content::Text(input)),
        };
    }
    Err(Refused::because(UNKNOWN_FORMAT))
}

fn utf16<'a>(mark: &'static [u8], input: Input<'a>) -> Content<'a> {
    Content::Text(Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(mark.chain(input))))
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
