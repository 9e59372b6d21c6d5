use std::io::{Result, Write};

use raceway_core::Class;
use raceway_view::names::printable;
use raceway_view::table::{Column, Table};
use raceway_view::{info, units};

use super::Summary;
use crate::text::{Align, write_pairs, write_table};

pub fn write(summary: &Summary, out: &mut impl Write) -> Result<()> {
    let (run, primary) = (&summary.run, summary.primary());
    write_pairs(out, info::overview(run))?;
    let facts = info::facts(run);
    if !facts.is_empty() {
        writeln!(out, "\nFacts")?;
        write_pairs(out, facts)?;
    }

    let part = format!("{}, {}", units::counted(primary.lanes.len(), "lane"), info::period(run, primary.range));

    let kinds = primary.utilization(run).into_iter().map(|(kind, _, times)| {
        let classes = Class::ALL.into_iter().filter(|&class| times[class] > 0);
        let shares =
            classes.map(|class| format!("{} {}", units::percent(times.share(class)), class.name().to_lowercase()));
        (kind.name().into(), shares.collect::<Vec<_>>().join(", "))
    });
    if kinds.len() > 0 {
        writeln!(out, "\nUtilization of {part}")?;
        write_pairs(out, kinds.collect())?;
    }

    for (index, table) in summary.tables().enumerate().filter(|(_, table)| !table.profile.rows.is_empty()) {
        let relation = if index == 0 { "" } else { " (another view of the same run)" };
        let precision = if table.profile.is_approximate { " Approximate: summed from time bins." } else { "" };
        writeln!(
            out,
            "\n{}{relation}\n{}{precision}",
            printable(&table.layer.info.name),
            printable(&table.layer.info.meaning)
        )?;
        write_routines(out, table)?;
    }
    Ok(())
}

fn write_routines(out: &mut impl Write, table: Table) -> Result<()> {
    let mut columns = table.columns();
    columns.sort_by_key(|&column| (column.is_text(), column == Column::Name));
    let heading = |column: &Column| (column.title(), if column.is_text() { Align::Left } else { Align::Right });
    let rows = table.profile.rows.iter().map(|row| columns.iter().map(|&column| table.text(row, column)).collect());
    write_table(out, &columns.iter().map(heading).collect::<Vec<_>>(), rows)
}
