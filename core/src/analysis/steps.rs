//! Cuts the period into the steps of a program, and finds each lane's work in each.
//!
//! A step ends with a waiting call that all lanes make equally often. The n-th such call is the same step for all, so
//! this needs no agreement between their clocks.

use rayon::prelude::*;

use super::scan::Pause;
use super::study::{Study, largest, sums, total};
use crate::query::{Period, Scope, fold_lanes};
use crate::{Class, LaneId, LayerId, Nanos, RoutineId, TimeRange};

/// A routine ends steps only if it has this part of the lanes' waiting. Calls that hold nobody up would part the work
/// from the wait that it causes.
const LEAST_WAITING: f64 = 0.05;
/// A lane takes part in a step if it has one part in this many of the slowest lane's work.
const LEAST_PART: Nanos = 10;

#[derive(Clone, Copy)]
pub struct Load {
    pub range: TimeRange,
    pub useful_ns: Nanos,
    stalled_ns: Nanos,
}

pub struct Step {
    /// An index in the lanes.
    pub slowest: usize,
    /// The slowest lane's work over the mean, as far as the lanes did stand still.
    pub loss_ns: Nanos,
}

pub struct Steps {
    pub lanes: Vec<LaneId>,
    /// By lane, then by step.
    pub loads: Vec<Vec<Load>>,
    pub steps: Vec<Step>,
}

impl Steps {
    /// The whole period as one step.
    pub fn whole(study: &Study, lanes: &[LaneId], useful: impl Fn(LaneId) -> Nanos) -> Self {
        let load = |&lane| {
            let times = study.sheet(lane).times;
            let stalled_ns =
                total([Class::Waiting, Class::Idle, Class::Overhead, Class::Startup].map(|class| times[class]));
            vec![Load { range: study.range, useful_ns: useful(lane), stalled_ns }]
        };
        Self::new(lanes, lanes.iter().map(load).collect())
    }

    /// A team's steps end at OpenMP's barriers, and those of other lanes anywhere else.
    pub fn find(study: &Study, lanes: &[LaneId], is_team: bool) -> Option<Self> {
        let waiting = lanes
            .iter()
            .flat_map(|&lane| &study.sheet(lane).scan.pauses)
            .filter(|pause| pause.class == Class::Waiting && study.is_openmp(pause.routine) == is_team);
        let waiting = sums(waiting.map(|pause| (pause.routine, pause.range.duration())));
        let least = total(waiting.iter().map(|&(_, ns)| ns)) as f64 * LEAST_WAITING;
        let mut ends: Vec<_> = waiting.iter().filter(|&&(_, ns)| ns as f64 >= least).map(|&(id, _)| id).collect();
        ends.first()?;

        let in_run = calls(study, lanes, &ends, study.run.extent.end);
        let mut is_even = (0..ends.len()).map(|end| in_run.iter().all(|own| own[end] == in_run[0][end]));
        ends.retain(|_| is_even.next() == Some(true));
        ends.first()?;
        let cuts = cuts(study, lanes, &ends).or_else(|| cuts(study, lanes, &ends[..1]))?;

        let mut ranges: Vec<_> = cuts.iter().map(|cuts| between(cuts)).collect();
        if is_team {
            let busiest = largest(lanes[1..].iter().map(|&lane| study.sheet(lane).times[Class::Useful]).enumerate())?;
            start_at_forks(study, lanes, busiest.0 + 1, &mut ranges);
        }
        Some(Self::new(lanes, lanes.par_iter().zip(&ranges).map(|(&lane, own)| loads(study, lane, own)).collect()))
    }

    /// Steps that end at the same moments for all lanes.
    pub fn ending_at(study: &Study, lanes: &[LaneId], ends: &[Nanos]) -> Option<Self> {
        // Far more steps than a lane has pauses are not steps of the program, and would fill the memory.
        let pauses: usize = lanes.iter().map(|&lane| study.sheet(lane).scan.pauses.len()).sum();
        let ranges = between(&[&[study.range.start], ends, &[study.range.end]].concat());
        if ends.is_empty() || ends.len() / 2 > pauses / lanes.len() {
            return None;
        }
        let found = Self::new(lanes, lanes.par_iter().map(|&lane| loads(study, lane, &ranges)).collect());
        // Lanes that take turns make serial stretches too, but in a step most of them have work.
        let is_shared = |&step: &usize| {
            let least_ns = found.slowest_load(step).useful_ns / LEAST_PART;
            found.loads.iter().filter(|own| own[step].useful_ns > least_ns).count() * 2 > lanes.len()
        };
        let shared_ns = total((0..ranges.len()).filter(is_shared).map(|step| found.steps[step].loss_ns));
        (shared_ns > found.loss_ns() / 4 * 3).then_some(found)
    }

    fn new(lanes: &[LaneId], loads: Vec<Vec<Load>>) -> Self {
        let step = |step: usize| {
            let mean = |of: fn(&Load) -> Nanos| total(loads.iter().map(|own| of(&own[step]))) / lanes.len() as Nanos;
            let (slowest, most) = largest(loads.iter().map(|own| own[step].useful_ns).enumerate()).unwrap_or_default();
            Step {
                slowest,
                loss_ns: most.saturating_sub(mean(|load| load.useful_ns)).min(mean(|load| load.stalled_ns)),
            }
        };
        Self { lanes: lanes.to_vec(), steps: (0..loads[0].len()).into_par_iter().map(step).collect(), loads }
    }

    pub fn loss_ns(&self) -> Nanos {
        total(self.steps.iter().map(|step| step.loss_ns))
    }

    pub fn slowest_load(&self, step: usize) -> Load {
        self.loads[self.steps[step].slowest][step]
    }
}

fn between(cuts: &[Nanos]) -> Vec<TimeRange> {
    cuts.windows(2).map(|pair| TimeRange::new(pair[0], pair[1])).collect()
}

/// By lane, then by routine: the calls that began before `time`.
fn calls(study: &Study, lanes: &[LaneId], routines: &[RoutineId], time: Nanos) -> Vec<Vec<i64>> {
    let range = TimeRange::new(study.run.extent.start, time);
    let scope = Scope { layer: LayerId::PRIMARY, period: Period::Range(range), lanes: lanes.iter().copied().collect() };
    let pieces = fold_lanes(study.run, &scope, |counts: &mut Vec<Vec<_>>, lane| {
        let calls = |&routine| lane.rows.iter().find(|(id, _)| *id == routine).map_or(0, |(_, totals)| totals.calls);
        counts.push(routines.iter().map(calls).collect());
    });
    pieces.concat()
}

/// By lane, the same number of moments: the period's ends and those of all steps between them. `None` if the lanes
/// call `ends` in different orders.
fn cuts(study: &Study, lanes: &[LaneId], ends: &[RoutineId]) -> Option<Vec<Vec<Nanos>>> {
    let earlier = calls(study, lanes, ends, study.range.start);
    let numbered = lanes.par_iter().zip(earlier).map(|(&lane, earlier)| {
        let pauses = study.sheet(lane).scan.pauses.iter().filter(|pause| ends.contains(&pause.routine));
        let own: Vec<_> = pauses.filter(|pause| pause.is_call || pause.range.start == study.range.start).collect();
        let is_under_way = own.first().is_some_and(|pause| !pause.is_call);
        (earlier.iter().sum::<i64>() - i64::from(is_under_way), own)
    });
    let numbered: Vec<_> = numbered.collect();
    let first = numbered.iter().map(|&(first, _)| first).min()?;
    let end = numbered.iter().map(|(first, own)| first + own.len() as i64).max()?;
    // Lanes that are far apart in their steps do not keep in step.
    let made = numbered.iter().map(|(_, own)| own.len() as i64).min()?;
    if end - first > 2 * made + 2 {
        return None;
    }

    let mut order = vec![None; (end - first) as usize];
    let of_lane = |(own_first, own): &(i64, Vec<&Pause>)| {
        let skipped = (own_first - first) as usize;
        let mut cuts = vec![study.range.start; skipped + 1];
        for (pause, routine) in own.iter().zip(&mut order[skipped..]) {
            cuts.push((*routine.get_or_insert(pause.routine) == pause.routine).then_some(pause.range.end)?);
        }
        cuts.resize(order.len() + 2, study.range.end);
        Some(cuts)
    };
    numbered.iter().map(of_lane).collect()
}

/// Leaves out what the master does before the lane at index `thread` is given work. That is a serial phase, and no imbalance.
fn start_at_forks(study: &Study, lanes: &[LaneId], thread: usize, ranges: &mut [Vec<TimeRange>]) {
    let mut idle = study.sheet(lanes[thread]).scan.pauses.iter().filter(|pause| pause.class == Class::Idle).peekable();
    for step in 0..ranges[thread].len() {
        let end = ranges[thread][step].end;
        if let Some(last) = std::iter::from_fn(|| idle.next_if(|pause| pause.range.start < end)).last() {
            ranges.iter_mut().for_each(|own| own[step].start = last.range.end.clamp(own[step].start, own[step].end));
        }
    }
}

fn loads(study: &Study, lane: LaneId, ranges: &[TimeRange]) -> Vec<Load> {
    let mut pauses = study.sheet(lane).scan.pauses.as_slice();
    let load = |&range: &TimeRange| {
        pauses = &pauses[pauses.iter().take_while(|pause| pause.range.end <= range.start).count()..];
        let mut load = Load { range, useful_ns: range.duration(), stalled_ns: 0 };
        for pause in pauses.iter().take_while(|pause| pause.range.start < range.end) {
            let ns = pause.range.clipped(range).duration();
            // A lane that is done early waits in its shutdown.
            let is_shutdown = pause.class == Class::Startup && pause.range.start > study.range.start;
            load.useful_ns -= ns;
            load.stalled_ns += if pause.is_stall() || is_shutdown { ns } else { 0 };
        }
        load
    };
    ranges.iter().map(load).collect()
}
