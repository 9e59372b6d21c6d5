use std::sync::Arc;

use crate::store::{Bins, LooseSpans, Track};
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
    pub group: &'static str,
    pub class: Class,
    pub source: Option<Source>,
    /// Names time that the trace gives to no routine, such as idle time. It has no calls.
    pub is_filler: bool,
}

impl Routine {
    pub fn new(name: impl Into<String>, group: &'static str, class: Class) -> Self {
        Self { name: name.into(), group, class, source: None, is_filler: false }
    }

    pub fn filler(name: &str, class: Class) -> Self {
        Self { is_filler: true, ..Self::new(name, "", class) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LayerInfo {
    /// The stable name in JSON output and on the command line.
    pub id: &'static str,
    pub name: &'static str,
    /// One sentence on what the layer's times mean.
    pub meaning: &'static str,
    /// The name and class of the time in no routine. `None` if the layer does not account for a worker's whole time.
    pub gap: Option<(&'static str, Class)>,
    /// False where the spans are not calls, as with samples.
    pub counts_calls: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub calls: i64,
    /// With callees. A recursive routine counts only its outermost call.
    pub inclusive_ns: Nanos,
    pub exclusive_ns: Nanos,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.inclusive_ns = self.inclusive_ns.saturating_add(other.inclusive_ns);
        self.exclusive_ns = self.exclusive_ns.saturating_add(other.exclusive_ns);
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
    pub recorded: Option<Vec<RecordedTotal>>,
}

/// A part of the run for which a file has totals, but no times.
#[derive(Debug)]
pub struct Phase {
    pub name: String,
    /// By lane.
    pub recorded: Vec<Vec<RecordedTotal>>,
}

/// One breakdown of a run's time into routines. Layers describe the same time, so they are never added.
#[derive(Clone, Debug)]
pub struct Layer {
    pub info: LayerInfo,
    pub routines: Vec<Routine>,
    pub lanes: Arc<[LaneData]>,
    pub phases: Arc<[Phase]>,
}

impl Layer {
    pub fn routine(&self, id: RoutineId) -> &Routine {
        &self.routines[id.index()]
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

    /// Whether the layer can be drawn on a time axis.
    pub fn has_timeline(&self) -> bool {
        self.lanes.iter().any(|lane| matches!(lane.grain, Grain::Spans(_) | Grain::Bins(_)))
    }
}
