//! The list of formats, and the one way from a path to a loaded run that the window and the terminal tool share.

pub mod export;
mod memory;
pub mod output;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use raceway_core::build::{Part, RunBuilder};
use raceway_core::{Format, LoadError, Nanos, Progress, Run};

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

/// How much of a file a format sees to recognise it.
const HEAD_LEN: u64 = 1024;

/// How far below a folder with no trace of its own to look: far enough for `experiment/run-1/scorep-…/`.
const DEEPEST_SEARCH: usize = 3;

/// A search of something like a home folder ends after this many files and folders below the first level.
const MOST_SEARCHED: usize = 20_000;

/// A run that is yet to be loaded.
#[derive(Clone)]
pub struct FoundRun {
    pub format: &'static dyn Format,
    pub path: PathBuf,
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
    /// What a run was loaded from.
    pub fn of(run: &Run) -> Option<Self> {
        let format = *FORMATS.iter().find(|format| format.id() == run.format_id)?;
        Some(Self { format, path: run.path.clone(), time_unit: run.assumed_time_unit, part: run.part.clone() })
    }

    pub fn load(&self, progress: &Progress) -> Result<Run, LoadError> {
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

/// The run that a file belongs to, or the runs in a folder. There is at least one.
pub fn find_runs(path: &Path) -> Result<Vec<FoundRun>, LoadError> {
    let metadata = path.metadata().map_err(LoadError::reading(path))?;
    // The rest of a run lies beside the file itself, not beside a link to it; and `0.evt` has a parent too.
    let real_path = if path.is_symlink() { path.canonicalize() } else { std::path::absolute(path) };
    let real_path = real_path.map_err(LoadError::reading(path))?;
    let runs = if metadata.is_dir() {
        search(&real_path).map_err(LoadError::reading(path))?
    } else if metadata.is_file() {
        Vec::from_iter(run_of(&real_path).map_err(LoadError::reading(path))?)
    } else {
        return Err(LoadError::unsupported(path, "it is a pipe or a device, and a trace must be a file"));
    };
    if runs.is_empty() {
        return Err(LoadError::NotATrace { path: path.into(), known_formats: known_formats() });
    }
    Ok(runs)
}

fn known_formats() -> String {
    let names: Vec<_> = FORMATS.iter().map(|format| format.name()).collect();
    format!("these formats: {}", names.join(", "))
}

fn run_of(file: &Path) -> std::io::Result<Option<FoundRun>> {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    File::open(file)?.take(HEAD_LEN).read_to_end(&mut head)?;
    Ok(FORMATS.iter().find_map(|&format| {
        Some(FoundRun { format, path: format.run_of(file, &head)?, time_unit: None, part: Part::default() })
    }))
}

/// The runs at the first level of a folder that has any. What cannot be read below the folder is no run.
fn search(folder: &Path) -> std::io::Result<Vec<FoundRun>> {
    let mut level: Vec<PathBuf> = folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    for _ in 0..DEEPEST_SEARCH {
        let runs = level.iter().filter(|path| path.is_file()).filter_map(|file| run_of(file).ok()?);
        let runs: BTreeMap<_, _> = runs.map(|run| ((run.path.clone(), run.format.id()), run)).collect();
        if !runs.is_empty() {
            return Ok(runs.into_values().collect());
        }
        let entries = level.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
        level = entries.map(|entry| entry.path()).take(MOST_SEARCHED).collect();
    }
    Ok(Vec::new())
}
