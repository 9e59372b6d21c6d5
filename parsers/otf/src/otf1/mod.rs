//! OTF 1, as libotf writes it for VampirTrace.
//!
//! A trace called `N` is a master file `N.otf` that lists each stream's processes, definitions `N.0.def`, and for each
//! stream `N.<stream>.events`. All but the master may be zlib streams, with `.z` appended. Every record is a line, and
//! every number is hexadecimal.

mod decode;
mod definitions;
mod files;
mod load;
mod outline;
mod process;
mod records;
mod stream;
mod values;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;

pub struct Otf1;

impl Format for Otf1 {
    fn id(&self) -> &'static str {
        "otf"
    }

    fn name(&self) -> &'static str {
        "OTF 1 trace"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        files::master_of(file, head)
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(records::streams))
    }
}
