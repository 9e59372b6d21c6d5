//! Utilization in bins of any length, and its chart.

use std::convert::Infallible;
use std::io::Write;

use raceway_core::query::{LaneSet, Period, Scope, profile};
use raceway_core::{Class, ClassTimes, Grain, LaneKind, Nanos, RoutineId, Run, TimeRange};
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
    let bin = |index| TimeRange::new(origin + index * length, origin + (index + 1) * length).clipped(range);
    let ranges: Vec<_> = indexes.map(bin).collect();

    let is_binned = run.layer(scope.layer).lanes.iter().any(|lane| matches!(lane.grain, Grain::Bins(_)));
    let of_kind = |kind| {
        let lanes: LaneSet = scope.lanes.iter().filter(|&lane| run.lane(lane).kind == kind).collect();
        let (count, scope) = (lanes.len(), Scope { lanes, ..scope.clone() });
        let times = if is_binned { from_bins(run, &scope, &ranges) } else { from_spans(run, &scope, &ranges) };
        ranges.iter().zip(times).filter(move |_| count > 0).map(move |(&range, times)| Bin {
            range,
            kind,
            lanes: count,
            times,
        })
    };
    Ok(run.lane_kinds().into_iter().flat_map(of_kind).collect())
}

fn from_bins(run: &Run, scope: &Scope, ranges: &[TimeRange]) -> Vec<ClassTimes> {
    let times = |&range| {
        let kinds = profile(run, &Scope { period: Period::Range(range), ..scope.clone() }).utilization(run);
        kinds.first().map_or_else(ClassTimes::default, |&(.., times)| times)
    };
    ranges.par_iter().map(times).collect()
}

/// Goes through each lane once. A table for each range would search each lane's stack as often as there are ranges.
fn from_spans(run: &Run, scope: &Scope, ranges: &[TimeRange]) -> Vec<ClassTimes> {
    let (layer, whole) = (run.layer(scope.layer), scope.period.range(run));
    let classes: Vec<_> = layer.routines.iter().map(|routine| routine.class).collect();
    let add_lane = |times: &mut Vec<ClassTimes>, lane| {
        let (mut now, mut bin) = (whole.start, 0);
        let mut spend = |class, until: Nanos| {
            while now < until {
                bin += usize::from(now == ranges[bin].end);
                let end = until.min(ranges[bin].end);
                times[bin].add(class, end - std::mem::replace(&mut now, end));
            }
        };
        let (gap, mut stack, mut start) = (classes[RoutineId::GAP.index()], Vec::new(), whole.start);
        for unrecorded in run.lane(lane).unrecorded_in(whole).chain([TimeRange::at(whole.end)]) {
            if let Some(track) = layer.track(lane) {
                let Ok(()) = track.try_steps(TimeRange::new(start, unrecorded.start), run.extent, |step| {
                    spend(stack.last().copied().unwrap_or(gap), step.time);
                    if step.enters {
                        stack.push(classes[step.routine.index()])
                    } else {
                        _ = stack.pop()
                    }
                    Ok::<_, Infallible>(())
                });
            }
            spend(gap, unrecorded.start);
            spend(Class::Unknown, unrecorded.end);
            start = unrecorded.end;
        }
    };
    let mut sums = vec![ClassTimes::default(); ranges.len()];
    for piece in scope.lanes.fold(|| vec![ClassTimes::default(); ranges.len()], add_lane) {
        sums.iter_mut().zip(&piece).for_each(|(sum, times)| sum.add_all(times));
    }
    sums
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
