//! Reads tables in text by their headings: CSV, tab-separated, Markdown, and lists of rows.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr};

use super::{Fields, Record};
use crate::detect::labels::{DETAILS, Label, SOMEBODY, Term};

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
const LONGEST_CELL: usize = 1024;
const LONGEST_HEADING: usize = 40;
/// Of a heading.
const MOST_WORDS: usize = 4;

struct Table {
    delimiter: u8,
    columns: Vec<Label>,
    record: Record,
}

pub fn read(text: &str, within: Label, fields: &mut Fields) {
    read_lists(text, within, fields);
    if memchr(b'\n', text.as_bytes()).is_none() {
        return;
    }
    let (mut table, mut start, mut row): (Option<Table>, _, _) = (None, 0, Vec::new());
    let last_end = (!text.ends_with('\n')).then_some(text.len());
    for end in memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain(last_end) {
        let line = &text[start..end];
        let line_range = start..start + line.trim_end().len();
        start = end;
        if let Some(Table { delimiter, columns, record }) = &table {
            cells(text, line_range.clone(), *delimiter, &mut row);
            // What follows a table that stands in a JSON string may hold more delimiters.
            if row.len() == columns.len() || (row.len() > columns.len() && line.contains('"')) {
                columns.iter().zip(row.drain(..)).for_each(|(label, cell)| fields.add(text, cell, *label, record));
                continue;
            }
            if line.bytes().all(|b| b"|+-=: \r\n".contains(&b)) && !line_range.is_empty() {
                continue;
            }
        }
        // A row of two cells may also be a key and its value.
        if line.starts_with('|') {
            cells(text, line_range.clone(), b'|', &mut row);
            if let [_, key, value, _] = &row[..] {
                fields.add(text, value.clone(), Label::of_key(&text[key.clone()]), &Record::under(within));
                if !text[start..].trim_start_matches(['|', ' ', ':']).starts_with("--") {
                    table = None;
                    continue;
                }
            }
        }
        table = likely_delimiters(line.as_bytes()).find_map(|delimiter| {
            cells(text, line_range.clone(), delimiter, &mut row);
            heading(text, &row, delimiter, within)
        });
    }
}

/// Those by which a line could be a row of headings. In prose, what follows the last comma is usually too long for one.
fn likely_delimiters(line: &[u8]) -> impl Iterator<Item = u8> {
    let is_too_long = move |cell: &[u8]| {
        let letters = cell.iter().position(u8::is_ascii_alphabetic).zip(cell.iter().rposition(u8::is_ascii_alphabetic));
        let is_long = |words: &[u8]| words.len() > LONGEST_HEADING || memchr_iter(b' ', words).count() >= MOST_WORDS;
        letters.is_some_and(|(first, last)| is_long(&cell[first..=last])) && memchr2(b'"', b'\'', line).is_none()
    };
    let has_only_commas = memchr3(b'|', b'\t', b';', line).is_none();
    let candidates = DELIMITERS.into_iter().filter(move |delimiter| *delimiter == b',' || !has_only_commas);
    candidates.filter(move |delimiter| memrchr(*delimiter, line).is_some_and(|at| !is_too_long(&line[at + 1..])))
}

/// Rows in brackets after their headings in brackets, as in SQL's `INSERT` and in a query's result.
fn read_lists(text: &str, within: Label, fields: &mut Fields) {
    const LONGEST_ROW: usize = 2048;
    let (bytes, mut row, mut opened) = (text.as_bytes(), Vec::new(), None);
    // Where the next row's cells start.
    let next_row = |end: usize| {
        let gap = bytes[end + 1..].iter().take(24).position(|b| b"([".contains(b))?;
        let word = text[end + 1..end + 1 + gap].trim_matches(|c: char| !c.is_alphanumeric());
        let leads_on = ["values", "rows", "data"].iter().any(|known| word.eq_ignore_ascii_case(known))
            || (word.is_empty() && gap > 0);
        let brackets = bytes[end + 1 + gap..].iter().take(2).take_while(|b| b"([".contains(b)).count();
        leads_on.then_some(end + 1 + gap + brackets)
    };
    let mut at = 0;
    while let Some(bracket) =
        crate::detect::bytes::next(bytes, at, |b| (b == b'(') | (b == b')') | (b == b'[') | (b == b']'))
    {
        at = bracket + 1;
        if b"([".contains(&bytes[bracket]) {
            opened = Some(at);
            continue;
        }
        let Some((start, mut next)) = opened.take().and_then(|start| Some((start, next_row(bracket)?))) else {
            continue;
        };
        cells(text, start..bracket, b',', &mut row);
        let Some(Table { columns, record, .. }) = heading(text, &row, b',', within) else { continue };
        while let Some(end) = closing_bracket(&bytes[next..bytes.len().min(next + LONGEST_ROW)]).map(|end| next + end) {
            cells(text, next..end, b',', &mut row);
            if row.len() != columns.len() {
                break;
            }
            columns.iter().zip(row.drain(..)).for_each(|(label, cell)| fields.add(text, cell, *label, &record));
            at = end + 1;
            let Some(start) = next_row(end) else { break };
            next = start;
        }
    }
}

/// The first that is outside quotes.
fn closing_bracket(row: &[u8]) -> Option<usize> {
    let mut quote = None;
    row.iter().position(|b| {
        if quote == Some(*b) || (quote.is_none() && b"\"'".contains(b)) {
            quote = quote.xor(Some(*b));
        }
        quote.is_none() && b")]".contains(b)
    })
}

fn heading(text: &str, row: &[Range<usize>], delimiter: u8, within: Label) -> Option<Table> {
    let is_heading = |cell: &Range<usize>| {
        cell.len() <= LONGEST_HEADING
            && text[cell.clone()].split(' ').count() <= MOST_WORDS
            && !text[cell.clone()].contains([':', '='])
    };
    // Other text may lead up to the first heading. A line of code or of JSON ends in its comma.
    if row.len() < 2 || !row[1..].iter().all(is_heading) || (delimiter != b'|' && row[row.len() - 1].is_empty()) {
        return None;
    }
    let columns: Vec<_> = row.iter().map(|cell| Label::of_key(&text[cell.clone()])).collect();
    let mut record = Record::under(within);
    columns.iter().for_each(|label| record.note(*label));
    let is_personal = |label: &Label| label.terms.has_any(DETAILS.with(SOMEBODY));
    let has_values = row[1..].iter().any(|cell| text[cell.clone()].bytes().filter(u8::is_ascii_digit).count() > 3);
    // Clauses of a sentence have commas between them too.
    let is_sentence = delimiter == b','
        && row.iter().any(|cell| text[cell.clone()].contains(' '))
        && columns.iter().filter(|label| !label.terms.is_empty() && !label.has(Term::Filler)).count() * 3
            < row.len() * 2;
    (columns.iter().any(is_personal) && !has_values && !is_sentence).then_some(Table { delimiter, columns, record })
}

/// Fills `row` with the cells of a line, without their quotes and padding.
fn cells(text: &str, line: Range<usize>, delimiter: u8, row: &mut Vec<Range<usize>>) {
    row.clear();
    let (bytes, mut start) = (&text.as_bytes()[..line.end], line.start);
    while start <= line.end {
        let find = |from: usize, byte: u8| memchr(byte, &bytes[from..]).map(|at| from + at);
        start += bytes[start..].iter().take_while(|b| **b == b' ').count();
        let quote = bytes.get(start).filter(|quote| b"\"'".contains(quote));
        let closes = |at: &usize| Some(&bytes[*at]) == quote && !bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic);
        let closing = quote.and_then(|_| (start + 1..line.end.min(start + LONGEST_CELL)).find(closes));
        let end = find(closing.unwrap_or(start), delimiter).unwrap_or(line.end);
        let cell = match closing {
            Some(closing) => start + 1..closing,
            // The first cell may hold the opening quote of a JSON string, and the last its closing one.
            None if row.is_empty() => start..end,
            None => start..memchr(b'"', &bytes[start..end]).map_or(end, |at| start + at),
        };
        let is_padding = |c: char| c.is_whitespace() || c == '*' || c == '`';
        let from = cell.end - text[cell.clone()].trim_start_matches(is_padding).len();
        row.push(from..from + text[cell].trim_matches(is_padding).len());
        start = end + 1;
    }
}
