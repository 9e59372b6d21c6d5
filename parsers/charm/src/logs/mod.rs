//! Full logs, as `-tracemode projections` writes them: `NAME.sts` with the names, and for each processing element (PE)
//! a text log `NAME.<pe>.log`, usually gzipped. Every line is a type and decimal fields, with times in microseconds.

mod annotations;
mod brackets;
mod decode;
mod fields;
mod files;
mod layers;
mod load;
mod pe;
mod records;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;

pub struct Logs;

impl Format for Logs {
    fn id(&self) -> &'static str {
        "charm-projections"
    }

    fn name(&self) -> &'static str {
        "Charm++ Projections logs"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        files::sts_of(file, head)
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(records::streams))
    }
}
