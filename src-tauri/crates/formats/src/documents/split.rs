//! Cuts a stream of JSON into documents, and finds the next one after a broken one.
//!
//! A broken document's brackets say nothing about where it ends. The next one is taken to begin on the first line
//! that is indented no further than the broken one was, which holds for JSON Lines and for pretty-printed text.

use watchdesk_model::limits::{DOCUMENT_BYTES, JSON_DEPTH};

use super::cursor::{Cursor, Place};
use super::detect::Input;
use super::{NOT_JSON, Refused};

const NOT_AN_OBJECT: &str = "not a JSON object";

pub struct Splitter<'a> {
    cursor: Cursor<'a>,
    /// Where the top-level array began, while inside one.
    array: Option<Place>,
    seen_json: bool,
    ended: bool,
}

/// What is known of the document being read.
struct Scan {
    start: Place,
    /// The last byte that was not white space.
    last: u8,
    /// The line of that byte.
    last_line: u64,
    /// It has one key a line without indentation, so a line that begins with `{` may well be inside it.
    flat: bool,
    /// The first place where another document could begin, and the last line with text before it.
    next: Option<(Place, u64)>,
}

impl<'a> Splitter<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self { cursor: Cursor::new(input), array: None, seen_json: false, ended: false }
    }

    /// The next document's first line and its text, whose brackets balance.
    pub fn next_document(&mut self) -> Option<Result<(u64, &[u8]), Refused>> {
        self.cursor.hold = None;
        loop {
            let Some(byte) = self.cursor.peek() else { return self.end().map(Err) };
            let place = self.cursor.place;
            match byte {
                // 0x1E parts JSON text sequences, and 0x1A ends a file from DOS.
                b' ' | b'\t' | b'\n' | b'\r' | b',' | 0x1A | 0x1E => {}
                0xEF if self.cursor.is_at("\u{FEFF}") => return Some(Err(self.marked(byte))),
                b'[' if self.array.is_none_or(|array| place.fresh && place.indent <= array.indent) => {
                    let unclosed = self.array.replace(place);
                    self.cursor.place.indent += 1;
                    self.cursor.pass(byte);
                    match unclosed {
                        Some(array) => return Some(Err(unclosed_array(array))),
                        None => continue,
                    }
                }
                b']' if self.array.is_some() => (self.array, self.seen_json) = (None, true),
                b'{' | b'[' => {
                    self.seen_json = true;
                    let read = self.document().map_err(|refused| refused.at(place.line));
                    return Some(read.map(|()| (place.line, self.cursor.held())));
                }
                // A record that was saved as JSON text.
                b'"' if (self.array.is_some() || place.fresh) && self.cursor.is_at("\"{") => {
                    self.seen_json = true;
                    let read = self.quoted().map_err(|refused| refused.at(place.line));
                    return Some(read.map(|()| (place.line, self.cursor.held())));
                }
                _ => return Some(Err(self.stray())),
            }
            self.cursor.pass(byte);
        }
    }

    fn document(&mut self) -> Result<(), Refused> {
        let start = self.cursor.place;
        let mut scan = Scan { start, last: b'[', last_line: start.line, flat: false, next: None };
        let mut depth = 0usize;
        self.cursor.hold = Some(start.offset);
        while let Some(byte) = self.cursor.peek() {
            if byte.is_ascii_whitespace() {
                self.cursor.pass(byte);
            } else {
                let place = self.cursor.place;
                if place.fresh && depth > 0 {
                    scan.flat |= depth == 1 && scan.last == b'{' && byte == b'"' && place.indent <= start.indent;
                    if scan.next.is_none() && self.cursor.hold.is_some() && self.could_begin(&scan, byte) {
                        scan.next = Some((place, scan.last_line));
                    }
                }
                let is_misplaced = matches!(byte, b'{' | b'[') && !matches!(scan.last, b'[' | b',' | b':');
                if place.fresh && is_misplaced && self.could_begin(&scan, byte) {
                    break;
                }
                self.cursor.pass(byte);
                (scan.last, scan.last_line) = (byte, place.line);
                match byte {
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' => depth -= 1,
                    b'"' if !self.string(start) => break,
                    _ => {}
                }
            }
            let too_large = self.cursor.place.offset - start.offset > DOCUMENT_BYTES as u64;
            if depth == 0 {
                return if too_large { Err(Refused::too_many_bytes()) } else { Ok(()) };
            }
            if (too_large || depth > JSON_DEPTH) && scan.next.is_some() {
                break;
            }
            if too_large {
                self.cursor.hold = None;
            }
        }
        let cause = match scan.next {
            None if depth > JSON_DEPTH => crate::json::JsonError::TooDeep.to_string(),
            _ => "not valid JSON: the record is cut short, or lacks a closing quote or bracket".to_owned(),
        };
        Err(self.recover(scan, cause))
    }

    /// One that is cut short is left for the parser to refuse.
    fn quoted(&mut self) -> Result<(), Refused> {
        let start = self.cursor.place;
        self.cursor.hold = Some(start.offset);
        self.cursor.pass(b'"');
        self.string(start);
        self.cursor.hold.map(drop).ok_or_else(Refused::too_many_bytes)
    }

    /// Steps over all of a record that begins with a byte order mark, so that no part of it is taken for a record.
    fn marked(&mut self, byte: u8) -> Refused {
        let start = self.cursor.place;
        self.cursor.hold = Some(start.offset);
        self.cursor.pass(byte);
        let scan = Scan { start, last: byte, last_line: start.line, flat: true, next: None };
        let cause = "a byte order mark stands inside the text, as in files that were joined; remove it";
        self.recover(scan, cause.to_owned()).at(start.line)
    }

    /// Steps over the rest of a string. False if its line or the input ends first.
    fn string(&mut self, document: Place) -> bool {
        let mut escaped = false;
        loop {
            if !escaped {
                self.cursor.pass_plain();
            }
            if self.cursor.place.offset - document.offset > DOCUMENT_BYTES as u64 {
                self.cursor.hold = None;
            }
            let Some(byte) = self.cursor.peek().filter(|byte| !matches!(byte, b'\n' | b'\r')) else { return false };
            self.cursor.pass(byte);
            if byte == b'"' && !escaped {
                return true;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }

    /// Whether the next record could begin here with `byte`.
    fn could_begin(&self, scan: &Scan, byte: u8) -> bool {
        let place = self.cursor.place;
        let opens = match byte {
            b']' => self.array.is_some() && place.indent < scan.start.indent,
            b'{' | b'[' => true,
            b'}' | b'"' | b',' => false,
            _ => self.array.is_none() && !byte.is_ascii_whitespace(),
        };
        opens && place.fresh && place.indent <= scan.start.indent && (!scan.flat || scan.last == b'}')
    }

    /// Moves to the record after a broken one.
    fn recover(&mut self, mut scan: Scan, cause: String) -> Refused {
        let too_large = self.cursor.hold.take().is_none();
        if let Some((next, last_line)) = scan.next.filter(|_| !too_large) {
            (self.cursor.place, scan.last_line) = (next, last_line);
        } else {
            while let Some(byte) = self.cursor.peek().filter(|byte| !self.could_begin(&scan, *byte)) {
                if !byte.is_ascii_whitespace() {
                    (scan.last, scan.last_line) = (byte, self.cursor.place.line);
                }
                self.cursor.pass(byte);
            }
        }
        let mut refused = if too_large { Refused::too_many_bytes() } else { Refused::because(cause) };
        if scan.last_line > scan.start.line {
            refused.cause += &format!(" (left out through line {})", scan.last_line);
        }
        if self.cursor.peek().is_none() && self.array.take().is_some() {
            refused.cause += "; the rest of its array could not be read";
        }
        refused
    }

    /// Steps over something that is no document: an array's element, a line, or all that comes before any JSON.
    fn stray(&mut self) -> Refused {
        let start = self.cursor.place;
        while let Some(byte) = self.cursor.peek() {
            let place = self.cursor.place;
            let is_past = match self.array {
                Some(_) => place.line > start.line || matches!(byte, b',' | b']'),
                None if self.seen_json => place.line > start.line,
                None => place.fresh && place.indent == 0 && matches!(byte, b'{' | b'['),
            };
            if is_past {
                return Refused::because(NOT_AN_OBJECT).at(start.line);
            }
            self.cursor.pass(byte);
            if byte == b'"' && self.array.is_some() {
                self.string(start);
            }
        }
        if self.seen_json { Refused::because(NOT_AN_OBJECT).at(start.line) } else { Refused::because(NOT_JSON) }
    }

    fn end(&mut self) -> Option<Refused> {
        if std::mem::replace(&mut self.ended, true) {
            return None;
        }
        let failure = self.cursor.failure.as_ref().map(|error| Refused::unreadable(error).at(self.cursor.place.line));
        failure.or(self.array.map(unclosed_array))
    }

    /// Whether the input held any JSON, if only an empty array.
    pub fn saw_json(&self) -> bool {
        self.seen_json
    }
}

fn unclosed_array(start: Place) -> Refused {
    Refused::because("not valid JSON: the array is never closed, so records may be missing").at(start.line)
}
