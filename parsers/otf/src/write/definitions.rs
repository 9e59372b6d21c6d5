//! The global definitions. Each comes after all that it refers to, and ids count from 0 with no gaps.

use raceway_core::{GroupId, LaneKind};
use raceway_writing::Cut;
use rustc_hash::FxHashMap;

use super::chunks::Fields;
use super::events::{DOUBLE, Others, mode};
use super::machine::Machine;
use super::regions::{UINT8, role_and_paradigm};
use super::ticks;
use crate::vocabulary::{self, MPI};

const CLOCK: u8 = 5;
const PARADIGM: u8 = 6;
const STRING: u8 = 10;
const ATTRIBUTE: u8 = 11;
const NODE: u8 = 12;
const PROCESS: u8 = 13;
const LOCATION: u8 = 14;
const REGION: u8 = 15;
const GROUP: u8 = 18;
const METRIC_MEMBER: u8 = 19;
const METRIC_CLASS: u8 = 20;
const COMMUNICATOR: u8 = 22;

const ROOT: u32 = 0;

struct Definitions<'a> {
    cut: &'a Cut<'a>,
    records: Vec<Vec<u8>>,
    strings: FxHashMap<String, u32>,
    nodes: FxHashMap<GroupId, u32>,
}

/// `event_counts` are by location.
pub fn all(cut: &Cut, machine: &Machine, others: &Others, event_counts: &[u64]) -> Vec<Vec<u8>> {
    let mut definitions =
        Definitions { cut, records: Vec::new(), strings: FxHashMap::default(), nodes: FxHashMap::default() };
    // Ticks count from the zero of the run's clock, so that a cut keeps its times.
    let (ticks_per_second, zero) = (1_000_000_000, 0);
    definitions
        .add(CLOCK, Fields::default().numbers([ticks_per_second, zero, ticks(cut, cut.range().end)]).undefined());
    definitions.add_machine(machine, event_counts);
    definitions.add_regions();
    definitions.add_metrics(others);
    if !others.communicators.is_empty() || cut.whole_messages().next().is_some() {
        definitions.add_communicators(machine, &others.communicators);
    }
    definitions.records
}

impl Definitions<'_> {
    fn add(&mut self, record: u8, fields: Fields) {
        self.records.push(fields.record(record));
    }

    fn string(&mut self, text: &str) -> u32 {
        let next = self.strings.len() as u32;
        let id = *self.strings.entry(text.into()).or_insert(next);
        if id == next {
            self.add(STRING, Fields::default().number(id).text(text));
        }
        id
    }

    /// The start of most definitions.
    fn named(&mut self, id: u32, name: &str) -> Fields {
        Fields::default().numbers([id, self.string(name)])
    }

    fn node(&mut self, group: Option<GroupId>) -> u32 {
        let run = self.cut.run;
        let is_new = |group: &GroupId| !self.nodes.contains_key(group);
        let new: Vec<_> = std::iter::successors(group, |&group| run.group(group).parent).take_while(is_new).collect();
        for group in new.into_iter().rev() {
            let (id, parent) =
                (self.nodes.len() as u32 + 1, run.group(group).parent.map_or(ROOT, |id| self.nodes[&id]));
            let fields = self.named(id, &run.group(group).name).numbers([self.string("node"), parent]);
            self.add(NODE, fields);
            self.nodes.insert(group, id);
        }
        group.map_or(ROOT, |group| self.nodes[&group])
    }

    fn add_machine(&mut self, machine: &Machine, event_counts: &[u64]) {
        const OF_THREADS: u8 = 1;
        const THREAD: u8 = 1;
        const STREAM: u8 = 2;
        const METRICS: u8 = 3;
        let run = self.cut.run;
        let root = self.named(ROOT, "Machine").number(self.string("machine")).undefined();
        self.add(NODE, root);
        for (rank, process) in (0..).zip(&machine.processes) {
            let group = process.group.map(|group| run.group(group));
            let node = self.node(group.and_then(|group| group.parent));
            let name = group.map_or(&run.lane(process.lanes[0]).name, |group| &group.name);
            let fields = self.named(rank, name).u8(OF_THREADS).number(node).undefined();
            self.add(PROCESS, fields);
        }
        for (location, &count) in (0..).zip(event_counts) {
            let fields = match machine.lanes.get(location as usize) {
                Some(&id) => {
                    let kind = if run.lane(id).kind == LaneKind::Accelerator { STREAM } else { THREAD };
                    self.named(location, &run.lane(id).name).u8(kind).number(count).number(machine.rank_of(id))
                }
                None if machine.processes.is_empty() => self.named(location, "").u8(METRICS).number(count).undefined(),
                None => self.named(location, "").u8(METRICS).numbers([count, 0]),
            };
            self.add(LOCATION, fields);
        }
    }

    fn add_regions(&mut self) {
        let resumes =
            self.named(0, vocabulary::RESUMES).u8(UINT8).number(self.string("The call began earlier, and was paused"));
        self.add(ATTRIBUTE, resumes);
        for (id, routine) in (0..).zip(&self.cut.layer().routines) {
            let (name, description, old_type) =
                (self.string(&routine.name), self.string(&format!("{}{}", vocabulary::CLASS, routine.class.id())), 0);
            let fields = Fields::default().numbers([id, name, description]).u8(old_type);
            let fields = match &routine.source {
                Some(source) => fields.numbers([self.string(&source.file), source.line.unwrap_or(0), 0]),
                None => fields.undefined().numbers([0u32, 0]),
            };
            self.add(REGION, fields.number(name).bytes(&role_and_paradigm(routine)).number(0u32));
        }
    }

    fn add_metrics(&mut self, others: &Others) {
        let (other_source, decimal, exponent, asynchronous, any_recorder) = (0, 1, 0, 2, 0);
        for (id, counter) in (0..).zip(&others.metrics) {
            let fields = self.named(id, &counter.name).number(self.string(""));
            let fields = fields.bytes(&[other_source, mode(counter.kind), DOUBLE, decimal]);
            let fields = fields.numbers([exponent, self.string(&counter.unit)]);
            self.add(METRIC_MEMBER, fields);
            self.add(METRIC_CLASS, Fields::default().number(id).u8(1).number(id).bytes(&[asynchronous, any_recorder]));
        }
    }

    fn add_communicators(&mut self, machine: &Machine, communicators: &[Vec<u32>]) {
        // Each as its number before version 1.2, and since.
        const OF_LOCATIONS: [u8; 2] = [6, 4];
        const OF_RANKS: [u8; 2] = [4, 5];
        let (mpi, of_processes) = (self.string("MPI"), 0);
        self.add(PARADIGM, Fields::default().u8(MPI).number(mpi).u8(of_processes));
        let locations: Vec<_> = machine.processes.iter().map(|process| machine.location_of(process.lanes[0])).collect();
        self.add_group(0, OF_LOCATIONS, &locations);
        let world: Vec<_> = (0..locations.len() as u32).collect();
        for (id, ranks) in (0..).zip([&world].into_iter().chain(communicators)) {
            self.add_group(id + 1, OF_RANKS, ranks);
            let name = if id == 0 { "MPI_COMM_WORLD".into() } else { format!("Communicator {id}") };
            let fields = self.named(id, &name).number(id + 1).undefined().number(0u32);
            self.add(COMMUNICATOR, fields);
        }
    }

    fn add_group(&mut self, id: u32, [old_type, kind]: [u8; 2], members: &[u32]) {
        let fields = self.named(id, "").u8(old_type).number(members.len() as u32).numbers(members.iter().copied());
        self.add(GROUP, fields.bytes(&[kind, MPI]).number(0u32));
    }
}
