//! Trace summaries, as `-tracemode summary` writes them.
//!
//! `NAME.sum.sts` has the names. For each processing element (PE), `NAME.<pe>.sum` has the busy and idle percent of
//! each time bin and totals per entry method, and with `+sumDetail`, `NAME.<pe>.sumd` has time and calls per entry
//! method and bin. With `+sumonly` there is one `NAME.sum` instead, with the mean busy percent of all PEs.

mod detail;
mod files;
mod header;
mod layers;
mod load;
mod pe;
mod run_length;
mod states;
mod sum;
mod totals;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress};

pub struct Summary;

impl Format for Summary {
    fn id(&self) -> &'static str {
        "charm-summary"
    }

    fn name(&self) -> &'static str {
        "Charm++ summary"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        files::sts_of(file, head)
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }
}
