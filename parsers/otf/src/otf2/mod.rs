//! OTF2 archives, as libotf2 1.1 to 3.2 writes them for Score-P, EZTrace, APEX and others.
//!
//! An archive called `N` is an anchor `N.otf2`, global definitions `N.def`, optional markers `N.marker`, and for each
//! location (a thread, a GPU stream or a source of metrics) events `N/<id>.evt` and local definitions `N/<id>.def`.
//! Once the global definitions are read, every location decodes on its own.

mod anchor;
mod chunks;
mod classes;
mod communicators;
mod counters;
mod cursor;
mod definitions;
mod events;
mod frame;
mod lanes;
mod load;
mod local;
mod location;
mod markers;
mod records;
mod regions;
mod samples;
mod templates;
mod traffic;
mod words;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;

pub struct Otf2;

impl Format for Otf2 {
    fn id(&self) -> &'static str {
        "otf2"
    }

    fn name(&self) -> &'static str {
        "OTF2 trace"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        chunks::byte_order(head)?;
        if anchor::is_anchor(head) {
            return Some(file.into());
        }
        let beside = file.with_extension("otf2");
        let is_of_location = || file.file_stem()?.to_str()?.parse::<u64>().ok();
        match file.extension()?.to_str()? {
            "def" | "marker" if beside.exists() || is_of_location().is_none() => Some(beside),
            "def" | "evt" | "snap" => Some(file.parent()?.with_added_extension("otf2")),
            _ => None,
        }
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(records::streams))
    }
}
