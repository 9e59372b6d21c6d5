//! The list of formats, and the one way from a path to a loaded run that the window and the terminal tool share.

pub mod export;
mod find;
mod memory;
pub mod output;
mod packed;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use raceway_core::build::{Part, RunBuilder};
use raceway_core::{Format, LoadError, Nanos, Progress, Run};

pub use crate::find::{Finder, Found, find_runs};
pub use crate::packed::Unpacked;

/// The first to claim a file gets it.
pub const FORMATS: &[&dyn Format] = &[
    &raceway_ghc::Eden,
    &raceway_ghc::Eventlog,
    &raceway_otf::Otf2,
    &raceway_otf::Otf1,
    &raceway_charm::Summary,
    &raceway_charm::Logs,
    &raceway_tau::TextProfile,
    &raceway_tau::XmlProfile,
    &raceway_tau::PackedProfile,
    &raceway_tau::Trace,
    &raceway_qrm::TracePicture,
    &raceway_paje::Paje,
];

/// A run that is yet to be loaded.
#[derive(Clone)]
pub struct FoundRun {
    pub format: &'static dyn Format,
    /// For a run in an archive, it leads through the archive as through a folder.
    pub path: PathBuf,
    pub unpacked: Option<Arc<Unpacked>>,
    /// The user's say on what a time of 1 means, for a format whose times have no unit.
    pub time_unit: Option<Nanos>,
    pub part: Part,
}

impl std::fmt::Debug for FoundRun {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} ({})", self.path.display(), self.format.name())
    }
}

impl FoundRun {
    pub fn new(format: &'static dyn Format, path: PathBuf) -> Self {
        Self { format, path, unpacked: None, time_unit: None, part: Part::default() }
    }

    /// What a run was loaded from.
    pub fn of(run: &Run) -> Option<Self> {
        let format = *FORMATS.iter().find(|format| format.id() == run.format_id)?;
        let found = Self::new(packed::packed(format), run.path.clone());
        Some(Self { unpacked: Unpacked::of(run), time_unit: run.assumed_time_unit, part: run.part.clone(), ..found })
    }

    /// A parser that panics fails this load and no more, since it shares nothing with other runs.
    pub fn load(&self, progress: &Progress) -> Result<Run, LoadError> {
        let unpacked = self.unpacked.as_ref().map(|unpacked| unpacked.renewed(progress)).transpose()?;
        let mut run = catch_unwind(AssertUnwindSafe(|| self.load_part(progress))).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(LoadError::Crashed { path: self.path.clone(), cause: cause.unwrap_or("no message").into() })
        })?;
        if let Some(unpacked) = unpacked {
            unpacked.adopt(&mut run);
        }
        Ok(run)
    }

    fn load_part(&self, progress: &Progress) -> Result<Run, LoadError> {
        // A part's times count from the run's origin, which is nearly always zero.
        let run = self.load_from(0, progress)?;
        let origin = run.origin();
        if origin == 0 || !self.part.has_times() || self.part == Part::OUTLINE {
            return Ok(run);
        }
        drop(run);
        self.load_from(origin, progress)
    }

    fn load_from(&self, origin: Nanos, progress: &Progress) -> Result<Run, LoadError> {
        let mut run = RunBuilder::new(self.format.id(), self.format.name(), self.path.clone());
        run.chosen_time_unit = self.time_unit;
        run.choose(self.part.clone(), origin);
        let loaded = memory::guarded(progress, || self.format.load(&self.path, &mut run, progress));
        loaded.map_err(|memory::Shortage { needed, free }| LoadError::TooLarge {
            path: self.path.clone(),
            needed,
            free,
            lanes: run.lane_count(),
        })??;
        progress.advance(0)?;
        run.check_limits()?;
        Ok(run.finish())
    }
}
