//! What a diagnosis consists of. The words for it are in the view.

use crate::query::LaneSet;
use crate::{LaneId, Nanos, RoutineId, TimeRange};

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub detail: Detail,
    /// Its size, as its kind defines that. Costs of different kinds do not compare.
    pub cost_ns: Nanos,
    /// What it takes of the average lane's time, without what another finding accounts for. Findings rank by this.
    pub lost_ns: Nanos,
    /// The lane that it is about: the slowest, the one that waits, or the one that is usually last.
    pub lane: Option<LaneId>,
    pub evidence: Evidence,
    /// The index of an earlier finding that explains most of this one.
    pub cause: Option<usize>,
    /// The index of a finding about the trace itself that makes this one unreliable.
    pub doubt: Option<usize>,
}

/// What to select in order to see a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// The worst instance. `None` if the whole period shows it best.
    pub range: Option<TimeRange>,
    pub lanes: LaneSet,
    /// In the primary layer.
    pub routine: Option<RoutineId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// Without a routine, it is spread over many. `moving_steps` is given if the slowest lane changes between steps.
    Imbalance {
        most_ns: Nanos,
        mean_ns: Nanos,
        moving_steps: Option<usize>,
    },
    LateSender(Waited),
    LateReceiver(Waited),
    CollectiveWait(Waited),
    /// `others` also run meanwhile, the largest first.
    SerialPhase {
        idlers: Idlers,
        duration_ns: Nanos,
        others: Vec<RoutineId>,
    },
    Outlier {
        calls: usize,
        longest_ns: Nanos,
        usual_ns: Nanos,
    },
    TinyTasks {
        count: u64,
        mean_ns: Nanos,
    },
    TinyMessages {
        count: u64,
        mean_bytes: u64,
    },
    TinySparks {
        count: u64,
        mean_ns: Nanos,
    },
    /// `idle_ns` is what other lanes stood still for it.
    Gc {
        share: f64,
        longest_ns: Nanos,
        idle_ns: Nanos,
    },
    Sparks {
        total: u64,
        converted: u64,
        commonest: SparkFate,
        commonest_count: u64,
    },
    /// The cost is the largest difference between clocks, of which `remaining_ns` could not be corrected.
    ClockSkew {
        remaining_ns: Nanos,
    },
    Flushes {
        count: u64,
    },
    /// `left_out_lanes` lost so much that they are compared with no other.
    LostData {
        share: f64,
        left_out_lanes: usize,
    },
    /// The most called first.
    TinyRoutines {
        routines: Vec<RoutineId>,
        calls: u64,
    },
}

/// Waits for another lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waited {
    pub calls: usize,
    /// The lane that was waited for most, and its part of the cost.
    pub peer: LaneId,
    pub peer_share: f64,
    /// What that lane was mostly in meanwhile.
    pub peer_routine: Option<RoutineId>,
    /// Further lanes that wait much in the same routine, and have no finding of their own.
    pub other_lanes: usize,
}

/// Who stands still during a serial phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idlers {
    Workers,
    /// The OpenMP threads of the lane that runs.
    Threads,
    Accelerators,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparkFate {
    Fizzled,
    Overflowed,
    Collected,
    Dud,
}

impl Finding {
    pub(super) fn new(detail: Detail, cost_ns: Nanos, lost_ns: Nanos, evidence: Evidence) -> Self {
        Self { detail, cost_ns, lost_ns, lane: None, evidence, cause: None, doubt: None }
    }

    pub(super) fn on(self, lane: LaneId) -> Self {
        Self { lane: Some(lane), ..self }
    }

    /// The stable name in JSON and CSV output.
    pub fn kind(&self) -> &'static str {
        use Detail::*;
        match self.detail {
            Imbalance { .. } => "imbalance",
            LateSender(_) => "late-sender",
            LateReceiver(_) => "late-receiver",
            CollectiveWait(_) => "collective-wait",
            SerialPhase { .. } => "serial-phase",
            Outlier { .. } => "outlier",
            TinyTasks { .. } | TinyMessages { .. } | TinySparks { .. } => "fine-grain",
            Gc { .. } => "gc",
            Sparks { .. } => "sparks",
            ClockSkew { .. } | Flushes { .. } | LostData { .. } | TinyRoutines { .. } => "trace-quality",
        }
    }

    pub fn waited(&self) -> Option<&Waited> {
        match &self.detail {
            Detail::LateSender(waited) | Detail::LateReceiver(waited) | Detail::CollectiveWait(waited) => Some(waited),
            _ => None,
        }
    }
}

/// Why some analyses were not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// No elapsed time was measured, or none of it is known to be useful work.
    NoUsefulTime,
    /// A profile has no single calls, and places nothing in time.
    OnlyTotals,
    /// Time bins have no single calls.
    OnlyBins,
    OneLane,
    /// No message has both ends, and no collective has several members.
    NoTraffic,
    /// Of `sends` in the whole run, `unmatched` were not seen to arrive.
    UnmatchedSends {
        unmatched: u64,
        sends: u64,
    },
    /// Sparks are counted over the whole run, and the period or the lanes are only a part of it.
    SparksOfWholeRun,
}

/// Lost time that no finding accounts for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unexplained {
    /// Of the time of the first kind of lane.
    pub share: f64,
    /// The largest routine on those lanes that is not useful work.
    pub routine: RoutineId,
}
