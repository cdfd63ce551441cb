//! Writes records as JSON Lines or as CSV.

use std::io::Write;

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
    let (fields, mut row) = (object(record)?, csv::Writer::from_writer(Vec::new()));
    let cells = columns.iter().map(|column| fields.get(*column).map(cell).unwrap_or_default());
    row.write_record(cells).map_err(|error| Error::Output(error.into()))?;
    out.write_all(&row.into_inner().map_err(|error| Error::Output(error.into_error()))?).map_err(Error::Output)
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => {
            let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
            let escaped =
                text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() });
            is_formula.then(|| "'".to_owned()).into_iter().chain(escaped).collect()
        }
        number => number.to_string(),
    }
}
