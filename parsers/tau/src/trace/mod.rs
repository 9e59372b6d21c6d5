//! Traces: fixed-size records in `.trc` files, and the meaning of their ids in `.edf` files.
//!
//! As written, each thread has a `tautrace.N.C.T.trc` and each node an `events.N.edf`, with ids of its own. Merged,
//! all threads are in one `X.trc` with one `X.edf`.

mod definitions;
mod listing;
mod load;
mod outline;
mod records;
mod thread;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;

use self::records::Layout;
use crate::threads::{ThreadId, split_name};

const FIRST_THREAD: &str = "tautrace.0.0.0.trc";

pub struct Trace;

fn unmerged_thread(name: &str) -> Option<ThreadId> {
    split_name(name.strip_suffix(".trc")?).filter(|(prefix, _)| *prefix == "tautrace").map(|(_, id)| id)
}

fn defined_node(name: &str) -> Option<u32> {
    name.strip_prefix("events.")?.strip_suffix(".edf")?.parse().ok()
}

fn definitions_of_merged(records: &Path) -> PathBuf {
    let [own, usual] = [records.with_extension("edf"), records.with_file_name("tau.edf")];
    if own.exists() || !usual.exists() { own } else { usual }
}

impl Format for Trace {
    fn id(&self) -> &'static str {
        "tau-trace"
    }

    fn name(&self) -> &'static str {
        "TAU trace"
    }

    /// The records have no magic, so a name or a file of definitions must agree with them.
    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        let name = file.file_name()?.to_string_lossy();
        if definitions::is_start(head) {
            let merged = || Some(file.with_extension("trc")).filter(|records| records.exists());
            return defined_node(&name).map(|_| file.with_file_name(FIRST_THREAD)).or_else(merged);
        }
        Layout::of(head)?;
        if unmerged_thread(&name).is_some() {
            return Some(file.with_file_name(FIRST_THREAD));
        }
        let is_renamed = || !name.contains(".trc") && definitions_of_merged(file).exists();
        (name.ends_with(".trc") || is_renamed()).then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(listing::streams))
    }
}
