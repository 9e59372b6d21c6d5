//! GHC eventlogs, from 6.12 to 9.x, and those of Mercury and Eden.
//!
//! A header declares the size of each kind of record. The records follow in blocks, each from one capability (a
//! virtual CPU of the runtime) or from none, and blocks of different capabilities are in no time order. All numbers
//! are big-endian.
//!
//! Blocks are decoded in parallel (`decode`), and joined in file order into a schedule per capability (`schedule`).
//! Haskell threads move between capabilities, so `layers` then walks all schedules together, in time order.

mod archive;
mod blocks;
mod counters;
mod decode;
mod eden;
mod facts;
mod frames;
mod header;
mod ids;
mod layers;
mod load;
mod log;
mod machines;
mod merge;
mod messages;
mod payload;
mod records;
mod reports;
mod schedule;
mod source;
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
        load::load(path, |path, _, _| Ok(vec![source::Source::new(path.into(), None)?]), run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(self)
    }

    fn merger(&self) -> Option<&dyn Merger> {
        Some(self)
    }
}
