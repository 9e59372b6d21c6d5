use rustc_hash::FxHashMap;

use crate::query::LaneSet;
use crate::store::{Bins, LooseSpans, TotalsTable, Track};
use crate::{
    CallPaths, Class, Grain, LaneData, LaneId, Layer, LayerInfo, Phase, RecordedTotal, Routine, RoutineId, Unit,
};

/// Gathers one layer's routines and lanes.
#[derive(Debug)]
pub struct LayerBuilder {
    info: LayerInfo<String>,
    unit: Unit,
    routines: Vec<Routine>,
    by_name: FxHashMap<String, RoutineId>,
    lanes: Vec<LaneData>,
    phases: Vec<Phase>,
    call_paths: CallPaths,
}

impl LayerBuilder {
    pub fn new(LayerInfo { id, name, meaning, gap, counts_calls }: LayerInfo<impl Into<String>>) -> Self {
        let info = LayerInfo { id: id.into(), name: name.into(), meaning: meaning.into(), gap, counts_calls };
        let (gap_name, gap_class) = info.gap.unwrap_or(("Everything else", Class::Idle));
        let routines = vec![Routine::filler(gap_name, gap_class), Routine::filler("Not recorded", Class::Unknown)];
        Self {
            info,
            unit: Unit::Nanoseconds,
            routines,
            by_name: FxHashMap::default(),
            lanes: Vec::new(),
            phases: Vec::new(),
            call_paths: CallPaths::default(),
        }
    }

    /// For recorded totals that are not times.
    pub fn set_unit(&mut self, unit: Unit) {
        self.unit = unit;
    }

    /// Routines of one name are one routine, as the first of them was described.
    pub fn intern(&mut self, routine: Routine) -> RoutineId {
        if let Some(&id) = self.by_name.get(&routine.name) {
            return id;
        }
        let name = routine.name.clone();
        let id = self.add_apart(routine);
        self.by_name.insert(name, id);
        id
    }

    /// Adds a routine that Raceway names itself, apart from any that the trace happens to call the same.
    pub fn add_apart(&mut self, routine: Routine) -> RoutineId {
        self.routines.push(routine);
        RoutineId(self.routines.len() as u32 - 1)
    }

    pub fn set_track(&mut self, lane: LaneId, track: Track) {
        if track.extent().is_some() {
            self.lane(lane).grain = Grain::Spans(track);
        }
    }

    pub fn set_loose_spans(&mut self, lane: LaneId, spans: LooseSpans) {
        if !spans.is_empty() {
            self.lane(lane).grain = Grain::LooseSpans(spans);
        }
    }

    pub fn set_bins(&mut self, lane: LaneId, bins: Bins) {
        self.lane(lane).grain = Grain::Bins(bins);
    }

    pub fn set_recorded(&mut self, lane: LaneId, totals: Vec<RecordedTotal>) {
        self.lane(lane).recorded = Some(totals.into());
    }

    /// For a table whose keys are routines.
    pub fn set_recorded_table(&mut self, lane: LaneId, table: TotalsTable) {
        self.lane(lane).recorded = Some(table.into());
    }

    pub fn add_phase(&mut self, phase: Phase) {
        self.phases.push(phase);
    }

    pub fn set_call_paths(&mut self, paths: CallPaths) {
        self.call_paths = paths;
    }

    fn lane(&mut self, lane: LaneId) -> &mut LaneData {
        if lane.index() >= self.lanes.len() {
            self.lanes.resize_with(lane.index() + 1, LaneData::default);
        }
        &mut self.lanes[lane.index()]
    }

    /// The routines for which `is_wanted` holds.
    pub fn routines_where(&self, is_wanted: impl Fn(&Routine) -> bool) -> Vec<RoutineId> {
        (0..).map(RoutineId).zip(&self.routines).filter(|(_, routine)| is_wanted(routine)).map(|(id, _)| id).collect()
    }

    /// Keeps the layer even if it gets no data, for a parser that has stored or read only a part.
    pub fn assume_data(&mut self) {
        self.lane(LaneId(0));
    }

    /// The same for a layer that has a timeline in the whole run.
    pub fn assume_spans(&mut self) {
        if !self.grains().any(|grain| matches!(grain, Grain::Spans(_))) {
            self.lane(LaneId(0)).grain = Grain::Spans(Track::default());
        }
    }

    pub(super) fn has_data(&self) -> bool {
        !self.lanes.is_empty()
    }

    pub(super) fn routines(&self) -> &[Routine] {
        &self.routines
    }

    pub(super) fn grains(&self) -> impl Iterator<Item = &Grain> {
        self.lanes.iter().map(|lane| &lane.grain)
    }

    /// Empties the other lanes, but leaves it clear what kind of data they have.
    pub(super) fn keep_only(&mut self, lanes: &LaneSet) {
        let is_other = |lane: usize| !lanes.contains(LaneId(lane as u32));
        for (_, data) in self.lanes.iter_mut().enumerate().filter(|&(lane, _)| is_other(lane)) {
            data.recorded.iter_mut().for_each(|recorded| *recorded = Vec::new().into());
            match &mut data.grain {
                Grain::Spans(track) => *track = Track::default(),
                Grain::LooseSpans(spans) => *spans = LooseSpans::default(),
                Grain::Bins(bins) => bins.routines = Vec::new(),
                Grain::Nothing => {}
            }
        }
    }

    /// Recorded totals are of the whole run, so a part of its time must do with the grain.
    pub(super) fn drop_recorded(&mut self) {
        if self.grains().any(|grain| !matches!(grain, Grain::Nothing)) {
            self.lanes.iter_mut().for_each(|lane| lane.recorded = None);
            self.phases.clear();
        }
    }

    pub(super) fn finish(mut self, lane_count: usize) -> Layer {
        self.lanes.resize_with(lane_count, LaneData::default);
        self.phases.iter_mut().for_each(|phase| phase.recorded.resize_with(lane_count, Vec::new));
        Layer {
            info: self.info,
            unit: self.unit,
            routines: self.routines,
            lanes: self.lanes.into(),
            phases: self.phases.into(),
            call_paths: self.call_paths.into(),
        }
    }
}
