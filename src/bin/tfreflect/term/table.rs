//! Aligned columns.

use std::fmt::Display;
use std::io::{self, Write};

use tfreflect::output::inert_line;
use unicode_width::UnicodeWidthStr;

/// Rows of text in columns two spaces apart. Cells are made inert.
pub struct Table {
    rows: Vec<Vec<String>>,
    right_aligned: Vec<usize>,
}

impl Table {
    /// A wider cell pushes the rest of its own row along, and leaves the other rows alone.
    const WIDEST: usize = 100;

    /// With no headings, there is no heading row.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = Table { rows: Vec::new(), right_aligned: Vec::new() };
        if !headings.is_empty() {
            table.row(headings);
        }
        table
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn with_right_aligned(mut self, columns: &[usize]) -> Self {
        self.right_aligned = columns.to_vec();
        self
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.rows.push(cells.into_iter().map(|cell| inert_line(&cell.to_string()).into_owned()).collect());
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                if cell.width() <= Self::WIDEST {
                    *width = cell.width().max(*width);
                }
            }
        }
        for row in &self.rows {
            let padded = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let gap = " ".repeat(width.saturating_sub(cell.width()));
                if self.right_aligned.contains(&column) { gap + cell } else { format!("{cell}{gap}") }
            });
            writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
