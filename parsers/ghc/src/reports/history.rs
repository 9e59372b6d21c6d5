//! One pass over a run's records in time order, for all its tables.

use raceway_core::{LaneId, LoadError, Nanos, Progress};

use super::collections::{Collections, CollectionsBuilder};
use super::sparks::Sparks;
use super::states::{Level, State, States, StatesBuilder};
use crate::facts::{CollectionRecord, SparkFates, spark_counters};
use crate::frames::{self, Frame};
use crate::ids;
use crate::interleave::{Chunk, Interleaver, Timed};
use crate::source::{Placement, Source};
use crate::sweep::{Sweep, Visit};
use crate::thread_names::{Namings, NamingsReader, ThreadNames};
use crate::thread_table::ThreadTable;

pub struct History {
    pub collections: Collections,
    pub sparks: Sparks,
    /// By level. A machine's key is that of its thread 0.
    states: [States; 3],
    names: ThreadNames,
    /// By log.
    machines: Vec<Option<u16>>,
}

/// A record of one thread.
#[derive(Clone, Copy)]
struct Step {
    time: Nanos,
    thread: u32,
    change: Change,
    /// Of its block.
    rank: u32,
}

#[derive(Clone, Copy)]
enum Change {
    Create,
    Run,
    Stop(u16),
    Wake,
    JoinProcess(u32),
}

impl Timed for Step {
    #[inline]
    fn order(&self) -> (Nanos, u64) {
        (self.time, self.rank.into())
    }
}

/// A record that needs no order among the capabilities.
enum Note {
    GcStart,
    GcEnd,
    Collection(CollectionRecord),
    Sparks(SparkFates),
}

#[derive(Default)]
struct Decoded {
    steps: Vec<Step>,
    notes: Vec<(Nanos, Note)>,
    namings: Namings,
    latest: Nanos,
}

fn decode(Visit { source, block, rank, .. }: Visit, bytes: &[u8]) -> Decoded {
    let (mut decoded, _) = frames::read(bytes, block, &source.header, |mut frames| {
        let (mut out, mut namings) = (Decoded::default(), NamingsReader::default());
        out.steps.reserve(bytes.len() / 32);
        let mut add = |Frame { read_as: id, time, payload: mut p, .. }| {
            let time = time as Nanos + source.placement.offset_ns;
            out.latest = out.latest.max(time);
            namings.read(id, time, p)?;
            let mut step = |thread, change| out.steps.push(Step { time, thread, change, rank });
            match id {
                ids::CREATE_THREAD => step(p.u32()?, Change::Create),
                ids::RUN_THREAD => step(p.u32()?, Change::Run),
                ids::STOP_THREAD => step(p.u32()?, Change::Stop(source.header.stop_status(p.u16()?))),
                ids::WAKE_THREAD | ids::OLD_RUNNABLE_THREAD => step(p.u32()?, Change::Wake),
                ids::ASSIGN_THREAD => step(p.u32()?, Change::JoinProcess(p.u32()?)),
                ids::GC_START => out.notes.push((time, Note::GcStart)),
                ids::GC_END => out.notes.push((time, Note::GcEnd)),
                ids::GC_STATS => out.notes.push((time, Note::Collection(CollectionRecord::read(p)?))),
                ids::SPARK_COUNTERS => out.notes.push((time, Note::Sparks(spark_counters(p)?.0))),
                _ => {}
            }
            Some(())
        };
        frames.by_ref().for_each(|frame| _ = add(frame));
        (frames.rest, Decoded { namings: namings.finish(), ..out })
    });
    decoded.steps.sort_by_key(|step| step.time);
    decoded
}

#[derive(Default)]
struct Thread {
    /// `None` before it is created, and once it has finished.
    state: Option<State>,
    process: Option<u32>,
}

struct Threads {
    threads: ThreadTable<Thread>,
    /// By level.
    states: [StatesBuilder; 3],
}

/// What the steps of one block share.
#[derive(Default)]
struct Setting {
    placement: Placement,
    lane: u16,
    is_eden: bool,
}

impl Threads {
    #[inline]
    fn add(&mut self, Step { time, thread, change, .. }: Step, &Setting { placement, lane, is_eden }: &Setting) {
        let (key, [threads, processes, machines]) = (placement.thread(thread), &mut self.states);
        let thread = self.threads.entry(key);
        let state = match (change, thread.state) {
            (Change::JoinProcess(process), state) => {
                if let Some(earlier) = thread.process.replace(process) {
                    processes.change(placement.thread(earlier), state, None, lane, time);
                }
                return processes.change(placement.thread(process), None, state, lane, time);
            }
            (Change::Run, _) => Some(State::Running),
            (Change::Stop(status), _) => State::after_stop(status),
            (Change::Create, None) | (_, Some(State::Blocked(_))) => Some(State::Runnable),
            _ => return,
        };
        let before = std::mem::replace(&mut thread.state, state);
        threads.change(key, before, state, lane, time);
        if let Some(process) = thread.process {
            processes.change(placement.thread(process), before, state, lane, time);
        }
        if is_eden {
            machines.change(placement.thread(0), before, state, lane, time);
        }
    }
}

impl History {
    pub fn read(sources: &[Source]) -> Result<Self, LoadError> {
        let sweep = Sweep::new(sources);
        let first_caps = sources.iter().map(|source| source.placement.first_cap);
        let highest_lane = sweep.streams.iter().filter_map(|&(cap, _)| cap).chain(first_caps).max().unwrap_or(0);
        let states = [(); 3].map(|()| StatesBuilder::new(sources, highest_lane));
        let mut threads = Threads { threads: ThreadTable::new(sources), states };
        let mut interleaver = Interleaver::new(sweep.streams.iter().map(|&(_, blocks)| blocks));
        let (mut collections, mut sparks) = (CollectionsBuilder::default(), Sparks::default());
        let (mut names, mut end) = (ThreadNames::new(sources), 0);

        sweep.run(&Progress::default(), decode, |batch| {
            for (Visit { source, block, stream, .. }, Decoded { steps, notes, namings, latest }) in batch {
                let (placement, cap) = (source.placement, source.placement.lane_of(block));
                names.add(&namings, placement);
                end = end.max(latest);
                for ((time, note), lane) in notes.into_iter().zip(cap.map(|cap| LaneId(cap.into())).into_iter().cycle())
                {
                    match note {
                        Note::GcStart => collections.start(placement.index, lane, time),
                        Note::GcEnd => collections.end(lane, time),
                        Note::Collection(record) => collections.describe(lane, record),
                        Note::Sparks(fates) => sparks.add(lane, time, fates),
                    }
                }
                let is_eden = placement.machine.is_some() || source.setup.machine.is_some();
                let shared = Setting { placement, lane: cap.unwrap_or(0), is_eden };
                interleaver.add(stream, Chunk { items: cap.map_or(Vec::new(), |_| steps), shared, horizon: latest });
            }
            interleaver.drain(|step, setting| threads.add(step, setting));
        })?;
        let machines = sources.iter().map(|source| source.placement.machine).collect();
        let states = threads.states.map(|states| states.finish(end));
        Ok(Self { collections: collections.finish(), sparks, states, names, machines })
    }

    pub fn states(&self, level: Level) -> &States {
        &self.states[level as usize]
    }

    pub fn name(&self, level: Level, key: u64) -> String {
        let (machine, number) = (self.machines[(key >> 32) as usize], key as u32);
        let within = |kind, number: Option<u32>| number.map(|number| format!("{kind} {number}, ")).unwrap_or_default();
        let on_machine = within("machine", machine.map(u32::from));
        match level {
            Level::Machines => machine.map_or("the machine".into(), |machine| format!("machine {machine}")),
            Level::Processes => format!("{on_machine}process {number}"),
            Level::Threads => {
                let in_process = within("process", self.names.processes.get(key).copied().flatten());
                let (colon, label) = self.names.text(key).map(|label| (": ", label)).unwrap_or_default();
                format!("{on_machine}{in_process}thread {number}{colon}{label}")
            }
        }
    }
}
