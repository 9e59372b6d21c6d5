//! Takes paths through finding their runs and loading them, off the UI thread.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use raceway_core::{LoadError, Progress};
use raceway_formats::{FoundRun, find_runs};
use raceway_view::names;

use super::Tab;
use crate::action::RunId;
use crate::jobs::{Crashed, Job, Jobs, Same};
use crate::run::{Focus, Loaded, RunView, SharedPalette};

const CRASH: &str = "Raceway failed while reading this. That is a bug in Raceway, not in the trace";

pub type Search = Job<Vec<(PathBuf, Result<Vec<FoundRun>, LoadError>)>>;

/// A load in progress. Dropping it cancels the load.
pub struct Loading {
    pub path: PathBuf,
    pub progress: Arc<Progress>,
    job: Job<Result<Loaded, LoadError>>,
}

impl Loading {
    fn outcome(&self) -> Option<Result<Loaded, String>> {
        Some(self.job.outcome()?.map_or(Err(CRASH.into()), |loaded| loaded.map_err(|error| error.to_string())))
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

pub struct Loader {
    jobs: Jobs,
    palette: SharedPalette,
    runs_opened: usize,
}

impl Loader {
    pub fn new(jobs: Jobs) -> Self {
        Self { jobs, palette: SharedPalette::default(), runs_opened: 0 }
    }

    pub fn find(&self, paths: Vec<PathBuf>) -> Tab {
        Tab::Searching(self.jobs.start(|| paths.into_iter().map(|path| (path.clone(), find_runs(&path))).collect()))
    }

    /// The tabs that take the place of one whose job has ended. There is at least one.
    pub fn advance(&mut self, tab: &mut Tab) -> Option<Vec<Tab>> {
        match tab {
            Tab::Searching(search) => Some(match search.outcome()? {
                Ok(found) => self.tabs_for(found),
                Err(Crashed) => vec![Tab::failed("Search", CRASH)],
            }),
            Tab::Loading(loading) => Some(vec![match loading.outcome()? {
                Ok(loaded) => {
                    self.runs_opened += 1;
                    Tab::Open(Box::new(RunView::new(RunId(self.runs_opened), Focus::new(loaded), self.jobs.clone())))
                }
                Err(message) => Tab::failed(names::run(&loading.path), message),
            }]),
            Tab::Open(view) => {
                match view.reloading.as_ref()?.outcome()? {
                    Ok(loaded) => view.replace(loaded),
                    Err(message) => (view.reloading, view.reload_failure) = (None, Some(message)),
                }
                None
            }
            _ => None,
        }
    }

    /// Several files of one run open it once.
    fn tabs_for(&self, found: Vec<(PathBuf, Result<Vec<FoundRun>, LoadError>)>) -> Vec<Tab> {
        let mut seen = HashSet::new();
        let tabs = found.into_iter().filter_map(|(path, runs)| match runs {
            Ok(mut runs) if runs.len() == 1 => runs
                .pop()
                .filter(|run| seen.insert((run.format.id(), run.path.clone())))
                .map(|run| Tab::Loading(self.load(run, None))),
            Ok(runs) => Some(Tab::Choice { folder: path, runs }),
            Err(error) => Some(Tab::failed(names::run(&path), error.to_string())),
        });
        let mut tabs: Vec<_> = tabs.collect();
        tabs.sort_by_key(|tab| matches!(tab, Tab::Failed { .. }));
        tabs
    }

    /// The user's changes to an `earlier` load of the run are kept.
    pub fn load(&self, run: FoundRun, earlier: Option<Same<Loaded>>) -> Loading {
        let (path, progress, palette) = (run.path.clone(), Arc::<Progress>::default(), self.palette.clone());
        let reported = progress.clone();
        let job = self.jobs.start(move || {
            let start = Instant::now();
            // Threads of its own, so that queries on the runs that are open do not queue behind the load.
            let pool = rayon::ThreadPoolBuilder::new().build();
            let pool = pool.map_err(|error| LoadError::unsupported(&run.path, error.to_string()))?;
            pool.install(|| Ok(Loaded::new(run.load(&reported)?, palette, earlier.as_deref(), start)))
        });
        Loading { path, progress, job }
    }
}
