use std::io::{Result, Write};

use raceway_core::analysis::{CriticalPath, Diagnosis};
use raceway_core::{LayerId, Run};
use raceway_view::findings::{figures, left_out, lost_share, remarks, sentence, title, verdict};
use raceway_view::{info, names, units};

use crate::text::{Align, write_pairs, write_table};

/// JSON has all routines of the critical path.
const PATH_ROUTINES: usize = 10;

pub fn write(run: &Run, diagnosis: &Diagnosis, lanes: usize, out: &mut impl Write) -> Result<()> {
    let part = if Some(diagnosis.range) == run.main_phase { "Main phase" } else { "Period" };
    writeln!(out, "{part}: {}, {}", info::period(run, diagnosis.range), units::counted(lanes, "lane"))?;
    for efficiency in &diagnosis.efficiencies {
        writeln!(out, "\n{}", units::counted(efficiency.lanes, &format!("{} lane", efficiency.kind.name())))?;
        let figures = figures(efficiency, diagnosis.hybrid).into_iter();
        let pairs = figures.map(|one| (one.label.into(), format!("{:>6}  {}", units::percent(one.value), one.meaning)));
        write_pairs(out, pairs.collect())?;
    }

    for (number, finding) in (1..).zip(&diagnosis.findings) {
        write!(out, "\n{number}. {}", title(run, finding))?;
        if finding.lost_ns > 0 {
            let share = units::percent(lost_share(diagnosis, finding));
            write!(out, ": loses {} a lane ({share})", units::duration(finding.lost_ns))?;
        }
        writeln!(out, "\n   {}", sentence(run, finding))?;
        remarks(run, diagnosis, finding).iter().try_for_each(|remark| writeln!(out, "   {remark}"))?;
        if let Some(range) = finding.evidence.range {
            writeln!(out, "   Look at {}.", units::interval(range.start - run.origin(), range.duration()))?;
        }
    }
    verdict(run, diagnosis).iter().try_for_each(|verdict| writeln!(out, "\n{verdict}"))?;
    diagnosis.critical_path.iter().try_for_each(|path| write_path(run, path, out))?;
    if !diagnosis.left_out.is_empty() {
        writeln!(out, "\nLeft out")?;
    }
    diagnosis.left_out.iter().try_for_each(|&reason| writeln!(out, "{}", left_out(reason)))
}

fn write_path(run: &Run, path: &CriticalPath, out: &mut impl Write) -> Result<()> {
    let length = path.routines.iter().fold(0i64, |sum, &(_, ns)| sum.saturating_add(ns));
    writeln!(out, "\nCritical path: {} in {}", units::duration(length), units::counted(path.segments.len(), "piece"))?;
    let rows = path.routines.iter().take(PATH_ROUTINES).map(|&(id, ns)| {
        let routine = run.layer(LayerId::PRIMARY).routine(id);
        let share = units::percent(ns as f64 / length as f64);
        vec![share, units::duration(ns), routine.class.name().into(), names::full(&routine.name).into()]
    });
    let columns = [("Share", Align::Right), ("Time", Align::Right), ("Class", Align::Left), ("Routine", Align::Left)];
    write_table(out, &columns, rows)
}
