//! Reads another tool's table in CSV, each row as a record of its columns.

use std::io::{Read, Take};

use csv::{ByteRecord, Reader, ReaderBuilder};
use serde_json::Value;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::detect::Input;
use super::{Record, Refused};
use crate::json::{self, JsonError};
use crate::saved;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header may stand under a title.
const MOST_ROWS_ABOVE: usize = 10;

pub struct Header {
    delimiter: u8,
    /// A space follows each delimiter.
    is_spaced: bool,
    rows_above: usize,
    columns: Vec<String>,
}

/// The header of a table of spans or traces.
pub fn header(head: &[u8]) -> Option<Header> {
    DELIMITERS.into_iter().find_map(|delimiter| {
        let rows = reader(head, delimiter).into_records().take(MOST_ROWS_ABOVE + 1).enumerate();
        rows.filter_map(|(rows_above, row)| {
            let row = row.ok()?;
            let is_spaced = row.iter().skip(1).all(|name| name.starts_with(' '));
            let columns = row.iter().map(|name| name.trim().to_owned()).collect();
            Some(Header { delimiter, is_spaced, rows_above, columns })
        })
        .find(|header| saved::has_columns(&header.columns))
    })
}

/// Whether the first rows have the same number of cells, and more than one.
pub fn is_table(head: &[u8]) -> bool {
    DELIMITERS.into_iter().any(|delimiter| {
        let widths: Vec<_> =
            reader(head, delimiter).into_byte_records().take(2).flatten().map(|row| row.len()).collect();
        matches!(widths[..], [first, second] if first > 1 && first == second)
    })
}

fn reader<R: Read>(input: R, delimiter: u8) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

pub(crate) struct Rows<'a> {
    reader: Option<Reader<Take<Input<'a>>>>,
    header: Header,
    seen: usize,
    found: bool,
}

impl<'a> Rows<'a> {
    pub fn new(input: Input<'a>, header: Header) -> Self {
        Self { reader: Some(reader(input.take(0), header.delimiter)), header, seen: 0, found: false }
    }

    fn next_row(&mut self) -> Result<Option<Record>, Refused> {
        let mut row = ByteRecord::new();
        while let Some(mut reader) = self.reader.take() {
            // A quote that is never closed would otherwise take all the rest into memory.
            reader.get_mut().set_limit(DOCUMENT_BYTES as u64);
            let has_row = reader.read_byte_record(&mut row).map_err(|error| Refused::unreadable(&error.into()))?;
            let line = row.position().map_or(0, csv::Position::line);
            if reader.get_ref().limit() == 0 {
                let too_large = Refused::too_many_bytes();
                return Err(
                    Refused { cause: format!("{}; the rest is not read", too_large.cause), ..too_large }.at(line)
                );
            }
            self.reader = has_row.then_some(reader);
            self.seen += 1;
            let is_header = row.iter().map(<[u8]>::trim_ascii).eq(self.header.columns.iter().map(String::as_bytes));
            if self.seen > self.header.rows_above && !is_header && !row.as_slice().trim_ascii().is_empty() {
                let value = self.record(&row).map_err(|cause| Refused::because(cause).at(line))?;
                return Ok(Some(Record { line, bytes: row.as_slice().len(), value }));
            }
        }
        Ok(None)
    }

    fn record(&self, row: &ByteRecord) -> Result<Value, String> {
        let columns = &self.header.columns;
        if row.len() < columns.len() || row.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("the row has {} cells, and the header has {}", row.len(), columns.len()));
        }
        let field = |(name, bytes): (&String, &[u8])| {
            let text = str::from_utf8(bytes).map_err(|_| JsonError::Encoding.to_string())?;
            let text = text.strip_prefix(' ').filter(|_| self.header.is_spaced).unwrap_or(text);
            let number = (self.header.delimiter == b';').then(|| with_decimal_point(name, text)).flatten();
            Ok((name.clone(), cell(number.as_deref().unwrap_or(text))))
        };
        columns.iter().zip(row).map(field).collect::<Result<_, _>>().map(Value::Object)
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Record, Refused>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_row().transpose();
        let is_first = !std::mem::replace(&mut self.found, true);
        next.or_else(|| is_first.then(|| Err(Refused::because("the table has a header and no rows"))))
    }
}

/// A spreadsheet that parts cells by semicolons writes a decimal comma. Other columns may hold such text as a payload.
fn with_decimal_point(column: &str, text: &str) -> Option<String> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = text.split_once(',').filter(|(whole, fraction)| is_digits(whole) && is_digits(fraction))?;
    let column = column.to_ascii_lowercase();
    ["token", "usage", "cost", "duration", "latency"]
        .iter()
        .any(|word| column.contains(word))
        .then(|| format!("{whole}.{fraction}"))
}

/// Langfuse writes some texts as JSON, and ClickHouse writes `\N` for no value.
fn cell(text: &str) -> Value {
    match text {
        "" | "\\N" | "null" => Value::Null,
        _ => text.starts_with('"').then(|| json::embedded(text)).flatten().unwrap_or_else(|| text.into()),
    }
}
