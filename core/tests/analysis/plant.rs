//! Writes small runs lane by lane, as a program would run.

use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, LaneKind, LayerInfo, Nanos, Routine, RoutineId, Run, TimeRange};

pub const MS: Nanos = 1_000_000;

const CALLS: LayerInfo =
    LayerInfo { id: "calls", name: "Calls", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };

pub struct Plant {
    pub run: RunBuilder,
    layer: LayerBuilder,
    tracks: Vec<TrackBuilder>,
    /// By lane: where its next call begins.
    pub now: Vec<Nanos>,
}

impl Plant {
    pub fn new(lanes: usize) -> Self {
        let run = RunBuilder::new("planted", "Planted", "planted".into());
        let mut plant = Self { run, layer: LayerBuilder::new(CALLS), tracks: Vec::new(), now: Vec::new() };
        plant.add_process(&vec![LaneKind::Cpu; lanes]);
        plant
    }

    pub fn add_process(&mut self, kinds: &[LaneKind]) {
        let group = Some(self.run.add_group(format!("process of lane {}", self.now.len()), None));
        for &kind in kinds {
            self.run.add_lane(format!("lane {}", self.now.len()), kind, group);
            self.tracks.push(TrackBuilder::default());
            self.now.push(0);
        }
    }

    fn routine(&mut self, name: &str) -> RoutineId {
        self.layer.intern(Routine::new(name, "User", Class::Useful))
    }

    pub fn call(&mut self, lane: usize, name: &str, ns: Nanos) {
        let (routine, start) = (self.routine(name), self.now[lane]);
        self.now[lane] += ns;
        self.tracks[lane].span(TimeRange::new(start, start + ns), routine);
    }

    pub fn finish(mut self) -> Run {
        for (lane, track) in (0..).map(LaneId).zip(&mut self.tracks) {
            self.layer.set_track(lane, track.finish());
        }
        self.run.add_layer(self.layer);
        self.run.finish()
    }
}
