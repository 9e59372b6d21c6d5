//! Unusual shapes, growth with size, and parts of a run.

use anyhow::Result;

use super::{SMALL, open};
use crate::bench::{Bench, Trace};
use crate::inputs::{CHARM_LOGS, CHARM_SUMMARY, FORMATS, GHC, Input, OTF, OTF2, OTF2_4096, PAJE, SHAPES, TAU};
use crate::report::{ratio, size, time, verdict};

/// "About ten times" for ten times the input.
const GROWTH_ALLOWANCE: f64 = 1.2;

pub fn run(bench: &Bench) -> Result<()> {
    open::table(bench, "Shapes");
    for input in bench.chosen(&[SHAPES]) {
        open::rows(bench, input.name, bench.trace(&input, 1.0).as_ref());
    }

    let about =
        "Opening a small input and a large one. Time and memory should grow no faster than size, give or take a fifth.";
    bench.report.table("Growth", about, "Input | Size | Time | Memory | Target");
    for input in bench.chosen(&[FORMATS, SHAPES]) {
        bench.report.row(input.name, || growth(bench, &input));
    }

    let about =
        "Time and memory of `summary`, for the first eighth of the lanes and a tenth of the time from the middle.";
    bench.report.table("Parts", about, "Input | Whole | `--lanes` | `--from`, `--to` | Both");
    for input in bench.chosen(&[&[OTF2, OTF2_4096, GHC, OTF, TAU, CHARM_SUMMARY, CHARM_LOGS, PAJE]]) {
        bench.report.row(input.name, || parts(bench, &bench.trace(&input, 1.0)?));
    }
    Ok(())
}

fn growth(bench: &Bench, input: &Input) -> Result<Vec<String>> {
    let traces = [bench.trace(input, SMALL)?, bench.trace(input, 1.0)?];
    let usages = bench.repeat(0.3).in_turn(&mut traces.each_ref().map(|trace| bench.opening(trace)))?;
    let cell = |show: fn(f64) -> String, [small, large]: [f64; 2]| {
        (format!("{} to {}, {}", show(small), show(large), ratio(large / small)), large / small)
    };
    let (sizes, size_growth) = cell(size, traces.map(|trace| trace.bytes));
    let (times, time_growth) = cell(time, [0, 1].map(|index| usages[index].seconds));
    let (peaks, peak_growth) = cell(size, [0, 1].map(|index| usages[index].peak_bytes));
    Ok(vec![sizes, times, peaks, verdict("linear", time_growth.max(peak_growth) <= size_growth * GROWTH_ALLOWANCE)])
}

fn parts(bench: &Bench, trace: &Trace) -> Result<Vec<String>> {
    let lanes = format!(" --lanes 0-{}", trace.lanes.div_ceil(8) - 1);
    let mut parts = vec![String::new(), lanes.clone()];
    if trace.input.format.has_timeline() {
        let whole = bench.summary(trace)?;
        let [from, to] = [9, 11].map(|twentieths| whole.start_ns + whole.duration_ns / 20 * twentieths);
        let period = format!(" --from {from}ns --to {to}ns");
        parts.extend([period.clone(), lanes + &period]);
    }
    let job = |part| bench.job(bench.cli(&format!("summary PATH --json{part}"), trace));
    let usages = bench.repeat(0.1).in_turn(&mut Vec::from_iter(parts.iter().map(job)))?;
    Ok(usages.into_iter().map(|usage| usage.to_string()).collect())
}
