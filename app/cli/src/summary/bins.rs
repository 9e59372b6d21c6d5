//! Utilization in bins of any length, and its chart.

use std::io::Write;

use raceway_core::query::{Period, Scope, profile};
use raceway_core::{Class, ClassTimes, LaneKind, Nanos, Run, TimeRange};
use raceway_view::axis::round_step;
use raceway_view::units;
use rayon::prelude::*;

use crate::options::UsageError;
use crate::text::{Align, write_table};

const MOST_BINS: i64 = 100_000;
const BAR_WIDTH: f64 = 50.0;

#[derive(Clone, Copy)]
pub enum BinSize {
    Length(Nanos),
    AtMostAbout(i64),
}

impl BinSize {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let count = text.parse().ok().filter(|&count| count > 0).map(Self::AtMostAbout);
        let length = || units::parse_time(text).filter(|&ns| ns > 0).map(Self::Length);
        count.or_else(length).ok_or("expected a length of time, such as 10ms, or a number of bins")
    }
}

/// One kind of lane in one interval.
pub struct Bin {
    pub range: TimeRange,
    pub kind: LaneKind,
    pub lanes: usize,
    pub times: ClassTimes,
}

/// By kind, then in time order. Bins start at multiples of their length, so the first and last can be shorter.
pub fn utilization(run: &Run, scope: &Scope, size: BinSize) -> Result<Vec<Bin>, UsageError> {
    if !run.has_timeline() {
        return Err(UsageError("--bins needs a trace of activity over time, and this run has none".into()));
    }
    let (range, origin) = (scope.period.range(run), run.origin());
    let length = match size {
        BinSize::Length(ns) => ns,
        BinSize::AtMostAbout(count) => round_step((range.duration() - 1) / count + 1),
    };
    if range.duration() / length > MOST_BINS {
        let least = units::duration(round_step(range.duration() / MOST_BINS));
        return Err(UsageError(format!("--bins would make over {MOST_BINS} bins. Make them {least} or longer")));
    }
    let indexes = (range.start - origin).div_euclid(length)..(range.end - 1 - origin).div_euclid(length) + 1;
    let bins = indexes.into_par_iter().flat_map_iter(|index| {
        let start = origin + index * length;
        let range = TimeRange::new(start, start + length).clipped(range);
        let kinds = profile(run, &Scope { period: Period::Range(range), ..scope.clone() }).utilization(run);
        kinds.into_iter().map(move |(kind, lanes, times)| Bin { range, kind, lanes, times })
    });
    let mut bins: Vec<_> = bins.collect();
    bins.sort_by_key(|bin| bin.kind);
    Ok(bins)
}

fn symbol(class: Class) -> &'static str {
    match class {
        Class::Useful => "#",
        Class::Unattributed => "=",
        Class::Waiting => "~",
        Class::Overhead => "o",
        Class::Startup => "s",
        Class::Idle => ".",
        Class::Unknown => "?",
    }
}

/// A line for each of one kind's bins, with its shares as numbers and as a bar.
pub fn write_chart(out: &mut impl Write, run: &Run, bins: &[Bin]) -> std::io::Result<()> {
    let classes: Vec<_> = Class::ALL.into_iter().filter(|&class| bins.iter().any(|bin| bin.times[class] > 0)).collect();
    let shares = classes.iter().map(|&class| (format!("{} {}", symbol(class), class.name()), Align::Right));
    let columns: Vec<_> =
        [("From".into(), Align::Right)].into_iter().chain(shares).chain([(String::new(), Align::Left)]).collect();

    // Enough digits for every start but the first, which need not be round.
    let starts = || bins.iter().map(|bin| bin.range.start - run.origin());
    let is_fine_enough = |step: &Nanos| starts().skip(1).all(|start| start % step == 0);
    let longest = bins.iter().map(|bin| bin.range.duration()).max().unwrap_or(1).max(1);
    let resolution = (0..=longest.ilog10()).rev().map(|power| 10i64.pow(power)).find(is_fine_enough).unwrap_or(1);
    let magnitude = starts().map(Nanos::abs).max().unwrap_or(0).max(longest);

    let row = |(bin, start): (&Bin, Nanos)| {
        let (mut bar, mut filled) = (String::new(), 0.0);
        for &class in &classes {
            filled += bin.times.share(class) * BAR_WIDTH;
            bar += &symbol(class).repeat((filled.round() as usize).saturating_sub(bar.len()));
        }
        let shares = classes.iter().map(|&class| units::percent(bin.times.share(class)));
        [units::precise(start, magnitude, resolution)].into_iter().chain(shares).chain([bar]).collect()
    };
    write_table(out, &columns, bins.iter().zip(starts()).map(row))
}
