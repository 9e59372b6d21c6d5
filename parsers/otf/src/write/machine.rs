//! From lanes to locations and processes.

use raceway_core::LaneId;
use raceway_writing::{Cut, Process};

pub struct Machine {
    /// By location.
    pub lanes: Vec<LaneId>,
    /// By rank. A lane in no group is a process by itself, so that messages between such lanes have two ranks.
    pub processes: Vec<Process>,
    /// By lane of the run: its location and rank.
    places: Vec<(u32, u32)>,
}

impl Machine {
    pub fn new(cut: &Cut) -> Self {
        let split = |process: Process| match process.group {
            Some(_) => vec![process],
            None => process.lanes.into_iter().map(|lane| Process { group: None, lanes: vec![lane] }).collect(),
        };
        let processes: Vec<_> = cut.processes().into_iter().flat_map(split).collect();
        let (mut lanes, mut places) = (Vec::new(), vec![(0, 0); cut.run.lanes.len()]);
        for (rank, process) in (0..).zip(&processes) {
            for &lane in &process.lanes {
                places[lane.index()] = (lanes.len() as u32, rank);
                lanes.push(lane);
            }
        }
        Self { lanes, processes, places }
    }

    pub fn location_of(&self, lane: LaneId) -> u32 {
        self.places[lane.index()].0
    }

    pub fn rank_of(&self, lane: LaneId) -> u32 {
        self.places[lane.index()].1
    }
}
