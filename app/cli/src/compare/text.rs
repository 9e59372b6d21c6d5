//! A comparison for people to read.

use std::io::{Result, Write};

use raceway_core::{Sheet, Value};
use raceway_view::compare::{ChangeTable, Comparison, Scaling};
use raceway_view::{names, sheet, units};

use crate::text::{Align, write_table};

const LISTED_GROWING: usize = 10;

pub fn write(comparison: &Comparison, lists_all: bool, out: &mut impl Write) -> Result<()> {
    let (options, layer) = (comparison.options, names::printable(&comparison.matching.layer(0).info.name));
    for run in 1..comparison.names.len() {
        let table = ChangeTable::new(comparison, run);
        let listed = table.changes.iter().take_while(|change| lists_all || change.section.is_some()).count();
        writeln!(out, "{}\n", comparison.sentence(run))?;
        if listed > 0 {
            writeln!(out, "{layer}: {}, {}", options.measure.name().to_lowercase(), options.across.name())?;
            write_sheet(out, &table.sheet, listed, ChangeTable::text)?;
        }
        if listed < table.changes.len() {
            writeln!(
                out,
                "Smaller changes or none in {} (see --all).",
                units::counted(table.changes.len() - listed, "row")
            )?;
        }
        writeln!(out)?;
    }
    let Scaling { runs, routines, .. } = Scaling::new(comparison);
    for (index, sheet) in [runs, routines].iter().filter(|sheet| sheet.row_count() > 0).enumerate() {
        let rows = if index == 0 { sheet.row_count() } else { LISTED_GROWING };
        write!(out, "{}", if index == 0 { "" } else { "\n" })?;
        write_sheet(out, sheet, rows, |value, _| sheet::text(value))?;
    }
    Ok(())
}

/// The first `rows`, with the names last.
fn write_sheet(out: &mut impl Write, sheet: &Sheet, rows: usize, text: impl Fn(&Value, usize) -> String) -> Result<()> {
    let order = || (1..sheet.headings.len()).chain([0]);
    let align = |column: usize| if matches!(sheet.row(0)[column], Value::Text(_)) { Align::Left } else { Align::Right };
    let columns: Vec<_> = order().map(|column| (&*sheet.headings[column].title, align(column))).collect();
    write_table(
        out,
        &columns,
        (0..rows.min(sheet.row_count())).map(|row| order().map(|c| text(&sheet.row(row)[c], c)).collect()),
    )
}
