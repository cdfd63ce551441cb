//! Writes records as JSON Lines or as CSV.

use std::io::Write;

use csv::{QuoteStyle, WriterBuilder};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Result};

pub fn object(value: &impl Serialize) -> Result<Map<String, Value>> {
    match serde_json::to_value(value).map_err(|error| Error::Output(error.into()))? {
        Value::Object(map) => Ok(map),
        _ => Ok(Map::new()),
    }
}

pub fn write_line(out: &mut dyn Write, record: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *out, record).map_err(|error| Error::Output(error.into()))?;
    out.write_all(b"\n").map_err(Error::Output)
}

pub fn write_header(out: &mut dyn Write, columns: &[&str]) -> Result<()> {
    writeln!(out, "{}", columns.join(",")).map_err(Error::Output)
}

pub fn write_row(out: &mut dyn Write, columns: &[&str], record: &impl Serialize) -> Result<()> {
    let fields = object(record)?;
    let cells: Vec<_> = columns.iter().map(|column| fields.get(*column).map(cell).unwrap_or_default()).collect();
    // Quotes keep a cell whole in a spreadsheet that splits on both commas and semicolons.
    let has_semicolon = cells.iter().any(|cell| cell.contains(';'));
    let quoting = if has_semicolon { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary };
    let mut row = WriterBuilder::new().quote_style(quoting).from_writer(Vec::new());
    row.write_record(cells).map_err(|error| Error::Output(error.into()))?;
    out.write_all(&row.into_inner().map_err(|error| Error::Output(error.into_error()))?).map_err(Error::Output)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => inert(text),
        Value::Array(_) | Value::Object(_) => inert(&value.to_string()),
    }
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula. One that splits on semicolons starts a cell
/// after each, quoted or not. Tabs and line breaks are written as escapes, and so start none.
fn inert(text: &str) -> String {
    let piece = |piece: &str| -> String {
        let start = piece.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        let escaped =
            piece.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() });
        is_formula.then(|| "'".to_owned()).into_iter().chain(escaped).collect()
    };
    text.split_inclusive(';').map(piece).collect()
}
