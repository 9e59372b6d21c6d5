use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::{LayerBuilder, Repairs};
use crate::store::Track;
use crate::{Class, Events, Fact, FactValue, Grain, GroupId, Lane, LaneGroup, LaneId, LaneKind, Layer, LayerInfo};
use crate::{Message, Messages, Nanos, RoutineId, Run, TimeRange};

/// More warnings of one kind than this, say from thousands of missing files, are only counted.
const LISTED_WARNINGS: usize = 8;

/// Stands in for the primary layer of a run whose parser adds none.
const NO_LAYER: LayerInfo = LayerInfo {
    id: "none",
    name: "No data",
    meaning: "The trace does not say how the time was spent.",
    gap: Some(("Not traced", Class::Unknown)),
    counts_calls: false,
};

#[derive(Debug)]
enum MainPhase {
    Unknown,
    Range(TimeRange),
    Between { start_up: Vec<RoutineId>, shutdown: Vec<RoutineId> },
}

/// Gathers what a parser decodes into a [`Run`].
#[derive(Debug)]
pub struct RunBuilder {
    run: Run,
    extent: Option<TimeRange>,
    layers: Vec<LayerBuilder>,
    main_phase: MainPhase,
    /// The user's say on what a time without a unit means.
    pub chosen_time_unit: Option<Nanos>,
    pub events: Events,
}

impl RunBuilder {
    pub fn new(format_id: &'static str, format_name: &'static str, path: PathBuf) -> Self {
        let run = Run {
            format_id,
            format_name,
            modified: crate::model::modified(&path),
            path,
            extent: TimeRange::default(),
            main_phase: None,
            intervals: Vec::new(),
            lanes: Vec::new(),
            groups: Vec::new(),
            layers: Vec::new(),
            events: Arc::default(),
            records: None,
            assumed_time_unit: None,
            metadata: Vec::new(),
            facts: Vec::new(),
            warnings: Vec::new(),
        };
        Self {
            run,
            extent: None,
            layers: Vec::new(),
            main_phase: MainPhase::Unknown,
            chosen_time_unit: None,
            events: Events::default(),
        }
    }

    pub fn add_group(&mut self, name: String, parent: Option<GroupId>) -> GroupId {
        self.run.groups.push(LaneGroup { name, parent });
        GroupId(self.run.groups.len() as u32 - 1)
    }

    /// The lanes of a group must be added one after another.
    pub fn add_lane(&mut self, name: String, kind: LaneKind, group: Option<GroupId>) -> LaneId {
        self.run.lanes.push(Lane { name, kind, group, unrecorded: Vec::new() });
        LaneId(self.run.lanes.len() as u32 - 1)
    }

    /// Says that nothing is known of a lane during `range`, which may reach beyond the run.
    pub fn mark_unrecorded(&mut self, lane: LaneId, range: TimeRange) {
        self.run.lanes[lane.index()].unrecorded.push(range);
    }

    /// Layers without data are dropped, and the first of the others is the primary one.
    pub fn add_layer(&mut self, layer: LayerBuilder) {
        self.layers.push(layer);
    }

    /// Widens the run's extent. Tracks and bins do so by themselves.
    pub fn cover(&mut self, range: TimeRange) {
        self.extent = Some(self.extent.map_or(range, |extent| extent.union(range)));
    }

    /// For a format whose times have no unit: the unit to use, which is `likely` unless the user chose another.
    pub fn assume_time_unit(&mut self, likely: Nanos) -> Nanos {
        *self.run.assumed_time_unit.insert(self.chosen_time_unit.unwrap_or(likely))
    }

    pub fn set_records(&mut self, count: u64) {
        self.run.records = Some(count);
    }

    pub fn add_interval(&mut self, name: String, range: TimeRange) {
        self.run.intervals.push((name, range));
    }

    pub fn set_main_phase(&mut self, range: TimeRange) {
        self.main_phase = MainPhase::Range(range);
    }

    /// The main phase lasts from when the first lane leaves one of the primary layer's `start_up` routines until the
    /// last enters one of `shutdown`, so that it cuts off none of the program's work between them.
    pub fn set_main_phase_between(&mut self, start_up: Vec<RoutineId>, shutdown: Vec<RoutineId>) {
        self.main_phase = MainPhase::Between { start_up, shutdown };
    }

    /// Adds metadata, unless the value is empty.
    pub fn describe(&mut self, name: impl Into<String>, value: impl Into<String>) {
        let value = value.into();
        if !value.is_empty() {
            self.run.metadata.push((name.into(), value));
        }
    }

    pub fn fact(&mut self, key: impl Into<String>, label: impl Into<String>, value: FactValue) {
        self.run.facts.push(Fact { key: key.into(), label: label.into(), value });
    }

    /// Adds a fact, unless there was nothing to count.
    pub fn count(&mut self, key: impl Into<String>, label: impl Into<String>, count: u64) {
        if count > 0 {
            self.fact(key, label, FactValue::Count(count));
        }
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.run.warnings.push(warning.into());
    }

    /// Adds warnings of one kind, of which there may be one for each of many files.
    pub fn warn_each(&mut self, warnings: impl IntoIterator<Item = String>) {
        let mut warnings = warnings.into_iter();
        self.run.warnings.extend(warnings.by_ref().take(LISTED_WARNINGS));
        match warnings.count() {
            0 => {}
            more => self.warn(format!("Further warnings like the last: {more}.")),
        }
    }

    /// Warns of something that happened `count` times, if it did at all.
    pub fn warn_count(&mut self, what: &str, count: u64, effect: &str) {
        self.warn_each((count > 0).then(|| format!("{what}: {count}. {effect}")));
    }

    /// Takes the run's messages, and reports on them. `is_damaged` says that some of their ends may be lost.
    pub fn set_messages(&mut self, messages: Messages, is_damaged: bool) {
        let latencies = || messages.matched.iter().map(Message::latency);
        self.count("receives", "Receives", messages.receives);
        self.count("matched_messages", "Messages with both ends", messages.matched.len() as u64);
        if let Some(longest) = latencies().max() {
            self.fact("max_message_latency_ns", "Longest message latency", FactValue::Time(longest));
        }
        let cause =
            if is_damaged { "Lost events may have upset their pairing." } else { "The lanes' clocks disagree." };
        self.warn_count(
            "Messages that arrive before they are sent",
            latencies().filter(|&ns| ns < 0).count() as u64,
            cause,
        );
        self.events.messages = messages;
    }

    pub fn report_repairs(&mut self, repairs: Repairs) {
        for (key, label, count, remedy) in [
            ("implicit_leaves", "Calls that outlast their caller", repairs.implicit_leaves, "Each ends with it."),
            ("stray_leaves", "Returns without a call", repairs.stray_leaves, "They are ignored."),
            ("unclosed_enters", "Calls that never return", repairs.unclosed_enters, "Each ends with its lane."),
        ] {
            self.count(key, label, count);
            self.warn_count(label, count, remedy);
        }
    }

    pub fn finish(mut self) -> Run {
        let lane_count = self.run.lanes.len();
        self.layers.retain(LayerBuilder::has_data);
        if self.layers.is_empty() {
            self.layers.push(LayerBuilder::new(NO_LAYER));
        }
        self.run.layers = self.layers.drain(..).map(|layer| layer.finish(lane_count)).collect();

        let lane_data = self.run.layers.iter().flat_map(|layer| layer.lanes.iter());
        let extents = lane_data.filter_map(|lane| match &lane.grain {
            Grain::Spans(track) => track.extent(),
            Grain::Bins(bins) => Some(bins.extent()),
            Grain::LooseSpans(_) | Grain::Nothing => None,
        });
        let extent = extents.chain(self.extent).reduce(TimeRange::union).unwrap_or_default();

        let main_phase = match &self.main_phase {
            MainPhase::Unknown => extent,
            MainPhase::Range(range) => range.clipped(extent),
            MainPhase::Between { start_up, shutdown } => between(&self.run.layers[0], start_up, shutdown, extent),
        };
        self.run.main_phase = Some(main_phase).filter(|&phase| !phase.is_empty() && phase != extent);
        self.run.lanes.iter_mut().for_each(|lane| merge_within(&mut lane.unrecorded, extent));
        self.events.markers.sort();
        Run { extent, events: Arc::new(self.events), ..self.run }
    }
}

fn between(layer: &Layer, start_up: &[RoutineId], shutdown: &[RoutineId], extent: TimeRange) -> TimeRange {
    let calls = |routines: &[RoutineId], find: fn(&Track, RoutineId) -> Option<Nanos>| -> Vec<Nanos> {
        let tracks = (0..layer.lanes.len() as u32).into_par_iter().filter_map(|lane| layer.track(LaneId(lane)));
        tracks.flat_map_iter(|track| routines.iter().filter_map(move |&routine| find(track, routine))).collect()
    };
    let started = calls(start_up, |track, routine| Some(track.next_span(routine, Nanos::MIN)?.range.end));
    let finishing = calls(shutdown, |track, routine| Some(track.previous_span(routine, Nanos::MAX)?.range.start));
    TimeRange::new(started.into_iter().min().unwrap_or(extent.start), finishing.into_iter().max().unwrap_or(extent.end))
}

fn merge_within(ranges: &mut Vec<TimeRange>, bounds: TimeRange) {
    ranges.iter_mut().for_each(|range| *range = range.clipped(bounds));
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            *earlier = earlier.union(*later);
        }
        touches
    });
}
