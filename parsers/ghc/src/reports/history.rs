//! One pass over a run's records in time order, for all its tables.

use raceway_core::{LaneId, LoadError, Nanos, Progress};
use raceway_parsing::records::{Cursor, Raw};
use rustc_hash::FxHashMap;

use super::collections::{Collections, CollectionsBuilder};
use super::sparks::Sparks;
use super::states::{Level, State, States};
use crate::facts::{CollectionRecord, spark_counters};
use crate::payload::Payload;
use crate::source::{Source, ThreadKey};
use crate::{ids, records};

#[derive(Default)]
pub struct History {
    pub collections: Collections,
    pub sparks: Sparks,
    /// By level. A process's key is made like a thread's, and a machine's is the index of its log.
    states: [States; 3],
    threads: FxHashMap<ThreadKey, Thread>,
    /// By log.
    machines: Vec<Option<u16>>,
}

#[derive(Default)]
struct Thread {
    /// `None` before it is created, and once it has finished.
    state: Option<State>,
    label: Option<Box<str>>,
    process: Option<u32>,
}

impl History {
    pub fn read(sources: Vec<Source>) -> Result<Self, LoadError> {
        let mut history =
            Self { machines: sources.iter().map(|source| source.placement.machine).collect(), ..Self::default() };
        let (mut collections, mut end) = (CollectionsBuilder::default(), 0);
        let mut cursor = Cursor::new(records::streams(sources), None, &Progress::default())?;
        while let Some((stream, record)) = cursor.next_raw()? {
            end = record.time;
            // A record too short for its fields is one that Raceway does not know.
            _ = history.add(&stream.source, record, &mut collections);
        }
        history.states.iter_mut().for_each(|states| states.finish(end));
        Ok(Self { collections: collections.finish(), ..history })
    }

    fn add(&mut self, source: &Source, record: Raw<u16>, collections: &mut CollectionsBuilder) -> Option<()> {
        let (Raw { time, lane, .. }, mut p, placement) = (record, Payload(record.bytes), source.placement);
        let id = source.header.record_type(record.kind)?.read_as;
        match id {
            ids::GC_START => collections.start(placement.index, lane?, time),
            ids::GC_END => collections.end(lane?, time),
            ids::GC_STATS => collections.describe(lane?, CollectionRecord::read(p)?),
            ids::SPARK_COUNTERS => self.sparks.add(lane?, time, spark_counters(p)?.0),
            ids::THREAD_LABEL => {
                let thread = placement.thread(p.u32()?);
                self.threads.entry(thread).or_default().label = Some(p.text().into());
            }
            ids::CREATE_SPARK_THREAD => {
                self.threads
                    .entry(placement.thread(p.u32()?))
                    .or_default()
                    .label
                    .get_or_insert("spark evaluator".into());
            }
            ids::ASSIGN_THREAD => {
                let (key, process, lane) = (placement.thread(p.u32()?), p.u32()?, lane?);
                let thread = self.threads.entry(key).or_default();
                let processes = &mut self.states[Level::Processes as usize];
                if let Some(earlier) = thread.process.replace(process) {
                    processes.change(placement.thread(earlier), thread.state, None, lane, time);
                }
                processes.change(placement.thread(process), None, thread.state, lane, time);
            }
            ids::CREATE_THREAD | ids::RUN_THREAD | ids::STOP_THREAD | ids::WAKE_THREAD | ids::OLD_RUNNABLE_THREAD => {
                let key = placement.thread(p.u32()?);
                let state = match (id, self.threads.get(&key).and_then(|thread| thread.state)) {
                    (ids::RUN_THREAD, _) => Some(State::Running),
                    (ids::STOP_THREAD, _) => State::after_stop(source.header.stop_status(p.u16()?)),
                    (ids::CREATE_THREAD, None) | (_, Some(State::Blocked(_))) => Some(State::Runnable),
                    _ => return None,
                };
                self.set_state(key, state, lane?, time);
            }
            _ => {}
        }
        Some(())
    }

    fn set_state(&mut self, key: ThreadKey, state: Option<State>, lane: LaneId, time: Nanos) {
        let thread = self.threads.entry(key).or_default();
        let (before, log) = (std::mem::replace(&mut thread.state, state), key >> 32);
        let keys = [Some(key), thread.process.map(|process| log << 32 | u64::from(process)), Some(log)];
        for (states, key) in self.states.iter_mut().zip(keys) {
            key.into_iter().for_each(|key| states.change(key, before, state, lane, time));
        }
    }

    pub fn states(&self, level: Level) -> &States {
        &self.states[level as usize]
    }

    pub fn name(&self, level: Level, key: u64) -> String {
        let machine = |log: u64| self.machines[log as usize].map(|machine| format!("machine {machine}"));
        let parts = match (level, self.threads.get(&key)) {
            (Level::Machines, _) => [machine(key).or(Some("the machine".into())), None, None],
            (Level::Processes, _) => [machine(key >> 32), Some(format!("process {}", key as u32)), None],
            (Level::Threads, thread) => {
                let label = thread.and_then(|thread| thread.label.as_ref()).map(|label| format!(": {label}"));
                let process = thread.and_then(|thread| thread.process).map(|process| format!("process {process}"));
                [machine(key >> 32), process, Some(format!("thread {}{}", key as u32, label.unwrap_or_default()))]
            }
        };
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}
