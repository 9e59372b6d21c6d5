//! A TAU trace of calls two deep, with a file of records and one of names for each node.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::{Size, create};

const ROUTINES: u32 = 500;
const START: u32 = 60_000;
const CLOSE: u32 = 60_003;

pub fn write(folder: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    for node in 0..size.lanes as u32 {
        let mut names = create(&folder.join(format!("events.{node}.edf")))?;
        writeln!(names, "{} dynamic_trace_events", ROUTINES + 2)?;
        (0..ROUTINES).try_for_each(|id| writeln!(names, "{id} TAU_USER 0 \"routine_{id} void (int)\" EntryExit"))?;
        writeln!(names, "{START} TRACER 0 \"EV_INIT\" none\n{CLOSE} TRACER 0 \"FLUSH_CLOSE\" none")?;
        names.flush()?;

        let mut out = create(&folder.join(format!("tautrace.{node}.0.0.trc")))?;
        let (mut micros, mut gaps) = (1_800_000_000_000_000u64, rng.fork());
        let mut record = |event: u32, parameter: i64| {
            micros += gaps.u64(1..=20);
            [&event.to_le_bytes()[..], &node.to_le_bytes(), &parameter.to_le_bytes(), &micros.to_le_bytes()]
                .into_iter()
                .try_for_each(|field| out.write_all(field))
        };
        record(START, 3)?;
        for _ in 0..size.per_lane(96) {
            let (outer, inner) = (rng.u32(..20), rng.u32(..ROUTINES));
            for (id, edge) in [(outer, 1), (inner, 1), (inner, -1), (outer, -1)] {
                record(id, edge)?;
            }
        }
        record(CLOSE, 0)?;
        out.flush()?;
    }
    Ok(())
}
