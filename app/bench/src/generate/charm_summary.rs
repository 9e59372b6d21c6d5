//! A Charm++ summary (layout 7.1) with detail. Every 16th PE has bins of twice the length.
//!
//! A PE's run is a seeded sequence of ready-encoded stretches of 40 ms.

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::Size;
use super::charm_entries::{COMPUTE, ENTRIES, REDUCE, write_sts};

const STRETCH_MS: usize = 40;
const LOADS: usize = 24;
/// Of the three entries that run: computing, taking halos, and reducing.
const LONGEST_CALL_US: [u64; 3] = [400, 15, 30];

/// A row of bins for each of those entries.
type Bins = [Vec<u64>; 3];

struct Stretch {
    /// Busy and idle percent, then the time of each entry, then its calls.
    rows: Vec<String>,
    /// Microseconds and calls.
    totals: [[u64; 3]; 2],
}

impl Stretch {
    fn new(micros: &Bins, bin_ms: usize) -> Self {
        let calls: Bins =
            std::array::from_fn(|entry| micros[entry].iter().map(|us| us.div_ceil(LONGEST_CALL_US[entry])).collect());
        let merge = |row: &Vec<u64>| row.chunks(bin_ms).map(|bins| bins.iter().sum()).collect();
        let [micros, calls]: [Bins; 2] = [micros, &calls].map(|bins| bins.each_ref().map(merge));
        let percent = |bin: usize| micros.iter().map(|row| row[bin]).sum::<u64>() / 10 / bin_ms as u64;
        let busy: Vec<_> = (0..STRETCH_MS / bin_ms).map(percent).collect();
        let idle: Vec<_> = busy.iter().map(|&busy| 98u64.saturating_sub(busy)).collect();
        let mut rows = vec![run_lengths(&busy, 3), run_lengths(&idle, 3)];
        rows.extend(micros.iter().chain(&calls).map(|row| run_lengths(row, 0)));
        Self { rows, totals: [micros, calls].map(|bins| bins.map(|row| row.iter().sum())) }
    }
}

fn run_lengths(values: &[u64], width: usize) -> String {
    let encode = |run: &[u64]| match run {
        [value] => format!(" {value:width$}"),
        _ => format!(" {:width$}+{}", run[0], run.len()),
    };
    values.chunk_by(PartialEq::eq).map(encode).collect()
}

/// The same stretch in bins of 1 and 2 ms.
fn stretch(load: usize, rng: &mut Rng) -> [Stretch; 2] {
    let busy_ms = 14 + load + rng.usize(..3);
    let micros = [(0..busy_ms, 700..930), (0..busy_ms + 2, 5..65), (STRETCH_MS - 1..STRETCH_MS, 3..30)]
        .map(|(when, us)| (0..STRETCH_MS).map(|ms| if when.contains(&ms) { rng.u64(us.clone()) } else { 0 }).collect());
    [1, 2].map(|bin_ms| Stretch::new(&micros, bin_ms))
}

pub fn write(sts: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let by_load: Vec<Vec<_>> = (0..LOADS).map(|load| (0..40).map(|_| stretch(load, rng)).collect()).collect();
    let (pes, steps) = (size.lanes, size.per_lane(465) as usize);
    for pe in 0..pes {
        let (bin_ms, lean) = (if pe % 16 == 15 { 2 } else { 1 }, 0.4 * (rng.f64() + rng.f64()));
        let choose = |step: usize| {
            let load = lean * (step % 200) as f64 / 9.0 + 3.0 + 3.0 * (step as f64 / 70.0).sin();
            &by_load[(load as usize).min(LOADS - 1)][rng.usize(..40)][bin_ms - 1]
        };
        let run: Vec<_> = (0..steps).map(choose).collect();
        let row = |index: usize| run.iter().map(|stretch| &*stretch.rows[index]).collect::<String>();
        let (bins, interval) = (steps * STRETCH_MS / bin_ms, format!("{bin_ms}.000000e-03"));
        let file = |extension| sts.with_file_name(format!("synthetic.{pe}.{extension}"));

        let total = |kind: usize, entry: usize| run.iter().map(|stretch| stretch.totals[kind][entry]).sum();
        let [micros, calls] = [0, 1].map(|kind| [0, 1, 2].map(|entry| total(kind, entry)));
        let [micros, calls, longest] = [micros, calls, LONGEST_CALL_US]
            .map(|[a, b, c]| format!("{}{a} {b} {c} {}", "0 ".repeat(COMPUTE), "0 ".repeat(ENTRIES - REDUCE - 1)));
        let (busy, idle) = (row(0), row(1));
        let sum = format!(
            "ver:7.1 {pe}/{pes} count:{bins} ep:{ENTRIES} interval:{interval} phases:0\n{busy}\nEPExeTime: {micros}\n\
             EPCallTime: {calls}\nMaxEPTime: {longest}\nNumMarks: 0 \nIdlePercent: {idle}\n"
        );
        std::fs::write(file("sum"), sum)?;

        let (before, after) = (COMPUTE * bins, (ENTRIES - REDUCE - 1) * bins);
        let [micros, calls] =
            [2..5, 5..8].map(|rows| format!("0+{before}{} 0+{after}", String::from_iter(rows.map(row))));
        let detail = format!(
            "ver:7.1 cpu:{pe}/{pes} numIntervals:{bins} numEPs:{ENTRIES} intervalSize:{interval}\n\
             ExeTimePerEPperInterval {micros}\nEPCallTimePerInterval {calls}\n"
        );
        std::fs::write(file("sumd"), detail)?;
    }
    write_sts(sts, pes, false)
}
