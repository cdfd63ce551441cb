//! Writes for a terminal. Text from a source passes through [`escaped`], so it cannot move the cursor or reorder a line.

pub mod format;
mod table;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use watchdesk_model::is_hidden;

pub use self::table::{Cell, Column, table};

/// `text` on one line, with each hidden character as its escape.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// A pipe gets `text` byte for byte. A terminal gets its lines, escaped.
pub fn write_exact(text: &str, out: &mut impl Write) -> io::Result<()> {
    if io::stdout().is_terminal() {
        text.split_terminator('\n').try_for_each(|line| writeln!(out, "{}", escaped(line)))
    } else {
        out.write_all(text.as_bytes())
    }
}

/// Indented JSON, as [`JsonWriter`] writes it.
pub fn json(value: &impl Serialize) -> io::Result<String> {
    let mut shown = JsonWriter(Vec::new());
    serde_json::to_writer_pretty(&mut shown, value)?;
    String::from_utf8(shown.0).map_err(io::Error::other)
}

/// Takes JSON in whole characters. Hidden ones, which JSON allows inside strings, are written as escapes with the same value.
pub struct JsonWriter<W>(pub W);

impl<W: Write> Write for JsonWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (text, mut from) = (str::from_utf8(bytes).map_err(io::Error::other)?, 0);
        for (at, hidden) in text.match_indices(|c| c != '\n' && is_hidden(c)) {
            self.0.write_all(&bytes[from..at])?;
            hidden.encode_utf16().try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
            from = at + hidden.len();
        }
        self.0.write_all(&bytes[from..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// One line on stderr. Where nobody reads that any more, the work still goes on.
pub fn note(message: impl Display) {
    writeln!(io::stderr(), "{}", escaped(&message.to_string())).ok();
}

/// Drawn on stderr, and only if that is a terminal.
pub fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = ProgressBar::no_length().with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(120));
    bar
}
