//! GHC eventlogs, from 6.12 to 9.x, and those of Mercury and Eden.
//!
//! A header declares the size of each kind of record. The records follow in blocks, each from one capability (a
//! virtual CPU of the runtime) or from none, and blocks of different capabilities are in no time order. All numbers
//! are big-endian.
//!
//! Blocks are decoded in parallel (`decode`), in about the order of their times (`sweep`), and joined into a schedule
//! per capability (`capability`). Haskell threads move between capabilities, so `pairing` walks all of those together,
//! in time order. It writes the `script` from which the `layers` are built.

mod archive;
mod blocks;
mod brackets;
mod capability;
mod census;
mod decode;
mod eden;
mod facts;
mod frames;
mod gauges;
mod header;
mod ids;
mod interleave;
mod layers;
mod load;
mod log;
mod machines;
mod merge;
mod messages;
mod pairing;
mod payload;
mod records;
mod reports;
mod schedule;
mod script;
mod source;
mod sweep;
mod texts;
mod thread_names;
mod thread_table;
mod words;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Merger, Progress, Records};

pub use crate::eden::Eden;

pub struct Eventlog;

impl Format for Eventlog {
    fn id(&self) -> &'static str {
        "ghc-eventlog"
    }

    fn name(&self) -> &'static str {
        "GHC eventlog"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        head.starts_with(header::MAGIC).then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(
            path,
            |path, _, progress| Ok(vec![source::Source::of_file(path.into())?.surveyed(progress)?]),
            run,
            progress,
        )
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(self)
    }

    fn merger(&self) -> Option<&dyn Merger> {
        Some(self)
    }
}
