//! Writes small runs lane by lane, as a program would run.

use std::ops::Range;

use raceway_core::analysis::{Diagnosis, diagnose};
use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::query::{LaneSet, Period};
use raceway_core::{Class, Collective, LaneId, LaneKind, LayerId, LayerInfo, Message, Nanos};
use raceway_core::{Routine, RoutineId, Run, TimeRange};

pub const US: Nanos = 1000;
pub const MS: Nanos = 1000 * US;

pub fn layer(id: &'static str) -> LayerBuilder {
    LayerBuilder::new(LayerInfo { id, name: id, meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true })
}

/// The name decides the group and class.
pub fn routine(name: &str) -> Routine {
    let (group, class) = match name {
        "MPI_Init" | "MPI_Finalize" => ("MPI", Class::Startup),
        "omp barrier" => ("OpenMP", Class::Waiting),
        "GC" => ("Runtime", Class::Overhead),
        _ if name.starts_with("MPI_") => ("MPI", Class::Waiting),
        _ if name.starts_with("omp") => ("OpenMP", Class::Useful),
        _ => ("User", Class::Useful),
    };
    Routine::new(name, group, class)
}

pub struct Plant {
    pub run: RunBuilder,
    pub layer: LayerBuilder,
    /// By lane: its calls, on the true clock.
    calls: Vec<Vec<(RoutineId, TimeRange)>>,
    /// By lane: where its next call begins.
    pub now: Vec<Nanos>,
    /// By lane: how far its clock is ahead.
    pub ahead: Vec<Nanos>,
    pub other_layers: Vec<LayerBuilder>,
}

impl Plant {
    /// With so many processes of one lane.
    pub fn new(lanes: usize) -> Self {
        let run = RunBuilder::new("planted", "Planted", "planted".into());
        let (calls, now, ahead, other_layers) = Default::default();
        let mut plant = Self { run, layer: layer("calls"), calls, now, ahead, other_layers };
        (0..lanes).for_each(|_| plant.add_process(&[LaneKind::Cpu]));
        plant
    }

    pub fn add_process(&mut self, kinds: &[LaneKind]) {
        let group = Some(self.run.add_group(format!("process of lane {}", self.now.len()), None));
        for &kind in kinds {
            self.run.add_lane(format!("lane {}", self.now.len()), kind, group);
            self.calls.push(Vec::new());
            self.now.push(0);
            self.ahead.push(0);
        }
    }

    pub fn call(&mut self, lane: usize, name: &str, ns: Nanos) {
        self.call_until(lane, name, self.now[lane] + ns);
    }

    pub fn call_until(&mut self, lane: usize, name: &str, end: Nanos) -> TimeRange {
        let range = TimeRange::new(self.now[lane], end);
        self.now[lane] = range.end;
        self.calls[lane].push((self.layer.intern(routine(name)), range));
        range
    }

    /// The first lanes each work for so many milliseconds.
    pub fn work(&mut self, name: &str, ms: &[Nanos]) {
        ms.iter().enumerate().for_each(|(lane, ms)| self.call(lane, name, ms * MS));
    }

    /// A send that takes 1 µs. The message can be received from then on.
    pub fn send(&mut self, from: usize, to: usize) -> Message {
        let sent = self.now[from] + US / 2;
        self.call(from, "MPI_Send", US);
        self.run.events.messages.sends += 1;
        self.run.events.messages.unmatched_sends += 1;
        self.run.events.messages.sent_bytes += 8;
        Message { from: LaneId(from as u32), to: LaneId(to as u32), sent, received: sent + US / 2, bytes: 8 }
    }

    /// One call that returns 1 µs after all of `messages` are there.
    pub fn receive(&mut self, name: &str, messages: &[Message]) {
        let lane = messages[0].to.index();
        let received = messages.iter().map(|message| message.received).fold(self.now[lane], Nanos::max) + US;
        self.call_until(lane, name, received);
        self.run.events.messages.matched.extend(messages.iter().map(|&message| Message { received, ..message }));
        let unmatched = &mut self.run.events.messages.unmatched_sends;
        *unmatched = unmatched.saturating_sub(messages.len() as u64);
    }

    pub fn pass(&mut self, from: usize, to: usize) {
        let message = self.send(from, to);
        self.receive("MPI_Recv", &[message]);
    }

    /// Calls that end 1 µs after the last begins, and of which the trace has nothing else.
    pub fn meet(&mut self, name: &str, lanes: impl Iterator<Item = usize> + Clone) -> Vec<(usize, TimeRange)> {
        let end = lanes.clone().map(|lane| self.now[lane]).max().unwrap() + US;
        lanes.map(|lane| (lane, self.call_until(lane, name, end))).collect()
    }

    pub fn allreduce(&mut self, lanes: impl Iterator<Item = usize> + Clone) {
        for (lane, range) in self.meet("MPI_Allreduce", lanes) {
            self.record_collective(lane, "allreduce", range);
        }
    }

    pub fn record_collective(&mut self, lane: usize, operation: &'static str, TimeRange { start, end }: TimeRange) {
        let (lane, communicator, sent_bytes, received_bytes) = (LaneId(lane as u32), 0, 8, 8);
        let collective = Collective { lane, communicator, operation, start, end, sent_bytes, received_bytes };
        self.run.events.collectives.push(collective);
    }

    /// Leaves `lanes` idle until the last of them is done.
    pub fn join(&mut self, lanes: Range<usize>) {
        let end = *self.now[lanes.clone()].iter().max().unwrap();
        self.now[lanes].fill(end);
    }

    pub fn finish(mut self) -> Run {
        for (lane, calls) in self.calls.iter().enumerate() {
            let mut track = TrackBuilder::default();
            calls.iter().for_each(|&(routine, range)| track.span(range.shifted(self.ahead[lane]), routine));
            self.layer.set_track(LaneId(lane as u32), track.finish());
        }
        let events = &mut self.run.events;
        events.collectives.sort_by_key(|collective| collective.lane);
        for Collective { lane, start, end, .. } in &mut events.collectives {
            [start, end].into_iter().for_each(|time| *time += self.ahead[lane.index()]);
        }
        for message in &mut events.messages.matched {
            message.sent += self.ahead[message.from.index()];
            message.received += self.ahead[message.to.index()];
        }
        [self.layer].into_iter().chain(self.other_layers).for_each(|layer| self.run.add_layer(layer));
        self.run.finish()
    }

    pub fn diagnose(self) -> Found {
        Found::of(self.finish(), Period::Whole)
    }
}

pub struct Found {
    pub run: Run,
    pub diagnosis: Diagnosis,
}

impl Found {
    pub fn of(run: Run, period: Period) -> Self {
        Self { diagnosis: diagnose(&run, period, &LaneSet::all(&run)), run }
    }

    pub fn name(&self, routine: RoutineId) -> &str {
        &self.run.layer(LayerId::PRIMARY).routine(routine).name
    }

    /// A line for each finding: kind, routine, lane, cost and lost time in whole milliseconds, cause and doubt.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.diagnosis.findings.iter().map(|finding| {
            let parts = [
                Some(finding.kind().into()),
                finding.evidence.routine.map(|routine| format!("in {}", self.name(routine))),
                finding.lane.map(|lane| format!("on {}", lane.0)),
                Some(format!("costs {} loses {}", ms(finding.cost_ns), ms(finding.lost_ns))),
                finding.cause.map(|cause| format!("after {cause}")),
                finding.doubt.map(|doubt| format!("doubted by {doubt}")),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        });
        lines.collect()
    }

    /// The critical path's routines that have a millisecond or more.
    pub fn path(&self) -> Vec<(&str, Nanos)> {
        let routines = self.diagnosis.critical_path.as_ref().unwrap().routines.iter();
        routines.map(|&(routine, ns)| (self.name(routine), ms(ns))).filter(|&(_, ms)| ms > 0).collect()
    }
}

pub fn ms(ns: Nanos) -> Nanos {
    (ns + MS / 2) / MS
}

/// Ten steps on four ranks, each ended by an all-reduce.
pub fn steps(mut step: impl FnMut(&mut Plant, usize)) -> Plant {
    let mut plant = Plant::new(4);
    for number in 0..10 {
        step(&mut plant, number);
        plant.allreduce(0..4);
    }
    plant
}
