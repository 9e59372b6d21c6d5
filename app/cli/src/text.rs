//! Aligned text for a terminal.

use std::io::{Result, Write};

use raceway_view::info::Pairs;

/// A longer label pushes its own text aside, rather than that of all.
const WIDEST_LABEL: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub fn write_pairs(out: &mut impl Write, pairs: Pairs) -> Result<()> {
    let width = pairs.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0).min(WIDEST_LABEL);
    pairs.iter().try_for_each(|(label, text)| writeln!(out, "{label:width$}  {text}"))
}

/// Writes the columns' titles, and under them rows of printable cells. Names go best in the last column, where their
/// length disturbs nothing.
pub fn write_table(
    out: &mut impl Write,
    columns: &[(impl AsRef<str>, Align)],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<()> {
    let titles = columns.iter().map(|(title, _)| title.as_ref().into()).collect();
    let lines: Vec<Vec<String>> = [titles].into_iter().chain(rows).collect();
    let width_of = |index: usize| lines.iter().map(|cells| cells[index].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len()).map(width_of).collect();
    let mut line = String::new();
    for cells in &lines {
        line.clear();
        let mut spaces = 0;
        for ((cell, (_, align)), width) in cells.iter().zip(columns).zip(&widths) {
            let spare = width - cell.chars().count();
            let before = if *align == Align::Right { spare } else { 0 };
            line.extend(std::iter::repeat_n(' ', spaces + before));
            line.push_str(cell);
            spaces = spare - before + 2;
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
