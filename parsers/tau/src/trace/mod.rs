//! Traces: fixed-size records in `.trc` files, and the meaning of their ids in `.edf` files.
//!
//! As written, each thread has a `tautrace.N.C.T.trc` and each node an `events.N.edf`, with ids of its own. Merged,
//! all threads are in one `X.trc` with one `X.edf`.

mod definitions;
mod listing;
mod load;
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

impl Format for Trace {
    fn id(&self) -> &'static str {
        "tau-trace"
    }

    fn name(&self) -> &'static str {
        "TAU trace"
    }

    /// The records have no magic, so a name must agree with them.
    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        let name = file.file_name()?.to_str()?;
        match name.rsplit_once('.')? {
            (_, "trc") if unmerged_thread(name).is_some() => {
                Layout::of(head).map(|_| file.with_file_name(FIRST_THREAD))
            }
            (_, "trc") => Layout::of(head).map(|_| file.into()),
            (stem, "edf") if definitions::is_start(head) && stem.starts_with("events.") => {
                Some(file.with_file_name(FIRST_THREAD))
            }
            (_, "edf") if definitions::is_start(head) => {
                Some(file.with_extension("trc")).filter(|records| records.exists())
            }
            _ => None,
        }
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(listing::streams))
    }
}
