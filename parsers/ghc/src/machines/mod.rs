//! The state machines of `ghc-events validate`, all run in one pass over the records in time order.

mod sparks;
mod tasks;
mod threads;

use raceway_core::{Check, Fault, LoadError, Progress};
use raceway_parsing::records::{Cursor, FILES, file_fault, in_words};

use self::sparks::Sparks;
use self::tasks::{TaskPool, Tasks};
use self::threads::{ThreadPool, ThreadRun, Threads};
use crate::payload::Payload;
use crate::source::Source;
use crate::{ids, records};

/// Why a machine cannot accept an event, as a sentence.
type Verdict = Result<(), String>;

const FINISHED: u16 = 5;

#[derive(Clone, Copy, Debug)]
enum Event {
    Thread(u32, Change),
    /// A spark is run or stolen.
    Spark,
    CreateTask {
        task: u64,
        cap: u16,
        kernel_thread: u64,
    },
    MigrateTask {
        task: u64,
        from: u16,
        to: u16,
    },
    DeleteTask {
        task: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Change {
    Create,
    Run,
    /// With its status.
    Stop(u16),
    Migrate,
    Wake {
        on: u16,
    },
    BecomeSparkThread,
}

impl Event {
    fn read(id: u16, mut p: Payload) -> Option<Self> {
        Some(match id {
            ids::CREATE_THREAD => Self::Thread(p.u32()?, Change::Create),
            ids::RUN_THREAD => Self::Thread(p.u32()?, Change::Run),
            ids::STOP_THREAD => Self::Thread(p.u32()?, Change::Stop(p.u16()?)),
            ids::MIGRATE_THREAD => Self::Thread(p.u32()?, Change::Migrate),
            ids::WAKE_THREAD => Self::Thread(p.u32()?, Change::Wake { on: p.u16()? }),
            ids::CREATE_SPARK_THREAD => Self::Thread(p.u32()?, Change::BecomeSparkThread),
            ids::RUN_SPARK | ids::OLD_RUN_SPARK | ids::OLD_STEAL_SPARK => Self::Spark,
            // Mercury once gave this id to a record of text.
            ids::STEAL_SPARK if p.0.len() == 2 => Self::Spark,
            ids::CREATE_TASK => Self::CreateTask { task: p.u64()?, cap: p.u16()?, kernel_thread: p.u64()? },
            ids::MIGRATE_TASK => Self::MigrateTask { task: p.u64()?, from: p.u16()?, to: p.u16()? },
            ids::DELETE_TASK => Self::DeleteTask { task: p.u64()? },
            _ => return None,
        })
    }
}

fn require(condition: bool, why: impl FnOnce() -> String) -> Verdict {
    if condition { Ok(()) } else { Err(why()) }
}

fn owner(cap: Option<u16>) -> Result<u16, String> {
    cap.ok_or_else(|| "A record of the scheduler belongs to no capability.".into())
}

/// In the order of [`Machines::accept`].
const NAMES: [&str; 6] = ["threads", "threadpool", "threadrun", "taskpool", "tasks", "sparks"];

/// Those of one log.
#[derive(Default)]
struct Machines {
    threads: Threads,
    thread_pool: ThreadPool,
    thread_run: ThreadRun,
    task_pool: TaskPool,
    tasks: Tasks,
    sparks: Sparks,
}

impl Machines {
    fn accept(&mut self, event: Event, cap: Option<u16>) -> [Verdict; NAMES.len()] {
        let runs = self.thread_run.accept(event, cap);
        [
            runs.clone().and(self.threads.accept(event, cap)),
            self.thread_pool.accept(event, cap),
            runs,
            self.task_pool.accept(event),
            self.tasks.accept(event),
            self.sparks.accept(event, cap),
        ]
    }
}

/// `warning` is what is already known to be wrong with the run's files.
pub fn validate(sources: Vec<Source>, warning: Option<String>, progress: &Progress) -> Result<Vec<Check>, LoadError> {
    let mut damage = warning.map(|why| Fault { why, records: Vec::new() });
    for source in &sources {
        damage = damage.or(source.damage()?.map(|damage| file_fault(&source.path, &damage)));
    }
    let mut machines: Vec<_> = sources.iter().map(|_| Machines::default()).collect();
    let mut checks = NAMES.map(|name| Check { name, fault: None });
    let mut cursor = Cursor::new(records::streams(sources), None, progress)?;
    while let Some((stream, record)) = cursor.next_raw()? {
        let Some(event) = Event::read(record.kind, Payload(record.bytes)) else { continue };
        let verdicts = machines[stream.source.placement.index as usize].accept(event, stream.block.cap);
        for (check, verdict) in checks.iter_mut().zip(verdicts) {
            if let Err(why) = verdict {
                check.fault.get_or_insert_with(|| Fault { why, records: vec![in_words(stream, record)] });
            }
        }
    }
    Ok([Check { name: FILES, fault: damage }].into_iter().chain(checks).collect())
}
