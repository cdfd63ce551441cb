//! A position in a stream of text that counts lines and can go back.

use std::io::{self, Read};

use super::detect::Input;

const CHUNK: u64 = 64 * 1024;

#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub line: u64,
    /// How much white space the line begins with.
    pub indent: usize,
    /// Nothing but white space has come on this line.
    pub fresh: bool,
    after_return: bool,
}

pub struct Cursor<'a> {
    input: Option<Input<'a>>,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    base: u64,
    pub place: Place,
    /// The offset from which bytes stay in memory.
    pub hold: Option<u64>,
    pub failure: Option<io::Error>,
}

impl<'a> Cursor<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let place = Place { offset: 0, line: 1, indent: 0, fresh: true, after_return: false };
        Self { input: Some(input), buffer: Vec::new(), base: 0, place, hold: None, failure: None }
    }

    pub fn peek(&mut self) -> Option<u8> {
        if self.index() == self.buffer.len() {
            self.fill();
        }
        self.buffer.get(self.index()).copied()
    }

    /// Steps over `byte`, which `peek` returned.
    pub fn pass(&mut self, byte: u8) {
        let place = &mut self.place;
        match byte {
            b'\n' if place.after_return => {}
            b'\n' | b'\r' => (place.line, place.indent, place.fresh) = (place.line + 1, 0, true),
            b' ' | b'\t' => place.indent += usize::from(place.fresh),
            _ => place.fresh = false,
        }
        place.after_return = byte == b'\r';
        place.offset += 1;
    }

    /// Whether a byte order mark comes next.
    pub fn is_at(&mut self, text: &str) -> bool {
        if self.buffer.len() - self.index() < text.len() {
            self.fill();
        }
        self.buffer[self.index()..].starts_with(text.as_bytes())
    }

    /// Steps over what is in memory of a string, up to its closing quote, an escape or a line's end.
    pub fn pass_plain(&mut self) {
        let (bytes, start) = (self.buffer.as_slice(), self.index());
        let mut at = start;
        while at < bytes.len() && !matches!(bytes[at], b'"' | b'\\' | b'\n' | b'\r') {
            at += 1;
        }
        self.place.offset += (at - start) as u64;
    }

    /// The bytes from `hold` to here.
    pub fn held(&self) -> &[u8] {
        self.hold.map_or(&[], |hold| &self.buffer[(hold - self.base) as usize..self.index()])
    }

    fn index(&self) -> usize {
        (self.place.offset - self.base) as usize
    }

    fn fill(&mut self) {
        let Some(input) = &mut self.input else { return };
        let keep = self.hold.unwrap_or(self.place.offset);
        self.buffer.drain(..(keep - self.base) as usize);
        self.base = keep;
        match input.take(CHUNK).read_to_end(&mut self.buffer) {
            Ok(1..) => {}
            Ok(0) => self.input = None,
            Err(error) => (self.input, self.failure) = (None, Some(error)),
        }
    }
}
