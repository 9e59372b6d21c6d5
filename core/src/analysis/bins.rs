//! Serial phases in a run that has only time bins.

use rayon::prelude::*;

use super::serial::Charge;
use super::study::{Study, largest};
use crate::query::{Period, Scope, profile};
use crate::store::Bins;
use crate::{Class, Grain, LaneId, LayerId, Nanos, TimeRange};

/// The period is cut into at most this many slices of whole bins.
const SLICES: Nanos = 512;
/// Only the longest stretches are looked into, since each takes a query.
const MOST_STRETCHES: usize = 64;
/// Lanes that are all half idle look the same in the mean, so one must be idle for less than this.
const RUNNER_IDLE: f64 = 0.25;

/// `None` if the lanes have no bins for the period.
pub fn charges(study: &Study, lanes: &[LaneId]) -> Option<Vec<Charge>> {
    let bins_of = |&lane| match study.layer.grain(lane) {
        Grain::Bins(bins) if !matches!(study.scope.period, Period::Phase(_)) => Some(bins),
        _ => None,
    };
    let all: Vec<&Bins> = lanes.iter().map(bins_of).collect::<Option<_>>()?;
    let bin_ns = all.iter().map(|bins| bins.width_ns).max()?;
    let slice_ns = (study.range.duration() / bin_ns / SLICES + 1) * bin_ns;
    let idle: Vec<_> = all.par_iter().map(|bins| idle_by_slice(study, bins, slice_ns)).collect();

    // Each is a range of slices, the lane that runs, and the others' idle time.
    let mut stretches = Vec::<(TimeRange, LaneId, Nanos)>::new();
    for (slice, start) in (study.range.start..study.range.end).step_by(slice_ns as usize).enumerate() {
        let range = TimeRange::new(start, start + slice_ns).clipped(study.range);
        let (runner, busy) = largest(idle.iter().map(|own| range.duration() - own[slice] as Nanos).enumerate())?;
        let idle_ns: f64 = idle.iter().map(|own| own[slice]).sum();
        let half = range.duration() as f64 * (lanes.len() as f64 / 2.0 - RUNNER_IDLE);
        if busy as f64 >= range.duration() as f64 * (1.0 - RUNNER_IDLE) && idle_ns > half {
            let earlier = stretches.pop_if(|&mut (last, lane, _)| last.end == start && lane == lanes[runner]);
            let (range, before) = earlier.map_or((range, 0), |(last, _, ns)| (last.union(range), ns));
            stretches.push((range, lanes[runner], before.saturating_add(idle_ns as Nanos)));
        }
    }
    stretches.sort_by_key(|&(.., idle_ns)| std::cmp::Reverse(idle_ns));

    let charges = stretches.into_iter().take(MOST_STRETCHES).flat_map(|(range, lane, idle_ns)| {
        let scope = Scope { layer: LayerId::PRIMARY, period: Period::Range(range), lanes: lane.into() };
        let rows = profile(study.run, &scope).rows.into_iter();
        let work = rows.filter(|row| matches!(study.class(row.routine), Class::Useful | Class::Unattributed));
        work.map(move |row| {
            let running_ns = row.totals.exclusive;
            let idle_ns = (idle_ns as f64 * running_ns as f64 / range.duration() as f64) as Nanos;
            Charge { routine: row.routine, lane, running_ns, idle_ns, worst: Some((range, running_ns)) }
        })
    });
    Some(charges.collect())
}

fn idle_by_slice(study: &Study, bins: &Bins, slice_ns: Nanos) -> Vec<f64> {
    let slice_of = |time| ((time - study.range.start) / slice_ns) as usize;
    let mut idle = vec![0.0; slice_of(study.range.end) + 1];
    for binned in bins.routines.iter().filter(|binned| study.class(binned.routine) == Class::Idle) {
        bins.for_each_stretch(&binned.time, study.range, |stretch, value| {
            let share = value as f64 * binned.unit_ns / bins.width_ns as f64;
            for (slice, ns) in idle.iter_mut().enumerate().take(slice_of(stretch.end) + 1).skip(slice_of(stretch.start))
            {
                let start = study.range.start + slice as Nanos * slice_ns;
                *ns += stretch.clipped(TimeRange::new(start, start + slice_ns)).duration() as f64 * share;
            }
        });
    }
    idle
}
