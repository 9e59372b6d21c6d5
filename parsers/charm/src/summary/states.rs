//! What a PE did when it was in no entry method.
//!
//! The bins know busy, idle and the rest. But start-up counts as busy although it is in no entry method, and so does
//! writing the logs at exit. Both are found here, so that they do not pass for work.

use std::ops::Range;

use raceway_core::Nanos;
use raceway_core::store::{Series, SeriesBuilder};

use super::detail::Detail;
use super::sum::{NANOS_PER_MICRO, Sum};
use super::totals::List;
use crate::entries::{self, Role};
use crate::sts::Sts;

/// Percentages are rounded down, so this one often means a full bin.
const FULL: i64 = 99;

/// Percent of each bin. The busy time that remains is in entry methods, or unattributed.
pub struct States {
    pub idle: Series,
    pub overhead: Series,
    /// Bins that are neither busy nor idle for a moment: tracing was off, or all of the bin was overhead.
    pub silent: Series,
    pub start_up: Series,
    /// What is not busy, where the idle times are lost.
    pub lost: Series,
    /// The entry method that writes the logs, placed at the end, for a PE with no detail to say when it ran.
    pub log_writing: Option<(u32, Series)>,
    /// Between start-up and log writing.
    pub working_since: Nanos,
    pub working_until: Option<Nanos>,
}

impl States {
    pub fn series(&mut self) -> impl Iterator<Item = &mut Series> {
        let Self { idle, overhead, silent, start_up, lost, log_writing, .. } = self;
        [idle, overhead, silent, start_up, lost].into_iter().chain(log_writing.as_mut().map(|(_, series)| series))
    }
}

/// Bins with the same two percentages.
struct Stretch {
    bins: Range<i64>,
    busy: i64,
    idle: i64,
}

fn stretches(sum: &Sum) -> impl Iterator<Item = Stretch> {
    let idle = sum.idle.as_ref().map_or(&[][..], |idle| &idle.runs);
    let (mut start, mut busy_run, mut idle_run) = (0, 0, 0);
    std::iter::from_fn(move || {
        let (busy_end, busy) = *sum.busy.runs.get(busy_run)?;
        let (idle_end, idle) = idle.get(idle_run).copied().unwrap_or((u32::MAX, 0));
        busy_run += usize::from(busy_end <= idle_end);
        idle_run += usize::from(idle_end <= busy_end);
        let bins = start..busy_end.min(idle_end).into();
        start = bins.end;
        Some(Stretch { bins, busy: busy.min(100).into(), idle: idle.min(100).into() })
    })
}

pub fn states(sum: &Sum, detail: Option<&Detail>, sts: &Sts) -> States {
    let start_up_end = start_up_end(sum, detail, sts);
    let (whole_bins, last_percent) = (start_up_end / 100, start_up_end % 100);
    let [mut idle, mut overhead, mut silent, mut start_up, mut lost] = <[SeriesBuilder; 5]>::default();
    let bins_with_idle = sum.idle.as_ref().map_or(0, |idle| idle.coverage.cells);
    start_up.set(0..whole_bins, 100);
    start_up.set(whole_bins..whole_bins + 1, last_percent);

    for stretch in stretches(sum).filter(|stretch| stretch.bins.end > whole_bins) {
        let bins = stretch.bins.start.max(whole_bins)..stretch.bins.end;
        if bins.start >= bins_with_idle {
            if sum.idle.is_some() { &mut lost } else { &mut idle }.set(bins, 100 - stretch.busy);
        } else if stretch.busy + stretch.idle == 0 {
            silent.set(bins, 100);
        } else {
            idle.set(bins.clone(), stretch.idle);
            overhead.set(bins, (100 - stretch.busy - stretch.idle).max(0));
        }
    }

    let writer = entry_micros(sum).find(|&(id, _)| entries::role(sts, id) == Role::LogWriting);
    let log_writing = writer.filter(|_| detail.is_none()).map(|(id, micros)| (id, last_busy_bins(sum, micros)));
    let recorded_writing = writer.and_then(|(id, _)| detail?.micros.rows.get(&id));
    let writing = recorded_writing.or(log_writing.as_ref().map(|(_, series)| series));
    States {
        idle: idle.finish(),
        overhead: overhead.finish(),
        silent: silent.finish(),
        start_up: start_up.finish(),
        lost: lost.finish(),
        working_since: whole_bins * sum.header.bin_ns,
        working_until: writing.and_then(Series::first_bin).map(|bin| (bin + 1) * sum.header.bin_ns),
        log_writing,
    }
}

fn entry_micros(sum: &Sum) -> impl Iterator<Item = (u32, i64)> {
    sum.totals.micros.iter().flat_map(List::iter)
}

/// In hundredths of a bin.
fn hundredths(micros: i64, sum: &Sum) -> i64 {
    micros.saturating_mul(100 * NANOS_PER_MICRO) / sum.header.bin_ns
}

/// In hundredths of a bin. Start-up is the empty bins before tracing begins and the full ones after that. It ends at
/// the first sign of an entry method or of idling, and holds no more than the busy time that entry methods leave over.
fn start_up_end(sum: &Sum, detail: Option<&Detail>, sts: &Sts) -> i64 {
    let mut stretches = stretches(sum).skip_while(|stretch| stretch.busy + stretch.idle == 0);
    let Some(first) = stretches.next().filter(|_| sum.totals.micros.is_some()) else { return 0 };
    let not_traced = first.bins.start * 100;
    if first.idle > 0 || first.busy < FULL && first.bins.end > first.bins.start + 1 {
        return not_traced;
    }
    let after_full = stretches.find(|stretch| stretch.busy < FULL || stretch.idle > 0);
    let full_end = after_full.map_or(sum.header.bins * 100, |stretch| stretch.bins.start * 100 + stretch.busy);

    let is_unnested = |id: u32| entries::role(sts, id) != Role::Packing;
    let detail_rows = detail.iter().flat_map(|detail| &detail.micros.rows).filter(|&(&id, _)| is_unnested(id));
    let first_entry = detail_rows.filter_map(|(_, series)| series.first_bin()).min();

    let busy = sum.busy.sum(100) as i64;
    let in_entries = entry_micros(sum).filter(|&(id, _)| is_unnested(id)).map(|(_, micros)| micros).sum();
    let left_over = busy - hundredths(in_entries, sum);
    if left_over < 100 {
        return not_traced;
    }
    full_end.min(first_entry.map_or(i64::MAX, |bin| bin * 100)).min(not_traced + 100 - first.busy + left_over)
}

/// The last `micros` of a PE's busy time.
fn last_busy_bins(sum: &Sum, micros: i64) -> Series {
    let mut missing = hundredths(micros, sum);
    let mut runs = Vec::new();
    for Stretch { bins, busy, .. } in stretches(sum).filter(|stretch| stretch.busy > 0).collect::<Vec<_>>().iter().rev()
    {
        let whole = (missing / busy).min(bins.end - bins.start);
        runs.push((bins.end - whole..bins.end, *busy));
        missing -= whole * busy;
        if bins.end - whole > bins.start {
            runs.push((bins.end - whole - 1..bins.end - whole, missing));
            break;
        }
    }
    let mut series = SeriesBuilder::default();
    runs.into_iter().rev().for_each(|(bins, percent)| series.set(bins, percent));
    series.finish()
}
