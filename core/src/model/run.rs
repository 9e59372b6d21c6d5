use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::build::Part;
use crate::query::LaneSet;
use crate::{Class, Events, Fact, GroupId, Lane, LaneGroup, LaneId, LaneKind, Layer, LayerId, Nanos};
use crate::{RoutineId, TimeRange};

/// One execution of a program. A clone shares the bulk of the data.
#[derive(Clone, Debug)]
pub struct Run {
    pub format_id: &'static str,
    pub format_name: &'static str,
    pub path: PathBuf,
    /// When that file was last written, as of the load.
    pub modified: Option<SystemTime>,
    /// For a run in an archive: keeps its unpacked files, which records and reports are read from.
    pub unpacked: Option<Arc<dyn std::any::Any + Send + Sync>>,
    /// From the first record to the last.
    pub extent: TimeRange,
    pub(crate) origin: Nanos,
    /// What was asked for. Outside it, the run has only what reaches into it.
    pub part: Part,
    pub(crate) loaded_lanes: LaneSet,
    /// The part between start-up and shutdown, where the trace tells them apart.
    pub main_phase: Option<TimeRange>,
    /// Parts of the run that the program named, such as its phases.
    pub intervals: Vec<(String, TimeRange)>,
    pub lanes: Vec<Lane>,
    pub groups: Vec<LaneGroup>,
    /// Never empty. The first is the primary one.
    pub layers: Vec<Layer>,
    pub events: Arc<Events>,
    /// How many records were read, for formats that have them.
    pub records: Option<u64>,
    /// For a format whose times have no unit: what one of them was taken to be.
    pub assumed_time_unit: Option<Nanos>,
    pub metadata: Vec<(String, String)>,
    pub facts: Vec<Fact>,
    pub warnings: Vec<String>,
}

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

impl Run {
    /// Fails if the files can no longer be read as this run, as when the program has been run again.
    pub fn check_unchanged(&self) -> Result<(), String> {
        let message = || "The trace has changed on disk since it was opened. Reload it to see this.".into();
        (modified(&self.path) == self.modified).then_some(()).ok_or_else(message)
    }

    pub fn layer(&self, id: LayerId) -> &Layer {
        &self.layers[id.0]
    }

    pub fn layer_ids(&self) -> impl Iterator<Item = LayerId> + use<> {
        (0..self.layers.len()).map(LayerId)
    }

    pub fn lane(&self, id: LaneId) -> &Lane {
        &self.lanes[id.index()]
    }

    pub fn lane_ids(&self) -> impl Iterator<Item = LaneId> + use<> {
        (0..self.lanes.len() as u32).map(LaneId)
    }

    pub fn group(&self, id: GroupId) -> &LaneGroup {
        &self.groups[id.index()]
    }

    /// The groups that hold a lane, innermost first.
    pub fn ancestors(&self, lane: LaneId) -> impl Iterator<Item = GroupId> {
        std::iter::successors(self.lane(lane).group, |&group| self.group(group).parent)
    }

    /// False for a profile, which has totals but places nothing in time. Its extent and main phase are only lengths.
    pub fn has_timeline(&self) -> bool {
        self.layer(LayerId::PRIMARY).has_timeline()
    }

    /// False for a trace that has only counters, markers or facts.
    pub fn has_routines(&self) -> bool {
        self.has_timeline() || self.layer(LayerId::PRIMARY).lanes.iter().any(|lane| lane.recorded.is_some())
    }

    /// The kinds of lane that the run has.
    pub fn lane_kinds(&self) -> Vec<LaneKind> {
        LaneKind::ALL.into_iter().filter(|&kind| self.lanes.iter().any(|lane| lane.kind == kind)).collect()
    }

    /// The moment that people see as zero. That is the trace's own zero, so that times agree with other tools,
    /// unless it lies long before the run (a clock that counts from boot) or inside it.
    pub fn origin(&self) -> Nanos {
        self.origin
    }

    /// As if it had lasted only for the time that is loaded, with the same [origin](Self::origin).
    pub fn narrowed(mut self) -> Self {
        if self.has_timeline() {
            let extent = self.part.range(self.origin).clipped(self.extent);
            let main_phase = self.main_phase.map(|phase| phase.clipped(extent));
            self.main_phase = main_phase.filter(|&phase| !phase.is_empty() && phase != extent);
            self.intervals.iter_mut().for_each(|(_, range)| *range = range.clipped(extent));
            self.intervals.retain(|(_, range)| !range.is_empty());
            self.extent = extent;
        }
        self
    }

    /// The same run with one routine in another class.
    pub fn with_class(&self, layer: LayerId, routine: RoutineId, class: Class) -> Self {
        let mut run = self.clone();
        run.layers[layer.0].routines[routine.index()].class = class;
        run
    }
}
