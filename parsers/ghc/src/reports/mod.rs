//! The runtime's own tables: collections, sparks, and the states of threads, processes and machines.
//!
//! They need records that loading steps over, so the log is read again when the first of them is asked for.

mod collections;
mod history;
mod sparks;
mod states;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{LaneId, Progress, Report, Sheet, TimeRange};

use self::history::History;
use crate::facts::Statistics;
use crate::ids;
use crate::load::Open;

#[derive(Clone, Copy, Debug)]
enum Subject {
    Collections,
    Sparks,
    States(states::Level),
}

/// What the tables of one run share.
struct Log {
    path: PathBuf,
    open: Open,
    history: OnceLock<Result<History, String>>,
}

struct Table {
    subject: Subject,
    log: Arc<Log>,
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.subject.fmt(formatter)
    }
}

/// Those for which the run has records.
pub fn offered(statistics: &Statistics, path: &Path, open: Open) -> Vec<Box<dyn Report>> {
    let (has_threads, log) =
        (statistics.has(ids::RUN_THREAD), Arc::new(Log { path: path.into(), open, history: OnceLock::new() }));
    let subjects = [
        (Subject::Collections, statistics.has(ids::GC_END)),
        (Subject::Sparks, statistics.sparks.values().flatten().any(|&count| count > 0)),
        (Subject::States(states::Level::Threads), has_threads),
        (Subject::States(states::Level::Processes), has_threads && statistics.has(ids::ASSIGN_THREAD)),
        (Subject::States(states::Level::Machines), has_threads && statistics.has(ids::CREATE_MACHINE)),
    ];
    let offered = subjects.into_iter().filter(|&(_, has_records)| has_records);
    offered.map(|(subject, _)| Box::new(Table { subject, log: log.clone() }) as _).collect()
}

impl Table {
    fn history(&self) -> Result<&History, String> {
        let Log { path, open, history } = &*self.log;
        // Reading is parallel, and a thread of the pool that waits inside `get_or_init` could be asked to come here.
        if history.get().is_none() {
            let sources = open(path, &mut RunBuilder::new("", "", path.clone()), &Progress::default());
            _ = history.set(sources.and_then(|sources| History::read(&sources)).map_err(|error| error.to_string()));
        }
        history.wait().as_ref().map_err(String::clone)
    }
}

impl Report for Table {
    fn name(&self) -> &'static str {
        match self.subject {
            Subject::Collections => "GC",
            Subject::Sparks => "Sparks",
            Subject::States(level) => level.title(),
        }
    }

    fn meaning(&self) -> &'static str {
        match self.subject {
            Subject::Collections => {
                "A pause counts once, however many capabilities it stops. Click a row to go to its longest."
            }
            Subject::Sparks => "By the runtime's counters, which it writes at each collection.",
            Subject::States(states::Level::Threads) => "Click a thread to follow it across the lanes.",
            Subject::States(_) => {
                "It runs if any of its threads does, and is blocked if all are. Click a row to follow it."
            }
        }
    }

    fn sheet(&self, range: TimeRange, lanes: &LaneSet) -> Result<(Sheet, Vec<u64>), String> {
        let history = self.history()?;
        Ok(match self.subject {
            Subject::Collections => history.collections.sheet(range, lanes),
            Subject::Sparks => history.sparks.sheet(range, lanes),
            Subject::States(level) => history.states(level).sheet(level, range, lanes, |key| history.name(level, key)),
        })
    }

    fn places(&self, key: u64, range: TimeRange, lanes: &LaneSet) -> Vec<(LaneId, TimeRange)> {
        match (self.subject, self.history()) {
            (Subject::Collections, Ok(history)) => history.collections.places(key, range, lanes),
            (Subject::States(level), Ok(history)) => history.states(level).places(key, range, lanes),
            _ => Vec::new(),
        }
    }

    fn are_places_joined(&self) -> bool {
        matches!(self.subject, Subject::States(states::Level::Threads))
    }
}
