use std::borrow::Cow;
use std::sync::Arc;

use crate::store::{Bins, LooseSpans, RecordedTotals, TotalsTable, Track};
use crate::{Class, LaneId, Nanos};

/// An index in [`crate::Run::layers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(pub usize);

impl LayerId {
    /// The layer that covers each worker's time once.
    pub const PRIMARY: Self = Self(0);
}

/// An index in one layer's [`Layer::routines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoutineId(pub u32);

impl RoutineId {
    /// The time in no routine.
    pub const GAP: Self = Self(0);
    /// The time in no routine while the lane was not recorded.
    pub const UNRECORDED: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub file: String,
    pub line: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    /// A family such as "MPI" or "OpenMP".
    pub group: Cow<'static, str>,
    pub class: Class,
    pub source: Option<Source>,
    /// Names time that the trace gives to no routine, such as idle time. It has no calls.
    pub is_filler: bool,
}

impl Routine {
    pub fn new(name: impl Into<String>, group: impl Into<Cow<'static, str>>, class: Class) -> Self {
        Self { name: name.into(), group: group.into(), class, source: None, is_filler: false }
    }

    /// Whether it stands for idle or unrecorded time, which exports do not list among the routines.
    pub fn is_absence(&self) -> bool {
        self.is_filler && matches!(self.class, Class::Idle | Class::Unknown)
    }

    pub fn filler(name: &str, class: Class) -> Self {
        Self { is_filler: true, ..Self::new(name, "", class) }
    }
}

/// Parsers mostly describe their layers in constants, and a run owns the texts.
#[derive(Clone, Copy, Debug)]
pub struct LayerInfo<Text = &'static str> {
    /// The stable name in JSON output.
    pub id: Text,
    pub name: Text,
    /// One sentence on what the layer's values mean.
    pub meaning: Text,
    /// The name and class of the time in no routine. `None` if the layer does not account for a worker's whole time.
    pub gap: Option<(&'static str, Class)>,
    /// False where the spans are not calls, as with samples.
    pub counts_calls: bool,
}

/// What a layer's inclusive and exclusive values are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Nanoseconds,
    /// Not a time, but cache misses, say. A value of 1 stands for `step` of them.
    Count {
        step: f64,
    },
}

impl Unit {
    /// What a value of 1 stands for, in nanoseconds or in the thing counted.
    pub fn step(self) -> f64 {
        if let Self::Count { step } = self { step } else { 1.0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub calls: i64,
    /// The calls that it made itself.
    pub child_calls: i64,
    /// In the layer's [`Unit`], with callees. A recursive routine counts only its outermost call.
    pub inclusive: i64,
    pub exclusive: i64,
}

impl Totals {
    /// For a routine that calls nothing.
    pub fn flat(calls: i64, time: Nanos) -> Self {
        Self { calls, child_calls: 0, inclusive: time, exclusive: time }
    }

    pub fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.child_calls = self.child_calls.saturating_add(other.child_calls);
        self.inclusive = self.inclusive.saturating_add(other.inclusive);
        self.exclusive = self.exclusive.saturating_add(other.exclusive);
    }
}

/// What a file recorded of one routine on one lane.
#[derive(Clone, Copy, Debug)]
pub struct RecordedTotal {
    pub routine: RoutineId,
    pub totals: Totals,
    pub longest_call_ns: Option<Nanos>,
}

/// How a lane's time is placed on the time axis.
#[derive(Debug, Default)]
pub enum Grain {
    #[default]
    Nothing,
    Spans(Track),
    /// Spans of lightweight threads that began on this lane. They overlap, so they have no picture.
    LooseSpans(LooseSpans),
    Bins(Bins),
}

/// One lane's part of a layer.
#[derive(Debug, Default)]
pub struct LaneData {
    pub grain: Grain,
    /// Whole-run totals as the file recorded them. They are preferred to sums over `grain`.
    pub recorded: Option<RecordedTotals>,
}

/// A part of the run for which a file has totals, but no times.
#[derive(Debug)]
pub struct Phase {
    pub name: String,
    /// By lane.
    pub recorded: Vec<Vec<RecordedTotal>>,
}

/// The parts of routines' recorded totals that came through given callers. They repeat those totals.
#[derive(Debug, Default)]
pub struct CallPaths {
    /// Each path's two or more routines, the outermost first. It may be cut to its last few.
    pub frames: Vec<Vec<RoutineId>>,
    /// By lane, the totals of an index in `frames`.
    pub lanes: Vec<TotalsTable>,
}

/// One breakdown of a run into routines. Layers describe the same time, so they are never added.
#[derive(Clone, Debug)]
pub struct Layer {
    pub info: LayerInfo<String>,
    pub unit: Unit,
    pub routines: Vec<Routine>,
    pub lanes: Arc<[LaneData]>,
    pub phases: Arc<[Phase]>,
    pub call_paths: Arc<CallPaths>,
}

impl Layer {
    /// Sorts routines with equal values. Their ids alone can differ from one load to the next.
    pub fn tie_break(&self, id: RoutineId) -> (&str, RoutineId) {
        (&self.routine(id).name, id)
    }

    pub fn routine(&self, id: RoutineId) -> &Routine {
        &self.routines[id.index()]
    }

    pub fn routine_named(&self, name: &str) -> Option<RoutineId> {
        self.routines.iter().position(|routine| routine.name == name).map(|index| RoutineId(index as u32))
    }

    pub fn grain(&self, lane: LaneId) -> &Grain {
        &self.lanes[lane.index()].grain
    }

    pub fn track(&self, lane: LaneId) -> Option<&Track> {
        match self.grain(lane) {
            Grain::Spans(track) => Some(track),
            _ => None,
        }
    }

    /// Whether the layer knows when each single call began and ended.
    pub fn has_single_calls(&self) -> bool {
        self.info.counts_calls
            && self.lanes.iter().any(|lane| matches!(lane.grain, Grain::Spans(_) | Grain::LooseSpans(_)))
    }

    /// Whether the layer can be drawn on a time axis.
    pub fn has_timeline(&self) -> bool {
        self.lanes.iter().any(|lane| matches!(lane.grain, Grain::Spans(_) | Grain::Bins(_)))
    }
}
