//! The tables of spans.

use std::io::Result;

use raceway_core::store::Step;
use raceway_core::{Grain, LaneId, LayerId, Nanos};
use rayon::prelude::*;

use crate::Share;
use crate::table::Table;

/// Files are written in parallel. Their number follows the run alone, so that a shard that is written again has the
/// same files.
const SPANS_PER_FILE: usize = 1 << 20;

const COLUMNS: [&str; 8] = [
    "int64 lane",
    "int64 routine",
    "int64 depth",
    "int64 start_ns",
    "int64 duration_ns",
    "int64 exclusive_ns",
    "boolean is_call",
    "boolean is_outermost",
];

pub fn nested(share: &Share) -> Result<()> {
    let (cut, lanes) = (share.cut, Vec::from_iter(share.lanes.iter()));
    cut.expect_spans(&share.lanes);
    let files = cut.span_count(&share.lanes).div_ceil(SPANS_PER_FILE).min(lanes.len()).max(1);
    (0..files).into_par_iter().try_for_each(|file| {
        let lanes = &lanes[lanes.len() * file / files..lanes.len() * (file + 1) / files];
        share.table(("spans", file), COLUMNS, |table| {
            cut.layers.iter().try_for_each(|&layer| lanes.iter().try_for_each(|&lane| add(table, share, layer, lane)))
        })
    })
}

/// In the order of their ends.
fn add(table: &mut Table<8>, share: &Share, layer: LayerId, lane: LaneId) -> Result<()> {
    let numbers = share.numbers.of(layer);
    // Each open span's start, and the time of its callees.
    let mut stack = Vec::<(Step, Nanos)>::new();
    share.cut.steps(share.cut.run.layer(layer), lane, |step| {
        if step.enters {
            stack.push((step, 0));
            return Ok(());
        }
        let (start, callees_ns) = stack.pop().expect("a track's spans nest");
        let duration = step.time - start.time;
        stack.last_mut().into_iter().for_each(|(_, callees_ns)| *callees_ns += duration);
        table.push([
            lane.into(),
            numbers[step.routine.index()].into(),
            (stack.len() as i64).into(),
            start.time.into(),
            duration.into(),
            (duration - callees_ns).into(),
            start.is_call.into(),
            start.is_outermost.into(),
        ])
    })
}

/// Those of lightweight threads, which overlap on a lane.
pub fn of_threads(share: &Share) -> Result<()> {
    let (cut, range) = (share.cut, share.cut.range());
    let columns = ["int64 lane", "int64 thread", "int64 routine", "int64 start_ns", "int64 duration_ns"];
    share.table(("thread_spans", 0), columns, |table| {
        let mut result = Ok(());
        for (layer, lane) in cut.layers.iter().flat_map(|&layer| share.lanes.iter().map(move |lane| (layer, lane))) {
            let Grain::LooseSpans(spans) = cut.run.layer(layer).grain(lane) else { continue };
            spans.for_each(|span| {
                let (part, routine) = (span.range.clipped(range), share.numbers.of(layer)[span.routine.index()]);
                if result.is_ok() && (cut.holds(span.range.start) || !part.is_empty()) {
                    let (start, duration) = (cut.shown(part.start).into(), part.duration().into());
                    result = table.push([lane.into(), span.thread.into(), routine.into(), start, duration]);
                }
            });
        }
        result
    })
}
