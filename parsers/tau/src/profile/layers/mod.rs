//! Sorts a profile's rows into layers.
//!
//! Only the flat timers cover each thread's time once. Call paths and samples repeat it, and so does every further
//! metric.

mod paths;

use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::store::{Renumbering, TotalsTable};
use raceway_core::{Class, LaneId, LayerInfo, LoadError, Progress, TIME_LIMIT, TimeRange, Unit, UserEvent};
use rayon::prelude::*;

use super::data::{Profile, Thread};
use super::dictionary::{Entries, Kind};
use super::measurement::{self, Measurement, Metric};
use crate::{threads, timers};

/// Each metric's layer has every flat timer and every lane, however few rows the file has.
const MOST_CELLS: usize = 10_000_000;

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

pub fn build(profile: Profile, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let Profile { dictionary, mut threads, metadata, warnings, snapshots } = profile;
    run.warn_each(warnings);
    run.count("snapshots", "Snapshots of a thread", snapshots);
    metadata.into_iter().for_each(|(name, value)| run.describe(name, value));
    let lanes = threads::add_lanes(threads.iter().map(|thread| thread.id), run);
    run.warn_each(threads::missing_nodes(path, &lanes));

    let (mut metrics, mut impossible) = (BTreeMap::<_, Vec<_>>::new(), 0);
    threads.sort_by_cached_key(|thread| (thread.id, thread.measurements.first().map(|own| own.metric.clone())));
    for thread in &mut threads {
        let lane = lanes[&thread.id];
        if thread.has_lost_timers {
            run.mark_unrecorded(lane, TimeRange::new(0, TIME_LIMIT));
        }
        for measurement in thread.measurements.drain(..) {
            impossible += measurement.impossible_values;
            metrics.entry(measurement.metric.clone()).or_default().push((lane, measurement));
        }
    }
    run.count("metrics", "Metrics", metrics.len() as u64);
    run.warn_count("Values that are negative or not a number", impossible, "They count as 0.");

    let builder = Builder { entries: dictionary.into_entries(), lane_count: lanes.len() };
    let flat_timers = builder.entries.kinds.iter().filter(|&&(kind, _)| kind == Kind::Flat).count();
    if metrics.len().saturating_mul(flat_timers.max(lanes.len())) > MOST_CELLS {
        return Err(LoadError::unsupported(path, "its metrics times its timers or threads are over 10 million"));
    }
    for (index, (metric, mut lanes)) in metrics.into_iter().enumerate() {
        progress.advance(0)?;
        let unit = measurement::unify(lanes.iter_mut().map(|(_, measurement)| measurement));
        let values = Values { metric, unit, lanes };
        if index == 0 {
            builder.add_primary_layers(&values, run);
            run.count("call_paths", "Call paths", builder.used_call_paths(&values));
        } else {
            let (id, name) = (format!("metric-{}", values.metric.name.to_lowercase()), values.metric.name.to_string());
            let info = LayerInfo { id, name, meaning: values.meaning(), gap: None, counts_calls: true };
            builder.add_layer(LayerBuilder::new(info), &values, Kind::Flat, run);
        }
    }

    // Each metric's file repeats them.
    threads.retain(|thread| !thread.user_events.is_empty());
    threads.dedup_by_key(|thread| thread.id);
    builder.add_user_events(threads.into_iter().map(|thread| (lanes[&thread.id], thread)), run);
    Ok(())
}

/// All lanes by one metric.
struct Values {
    metric: Metric,
    unit: Unit,
    lanes: Vec<(LaneId, Measurement)>,
}

impl Values {
    fn meaning(&self) -> String {
        let nature = if self.unit == Unit::Nanoseconds { "" } else { ", which is a count and not a time" };
        format!("TAU's timers by the metric {}{nature}.", self.metric.name)
    }

    /// The rows that `renumbering` picks, for each lane that has any.
    fn picked(&self, renumbering: &Renumbering) -> impl Iterator<Item = (LaneId, TotalsTable)> {
        let tables = self.lanes.iter().map(|(lane, measurement)| (*lane, measurement.rows.renumbered(renumbering)));
        tables.filter(|(_, table)| !table.is_empty())
    }
}

struct Builder {
    entries: Entries,
    lane_count: usize,
}

impl Builder {
    fn add_primary_layers(&self, values: &Values, run: &mut RunBuilder) {
        let is_wall_clock = values.metric.is_wall_clock();
        let gap = is_wall_clock.then_some(("Outside all timers", Class::Idle));
        let name = if is_wall_clock { "Time" } else { &values.metric.name };
        let info = LayerInfo { id: "timers", name, meaning: &values.meaning(), gap, counts_calls: true };
        self.add_layer(LayerBuilder::new(info), values, Kind::Flat, run);
        if is_wall_clock {
            // The run lasted as long as its longest thread.
            let longest = |total: fn(&Measurement) -> i64| {
                TimeRange::new(0, values.lanes.iter().map(|(_, own)| total(own)).max().unwrap_or(0))
            };
            run.cover(longest(|own| own.total));
            run.set_main_phase(longest(|own| own.main_total));
        }
        for (info, kind) in [(SAMPLES, Kind::Sample), (SAMPLES_BY_FUNCTION, Kind::SampleSum)] {
            if self.entries.has(kind) {
                self.add_layer(LayerBuilder::new(info), values, kind, run);
            }
        }
    }

    fn add_layer(&self, mut layer: LayerBuilder, values: &Values, kind: Kind, run: &mut RunBuilder) {
        layer.set_unit(values.unit);
        if threads::are_chosen(run) {
            layer.assume_data();
        }
        let names = self.entries.timers.texts();
        // In name order, since threads number the timers in whatever order they get to them.
        let mut in_layer = Vec::from_iter((0..names.len()).filter(|&timer| self.entries.kind(timer) == kind));
        in_layer.par_sort_unstable_by_key(|&timer| &names[timer]);
        let describe = |&timer: &usize| timers::routine(&names[timer], self.entries.groups_of(timer));
        let mut routines = vec![None; names.len()];
        for (&timer, routine) in in_layer.iter().zip(Vec::from_par_iter(in_layer.par_iter().map(describe))) {
            routines[timer] = Some(layer.add_apart(routine));
        }
        let renumbering = routines.iter().map(|routine| routine.map(|id| id.0)).collect();
        values.picked(&renumbering).for_each(|(lane, table)| layer.set_recorded_table(lane, table));
        match self.phases(values, &routines) {
            Some(phases) => phases.into_iter().for_each(|phase| layer.add_phase(phase)),
            None => run.warn("The phases times the threads are over 10 million, so no phase is listed."),
        }
        if kind == Kind::Flat && self.entries.has(Kind::CallPath) {
            layer.set_call_paths(self.call_paths(values, &routines));
        }
        run.add_layer(layer);
    }

    fn add_user_events(&self, threads: impl Iterator<Item = (LaneId, Thread)>, run: &mut RunBuilder) {
        let (names, mut by_event) = (self.entries.user_events.texts(), BTreeMap::<u32, Vec<_>>::new());
        for (lane, thread) in threads {
            for (event, statistics) in thread.user_events.into_iter().filter(|(_, own)| own.count > 0.0) {
                by_event.entry(event).or_default().push((Some(lane), statistics));
            }
        }
        run.count("user_events", "User events", by_event.len() as u64);
        let named = by_event.into_iter().map(|(event, lanes)| UserEvent { name: names[event as usize].clone(), lanes });
        run.events.user_events.extend(named);
    }
}
