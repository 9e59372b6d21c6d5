//! Sorts a profile's rows into layers.
//!
//! Only the flat timers cover each thread's time once. Call paths and samples repeat it, and so does every further
//! metric.

mod paths;

use std::collections::BTreeMap;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{Class, LaneId, LayerInfo, RecordedTotal, RoutineId, TimeRange, Totals, Unit, UserEvent};
use rayon::prelude::*;

use super::data::{Entries, Measurement, Profile, Row};
use crate::threads::{self, ThreadId};
use crate::timers;

/// The metrics that are elapsed time, the most telling first.
const WALL_CLOCKS: [&str; 9] = [
    "TIME",
    "GET_TIME_OF_DAY",
    "P_WALL_CLOCK_TIME",
    "LINUX_TIMERS",
    "BGL_TIMERS",
    "BGP_TIMERS",
    "BGQ_TIMERS",
    "CRAY_TIMERS",
    "TAUGPU_TIME",
];
const CPU_CLOCKS: [&str; 2] = ["CPU_TIME", "P_VIRTUAL_TIME"];

/// Keeps the sum of a lane's values within the model's limit for times.
const LARGEST_VALUE: f64 = (1u64 << 60) as f64;

const SAMPLES: LayerInfo = LayerInfo {
    id: "samples",
    name: "Samples",
    meaning: "Sampled locations, and the timers that held them. A call is one sample.",
    gap: None,
    counts_calls: true,
};

const SAMPLES_BY_FUNCTION: LayerInfo = LayerInfo {
    id: "samples-by-function",
    name: "Samples by function",
    meaning: "ParaProf's sums of the samples in each function.",
    ..SAMPLES
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Flat,
    Sample,
    SampleSum,
    CallPath,
}

fn kind_of(name: &str) -> Kind {
    match name {
        _ if name.contains(" => ") => Kind::CallPath,
        _ if name.starts_with("[SUMMARY]") => Kind::SampleSum,
        _ if ["[SAMPLE]", "[CONTEXT]", "[UNWIND]"].iter().any(|mark| name.starts_with(mark)) => Kind::Sample,
        _ => Kind::Flat,
    }
}

pub fn build(Profile { dictionary, measurements, metadata }: Profile, run: &mut RunBuilder) {
    let entries = dictionary.into_entries();
    let kinds = entries.timers.texts().iter().map(|name| kind_of(name)).collect();
    let lanes = threads::add_lanes(measurements.iter().map(|measurement| measurement.thread), run);
    let builder = Builder { entries, kinds, lanes };
    metadata.into_iter().for_each(|(name, value)| run.describe(name, value));

    let mut metrics = BTreeMap::<_, Vec<_>>::new();
    for measurement in &measurements {
        let is_named = |clock: &&str| measurement.metric.eq_ignore_ascii_case(clock);
        let rank = WALL_CLOCKS.iter().chain(&CPU_CLOCKS).position(is_named).unwrap_or(usize::MAX);
        metrics.entry((rank, measurement.metric.as_str())).or_default().push(measurement);
    }
    run.count("metrics", "Metrics", metrics.len() as u64);
    let values = measurements
        .par_iter()
        .flat_map_iter(|measurement| measurement.rows.iter().flat_map(|row| [row.exclusive, row.inclusive]));
    let impossible = values.filter(|value| !(0.0..f64::INFINITY).contains(value)).count();
    run.warn_count("Values that are negative or not a number", impossible as u64, "They count as 0.");

    for (index, ((rank, name), measurements)) in metrics.into_iter().enumerate() {
        let metric = Metric::new(name, rank, measurements);
        if index == 0 {
            builder.add_primary_layers(&metric, run);
            builder.report(&metric, run);
        } else {
            let id = format!("metric-{}", name.to_lowercase());
            let info = LayerInfo { id, name: name.into(), meaning: metric.meaning(), gap: None, counts_calls: true };
            run.add_layer(builder.layer(LayerBuilder::new(info), &metric, Kind::Flat).0);
        }
    }
}

struct Metric<'a> {
    name: &'a str,
    unit: Unit,
    is_wall_clock: bool,
    /// What turns a file's value into the layer's.
    scale: f64,
    measurements: Vec<&'a Measurement>,
}

impl<'a> Metric<'a> {
    fn new(name: &'a str, rank: usize, measurements: Vec<&'a Measurement>) -> Self {
        let mut values = measurements.iter().flat_map(|measurement| &measurement.rows).map(|row| row.exclusive);
        let (unit, scale) = match rank {
            // A metric that ParaProf derived can be a ratio.
            usize::MAX if values.clone().all(|value| value < 1e9) && values.any(|value| value.fract() != 0.0) => {
                (Unit::Count { step: 1e-6 }, 1e6)
            }
            usize::MAX => (Unit::Count { step: 1.0 }, 1.0),
            _ => (Unit::Nanoseconds, 1e3),
        };
        Self { name, unit, is_wall_clock: rank < WALL_CLOCKS.len(), scale, measurements }
    }

    fn meaning(&self) -> String {
        let nature = if self.unit == Unit::Nanoseconds { "" } else { ", which is a count and not a time" };
        format!("TAU's timers by the metric {}{nature}.", self.name)
    }

    fn totals(&self, row: &Row) -> Totals {
        let [inclusive, exclusive] = [row.inclusive, row.exclusive].map(|value| whole(value * self.scale));
        Totals { calls: whole(row.calls), child_calls: whole(row.child_calls), inclusive, exclusive }
    }
}

/// Rounds without `f64::round`, which is a library call on x86-64.
fn whole(value: f64) -> i64 {
    if value.is_finite() { (value.clamp(0.0, LARGEST_VALUE) + 0.5) as i64 } else { 0 }
}

struct Builder {
    entries: Entries,
    /// By timer.
    kinds: Vec<Kind>,
    lanes: BTreeMap<ThreadId, LaneId>,
}

impl Builder {
    fn add_primary_layers(&self, metric: &Metric, run: &mut RunBuilder) {
        let gap = metric.is_wall_clock.then_some(("Outside all timers", Class::Idle));
        let name = if metric.is_wall_clock { "Time" } else { metric.name };
        let info = LayerInfo { id: "timers", name, meaning: &metric.meaning(), gap, counts_calls: true };
        let (timers, routines) = self.layer(LayerBuilder::new(info), metric, Kind::Flat);

        if metric.is_wall_clock {
            // The run lasted as long as its longest thread.
            let longest = |is_counted: &(dyn Fn(RoutineId) -> bool + Sync)| {
                let sums = metric.measurements.par_iter().map(|measurement| {
                    let rows =
                        measurement.rows.iter().filter(|row| routines[row.timer as usize].is_some_and(is_counted));
                    rows.map(|row| whole(row.exclusive * metric.scale))
                        .fold(0, |sum, ns| (sum + ns).min(LARGEST_VALUE as i64))
                });
                TimeRange::new(0, sums.max().unwrap_or(0))
            };
            let start_up = timers.routines_where(|routine| routine.class == Class::Startup);
            run.cover(longest(&|_| true));
            run.set_main_phase(longest(&|routine| !start_up.contains(&routine)));
        }
        run.add_layer(timers);
        for (info, kind) in [(SAMPLES, Kind::Sample), (SAMPLES_BY_FUNCTION, Kind::SampleSum)] {
            if self.kinds.contains(&kind) {
                run.add_layer(self.layer(LayerBuilder::new(info), metric, kind).0);
            }
        }
    }

    /// Also returns the routine of each timer that is in the layer.
    fn layer(&self, mut layer: LayerBuilder, metric: &Metric, kind: Kind) -> (LayerBuilder, Vec<Option<RoutineId>>) {
        layer.set_unit(metric.unit);
        // In name order, since threads number the timers in whatever order they get to them.
        let mut in_layer: Vec<_> =
            self.entries.timers.texts().iter().zip(0..).filter(|&(_, timer)| self.kinds[timer] == kind).collect();
        in_layer.sort();
        let mut routines = vec![None; self.kinds.len()];
        for (name, timer) in in_layer {
            routines[timer] = Some(layer.intern(timers::routine(name, &self.entries.groups[timer])));
        }
        let recorded = self.by_lane(metric, |row, totals| {
            Some(RecordedTotal { routine: routines[row.timer as usize]?, totals, longest_call_ns: None })
        });
        recorded.for_each(|(lane, totals)| layer.set_recorded(lane, totals));
        self.phases(metric, &routines).into_iter().for_each(|phase| layer.add_phase(phase));
        if kind == Kind::Flat && self.kinds.contains(&Kind::CallPath) {
            layer.set_call_paths(self.call_paths(metric, &routines));
        }
        (layer, routines)
    }

    /// What `pick` makes of the rows of each lane that has any. Old versions list every timer in every thread, with no
    /// calls where it never ran.
    fn by_lane<T: Send>(
        &self,
        metric: &Metric,
        pick: impl Fn(&Row, Totals) -> Option<T> + Sync,
    ) -> impl Iterator<Item = (LaneId, Vec<T>)> {
        let lanes = metric.measurements.par_iter().map(|measurement| {
            let rows = measurement.rows.iter().filter(|row| row.calls > 0.0);
            (self.lanes[&measurement.thread], Vec::from_iter(rows.filter_map(|row| pick(row, metric.totals(row)))))
        });
        lanes.collect::<Vec<_>>().into_iter().filter(|(_, picked)| !picked.is_empty())
    }

    fn report(&self, metric: &Metric, run: &mut RunBuilder) {
        let mut is_used = vec![false; self.kinds.len()];
        let mut user_events = BTreeMap::<u32, Vec<_>>::new();
        for measurement in &metric.measurements {
            measurement.rows.iter().for_each(|row| is_used[row.timer as usize] |= row.calls > 0.0);
            for &(event, statistics) in measurement.user_events.iter().filter(|(_, statistics)| statistics.count > 0.0)
            {
                user_events.entry(event).or_default().push((Some(self.lanes[&measurement.thread]), statistics));
            }
        }
        let call_paths = self.kinds.iter().zip(is_used).filter(|&(&kind, is_used)| is_used && kind == Kind::CallPath);
        run.count("call_paths", "Call paths", call_paths.count() as u64);
        run.count("user_events", "User events", user_events.len() as u64);
        let names = self.entries.user_events.texts();
        run.events
            .user_events
            .extend(user_events.into_iter().map(|(id, lanes)| UserEvent { name: names[id as usize].clone(), lanes }));
    }
}
