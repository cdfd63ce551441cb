//! The one place where bytes from outside become text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `input` in UTF-8 and without its byte order mark. Only a mark makes it UTF-16.
/// Invalid UTF-8 is passed on as it is, so that the reader refuses it and does not store a replacement.
pub fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(input)
}
