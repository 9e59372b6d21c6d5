use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::track::DEEPEST_STACK;
use super::{LaneSieve, LayerBuilder, Part, Reach, Repairs, Sieve};
use crate::query::LaneSet;
use crate::store::Track;
use crate::{Class, Events, Fact, FactValue, Grain, GroupId, Lane, LaneGroup, LaneId, LaneKind, LayerInfo};
use crate::{LoadError, Message, Messages, Nanos, RoutineId, Run, TimeRange};

/// More warnings of one kind than this, say from thousands of missing files, are only counted.
const LISTED_WARNINGS: usize = 8;

const MOST_LANES: usize = 10_000_000;
const LONGEST_NAME: usize = 1 << 20;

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
    reach: Reach,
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
            unpacked: None,
            extent: TimeRange::default(),
            origin: 0,
            part: Part::default(),
            loaded_lanes: LaneSet::default(),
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
            reach: Reach::default(),
            layers: Vec::new(),
            main_phase: MainPhase::Unknown,
            chosen_time_unit: None,
            events: Events::default(),
        }
    }

    /// Asks for a part. Where its times count from is known only afterwards, so `origin` is a guess: if
    /// [`Run::origin`] turns out otherwise, the run must be loaded again.
    pub fn choose(&mut self, part: Part, origin: Nanos) {
        (self.run.part, self.run.origin) = (part, origin);
    }

    pub fn lane_count(&self) -> usize {
        self.run.lanes.len()
    }

    pub fn part(&self) -> &Part {
        &self.run.part
    }

    /// What to keep, once all lanes are added.
    pub fn sieve(&self) -> Sieve {
        let lanes = Some(self.run.part.lanes(self.run.lanes.len())).filter(|lanes| lanes.len() < self.run.lanes.len());
        Sieve { lanes, ..self.early_sieve() }
    }

    /// For a parser that does not know the number of lanes yet. It keeps all lanes of which a share is wanted.
    pub fn early_sieve(&self) -> Sieve {
        let part = &self.run.part;
        let landmarks = match &self.main_phase {
            MainPhase::Between { start_up, shutdown } => Some([start_up.as_slice(), shutdown].concat().into()),
            _ => None,
        };
        Sieve {
            lanes: part.lanes.clone(),
            of_chosen: LaneSieve { is_chosen: true, range: part.range(self.run.origin), landmarks },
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
        self.reach.cover(range);
    }

    /// The same for many moments, of which one may be absurd.
    pub fn cover_all(&mut self, moments: Reach) {
        self.reach.merge(moments);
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
    pub fn set_messages(&mut self, mut messages: Messages, is_damaged: bool) {
        let Run { part, lanes, origin, .. } = &self.run;
        if !part.is_whole() {
            messages.keep_only(&part.lanes(lanes.len()), part.range(*origin));
        }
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
            ("absurd_times", "Timestamps far ahead of their neighbours", repairs.absurd_times, "Each takes the next."),
        ] {
            self.count(key, label, count);
            self.warn_count(label, count, remedy);
        }
    }

    /// Fails for a run that is past a limit of the model.
    pub fn check_limits(&self) -> Result<(), LoadError> {
        let routines = self.layers.iter().flat_map(LayerBuilder::routines).map(|routine| &routine.name);
        let lanes = self.run.lanes.iter().map(|lane| &lane.name).chain(self.run.groups.iter().map(|group| &group.name));
        let mut grains = self.layers.iter().flat_map(LayerBuilder::grains);
        let cause = if self.run.lanes.len() > MOST_LANES {
            format!("it has over {MOST_LANES} lanes")
        } else if routines.chain(lanes).any(|name| name.len() > LONGEST_NAME) {
            format!("a name in it is over {LONGEST_NAME} bytes long")
        } else if grains.any(|grain| matches!(grain, Grain::Spans(track) if track.is_too_deep)) {
            format!("calls in it nest over {DEEPEST_STACK} deep, as if they never returned")
        } else {
            return Ok(());
        };
        Err(LoadError::unsupported(&self.run.path, cause))
    }

    pub fn finish(mut self) -> Run {
        self.layers.retain(LayerBuilder::has_data);
        if self.layers.is_empty() {
            self.layers.push(LayerBuilder::new(NO_LAYER));
        }
        let extent = self.extent();
        let main_phase = match &self.main_phase {
            MainPhase::Unknown => extent,
            MainPhase::Range(range) => *range,
            MainPhase::Between { start_up, shutdown } => between(&self.layers[0], start_up, shutdown, extent),
        };
        let main_phase = Some(main_phase.clipped(extent)).filter(|&phase| !phase.is_empty() && phase != extent);
        let near_zero = 0..=extent.duration().max(1_000_000_000);
        self.run.loaded_lanes = self.run.part.lanes(self.run.lanes.len());
        if !self.run.part.is_whole() {
            self.keep_part(extent);
        }
        self.run.origin = if near_zero.contains(&extent.start) { 0 } else { extent.start };

        let lane_count = self.run.lanes.len();
        let layers = self.layers.into_iter().map(|layer| layer.finish(lane_count)).collect();
        self.run.lanes.iter_mut().for_each(|lane| merge_within(&mut lane.unrecorded, extent));
        self.events.markers.sort();
        Run { extent, main_phase, layers, events: Arc::new(self.events), ..self.run }
    }

    fn extent(&mut self) -> TimeRange {
        for grain in self.layers.iter().flat_map(LayerBuilder::grains) {
            match grain {
                Grain::Spans(track) => self.reach.merge(track.reach),
                Grain::Bins(bins) => self.reach.cover(bins.extent()),
                Grain::LooseSpans(_) | Grain::Nothing => {}
            }
        }
        let (whole, extent) = self.reach.whole().zip(self.reach.credible()).unwrap_or_default();
        for (gap, side) in [(extent.start - whole.start, "before"), (whole.end - extent.end, "after")] {
            let seconds = gap / 1_000_000_000;
            self.warn_each((gap > 0).then(|| {
                format!("One timestamp lies {seconds} s {side} all others. It is taken to be damaged, and left outside the run.")
            }));
        }
        extent
    }

    fn keep_part(&mut self, extent: TimeRange) {
        let (lanes, range) = (LaneSet::all(&self.run), self.run.part.range(self.run.origin));
        self.events.messages.keep_only(&lanes, range);
        if lanes.len() < self.run.lanes.len() {
            self.layers.iter_mut().for_each(|layer| layer.keep_only(&lanes));
            for lane in self.run.lane_ids().filter(|&lane| !lanes.contains(lane)) {
                self.mark_unrecorded(lane, extent);
            }
            let is_kept = |lane: Option<LaneId>| lane.is_none_or(|lane| lanes.contains(lane));
            self.events.counters.retain(|counter| is_kept(counter.lane));
            self.events.collectives.retain(|collective| lanes.contains(collective.lane));
            self.events.markers.retain(is_kept);
        }
        if range.clipped(extent) != extent {
            self.layers.iter_mut().for_each(LayerBuilder::drop_recorded);
        }
    }
}

fn between(layer: &LayerBuilder, start_up: &[RoutineId], shutdown: &[RoutineId], extent: TimeRange) -> TimeRange {
    let tracks = layer.grains().filter_map(|grain| if let Grain::Spans(track) = grain { Some(track) } else { None });
    let tracks: Vec<_> = tracks.collect();
    let calls = |routines: &[RoutineId], find: fn(&Track, RoutineId) -> Option<Nanos>| -> Vec<Nanos> {
        let tracks = tracks.par_iter();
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
