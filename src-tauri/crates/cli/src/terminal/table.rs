//! Aligned columns, measured in the cells of a terminal so that wide characters line up.

use std::io::{self, Write};

use console::{Color, Term, style};
use unicode_width::UnicodeWidthStr;

use super::escaped;
use super::format::UNKNOWN;

const GAP: &str = "  ";
/// A column that is cut to fit the terminal keeps this much.
const NARROWEST: usize = 20;

pub struct Cell {
    text: String,
    colour: Option<Color>,
}

impl Cell {
    pub fn coloured(self, colour: Option<Color>) -> Self {
        Self { colour, ..self }
    }

    pub fn optional(value: Option<impl ToString>) -> Self {
        value.map_or_else(|| UNKNOWN.to_owned(), |value| value.to_string()).into()
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text: escaped(&text), colour: None }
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

pub struct Table<'a, const N: usize> {
    columns: [Column<'a>; N],
    rows: Vec<[Cell; N]>,
    spare: &'a [&'a str],
}

impl<'a, const N: usize> Table<'a, N> {
    pub fn new(columns: [Column<'a>; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Self {
        let headings = columns.map(|(Column::Fixed(name) | Column::Number(name) | Column::Flexible(name))| name);
        let rows = [headings.map(|name| name.to_owned().into())].into_iter().chain(rows).collect();
        Self { columns, rows, spare: &[] }
    }

    /// The headings of the columns to leave out, in this order, while the terminal is too narrow.
    pub fn sparing(self, spare: &'a [&'a str]) -> Self {
        Self { spare, ..self }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths = self.widths();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, column), width) in row.iter().zip(self.columns).zip(widths).filter(|(_, width)| *width > 0) {
                let text = cut(&cell.text, width);
                let padding = " ".repeat(width.saturating_sub(text.width()));
                let text = cell.colour.map_or_else(|| style(&text), |colour| style(&text).fg(colour));
                line += &match column {
                    Column::Number(_) => format!("{padding}{text}{GAP}"),
                    _ => format!("{text}{padding}{GAP}"),
                };
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    /// A width of 0 leaves the column out.
    fn widths(&self) -> [usize; N] {
        let mut widths: [usize; N] =
            std::array::from_fn(|at| self.rows.iter().map(|row| row[at].text.width()).max().unwrap_or(0));
        let Some((_, room)) = Term::stdout().size_checked() else { return widths };
        let fits = |widths: &[usize]| {
            widths.iter().filter(|width| **width > 0).map(|width| width + GAP.len()).sum::<usize>()
                <= usize::from(room) + GAP.len()
        };
        let is_flexible = |at: &usize| matches!(self.columns[*at], Column::Flexible(_));
        for spare in self.spare {
            let least: [usize; N] =
                std::array::from_fn(|at| if is_flexible(&at) { widths[at].min(NARROWEST) } else { widths[at] });
            if let Some(at) = self.rows[0].iter().position(|heading| heading.text == *spare).filter(|_| !fits(&least)) {
                widths[at] = 0;
            }
        }
        while !fits(&widths)
            && let Some(widest) = (0..N).filter(is_flexible).max_by_key(|at| widths[*at])
            && widths[widest] > NARROWEST
        {
            widths[widest] -= 1;
        }
        widths
    }
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let starts = text.char_indices().map(|(at, _)| &text[..at]);
    format!("{}…", starts.take_while(|start| start.width() < width).last().unwrap_or_default())
}
