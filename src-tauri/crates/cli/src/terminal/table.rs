//! Aligned columns, measured in the cells of a terminal so that wide characters line up.

use std::io::{self, Write};

use console::{Color, Term, style};
use unicode_width::UnicodeWidthStr;

use super::escaped;
use super::format::UNKNOWN;

const GAP: &str = "  ";
/// A column that is cut to fit the terminal keeps this much.
const NARROWEST: usize = 12;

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
}

impl<'a, const N: usize> Table<'a, N> {
    pub fn new(columns: [Column<'a>; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Self {
        let headings = columns.map(|(Column::Fixed(name) | Column::Number(name) | Column::Flexible(name))| name);
        Self { columns, rows: [headings.map(|name| name.to_owned().into())].into_iter().chain(rows).collect() }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths = self.widths();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, column), width) in row.iter().zip(self.columns).zip(widths) {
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

    fn widths(&self) -> [usize; N] {
        let mut widths: [usize; N] =
            std::array::from_fn(|at| self.rows.iter().map(|row| row[at].text.width()).max().unwrap_or(0));
        let room = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
        let excess = (widths.iter().sum::<usize>() + GAP.len() * (N - 1)).saturating_sub(room);
        for _ in 0..excess {
            let flexible =
                widths.iter_mut().zip(self.columns).filter(|(_, column)| matches!(column, Column::Flexible(_)));
            match flexible.map(|(width, _)| width).max() {
                Some(widest) if *widest > NARROWEST => *widest -= 1,
                _ => break,
            }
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
