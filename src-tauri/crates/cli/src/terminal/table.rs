//! Tables of escaped text, fitted to the terminal.

use std::io::{self, Write};

use comfy_table::ColumnConstraint::{ContentWidth, Hidden, LowerBoundary};
use comfy_table::{CellAlignment, Color, ContentArrangement, Row, Table, Width, presets};
use console::Term;

use super::escaped;
use super::format::UNKNOWN;

const GAP: u16 = 2;
/// A column that is cut to fit the terminal keeps this much.
const NARROWEST: u16 = 20;

pub struct Cell(comfy_table::Cell);

impl Cell {
    pub fn coloured(self, colour: Option<Color>) -> Self {
        Self(colour.into_iter().filter(|_| console::colors_enabled()).fold(self.0, comfy_table::Cell::fg))
    }

    pub fn optional(value: Option<impl ToString>) -> Self {
        value.map_or_else(|| UNKNOWN.to_owned(), |value| value.to_string()).into()
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self(escaped(&text).into())
    }
}

/// A column, by its heading.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Fixed(&'a str),
    Number(&'a str),
    /// Cut where the terminal is too narrow. A pipe gets all of it.
    Flexible(&'a str),
}

/// `spare` has the headings of the columns to leave out, in this order, while the terminal is too narrow.
pub fn table<const N: usize>(
    columns: [Column; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
    spare: &[&str],
    out: &mut impl Write,
) -> io::Result<()> {
    let headings = columns.map(|(Column::Fixed(name) | Column::Number(name) | Column::Flexible(name))| name);
    let mut table = Table::new();
    // Escaped text has no NUL, so a cell is cut at its column's end and not after a word.
    table.load_style(presets::NOTHING).set_delimiter('\0').enforce_styling().style_text_only();
    for cells in [headings.map(|name| name.to_owned().into())].into_iter().chain(rows) {
        let mut row = Row::from(cells.map(|cell| cell.0));
        row.max_height(1);
        table.add_row(row);
    }
    let mut least = table.column_max_content_widths();
    for ((column, kind), least) in table.column_iter_mut().zip(columns).zip(&mut least) {
        column.set_padding((0, GAP)).set_constraint(ContentWidth);
        match kind {
            Column::Number(_) => column.set_cell_alignment(CellAlignment::Right),
            Column::Flexible(_) if *least > NARROWEST => {
                *least = NARROWEST;
                column.set_constraint(LowerBoundary(Width::Fixed(NARROWEST + GAP)));
            }
            _ => {}
        }
    }
    // The last column's gap is not written.
    if let Some(room) = Term::stdout().size_checked().map(|(_, width)| width.saturating_add(GAP)) {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(room);
        let takes = |least: &u16| usize::from(*least) + usize::from(GAP);
        let mut needed: usize = least.iter().map(takes).sum();
        for at in spare.iter().filter_map(|spare| headings.iter().position(|heading| heading == spare)) {
            if let Some(column) = table.column_mut(at).filter(|_| needed > room.into()) {
                column.set_constraint(Hidden);
                needed -= takes(&least[at]);
            }
        }
    }
    writeln!(out, "{}", table.trim_fmt())
}
