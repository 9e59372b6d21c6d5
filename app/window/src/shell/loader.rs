//! Takes paths through finding their runs and loading them, off the UI thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use raceway_core::build::Part;
use raceway_core::{LoadError, Progress};
use raceway_formats::{Finder, Found, FoundRun};
use raceway_view::{names, part};

use super::Tab;
use super::part::PartForm;
use crate::action::RunId;
use crate::jobs::{Crashed, Job, Jobs, Same};
use crate::run::{Focus, Loaded, RunView, SharedPalette};

const CRASH: &str = "Raceway failed while reading this. That is a bug in Raceway, not in the trace";

type Finds = Vec<(PathBuf, Result<Found, LoadError>)>;

/// With the part to load of each run that is found.
pub type Search = Job<(Finds, Part)>;

/// A load in progress. Dropping it cancels the load.
pub struct Loading {
    pub path: PathBuf,
    /// `None` while an archive is unpacked.
    pub run: Option<FoundRun>,
    pub progress: Arc<Progress>,
    job: Job<Result<Outcome, LoadError>>,
}

enum Outcome {
    /// The runs in an archive, which are loaded next.
    Unpacked(Vec<FoundRun>),
    Loaded(Box<Loaded>),
    /// The part is not in the run, or is too large.
    NeedsOtherPart(Box<PartForm>),
}

impl Loading {
    fn outcome(&self) -> Option<Result<Outcome, String>> {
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

    pub fn find(&self, paths: Vec<PathBuf>, part: Part) -> Tab {
        Tab::Searching(self.jobs.start(|| (Finder::new(&Progress::default()).look_at_all(paths), part)))
    }

    /// The tabs that take the place of one whose job has ended. There is at least one.
    pub fn advance(&mut self, tab: &mut Tab) -> Option<Vec<Tab>> {
        match tab {
            Tab::Searching(search) => Some(match search.outcome()? {
                Ok((found, part)) => self.tabs_for(found, &part),
                Err(Crashed) => vec![Tab::failed("Search", CRASH)],
            }),
            Tab::Loading(loading) => Some(vec![match loading.outcome()? {
                Ok(Outcome::Unpacked(runs)) => self.tab_for(loading.path.clone(), runs),
                Ok(Outcome::Loaded(loaded)) => {
                    self.runs_opened += 1;
                    Tab::Open(Box::new(RunView::new(RunId(self.runs_opened), Focus::new(*loaded), self.jobs.clone())))
                }
                Ok(Outcome::NeedsOtherPart(form)) => Tab::Part(*form),
                Err(message) => Tab::failed(names::run(&loading.path), message),
            }]),
            Tab::Open(view) => {
                match view.reloading.as_ref()?.outcome()? {
                    Ok(Outcome::Loaded(loaded)) => view.replace(*loaded),
                    Ok(Outcome::NeedsOtherPart(form)) => (view.reloading, view.reload_failure) = (None, form.reason),
                    Ok(Outcome::Unpacked(_)) => unreachable!("a reload is of a run that was found"),
                    Err(message) => (view.reloading, view.reload_failure) = (None, Some(message)),
                }
                None
            }
            _ => None,
        }
    }

    fn tabs_for(&self, found: Finds, part: &Part) -> Vec<Tab> {
        let tabs = found.into_iter().map(|(path, found)| match found {
            Ok(Found::Runs(runs)) => self.tab_for(path, with_part(runs, part)),
            Ok(Found::Packed(path)) => {
                let part = part.clone();
                Tab::Loading(self.start(path.clone(), None, move |progress| {
                    Ok(Outcome::Unpacked(with_part(Finder::new(progress).runs(&path)?, &part)))
                }))
            }
            Err(error) => Tab::failed(names::run(&path), error.to_string()),
        });
        let mut tabs: Vec<_> = tabs.collect();
        tabs.sort_by_key(|tab| matches!(tab, Tab::Failed { .. }));
        tabs
    }

    fn tab_for(&self, path: PathBuf, mut runs: Vec<FoundRun>) -> Tab {
        if runs.len() == 1 { Tab::Loading(self.load(runs.remove(0), None)) } else { Tab::Choice { folder: path, runs } }
    }

    fn start(
        &self,
        path: PathBuf,
        run: Option<FoundRun>,
        work: impl FnOnce(&Progress) -> Result<Outcome, LoadError> + Send + 'static,
    ) -> Loading {
        let progress = Arc::<Progress>::default();
        let reported = progress.clone();
        Loading { path, run, progress, job: self.jobs.start(move || work(&reported)) }
    }

    /// The user's changes to an `earlier` load of the run are kept.
    pub fn load(&self, run: FoundRun, earlier: Option<Same<Loaded>>) -> Loading {
        let palette = self.palette.clone();
        self.start(run.path.clone(), Some(run.clone()), move |progress| {
            // Threads of its own, so that queries on the runs that are open do not queue behind the load.
            let pool = rayon::ThreadPoolBuilder::new().build();
            let pool = pool.map_err(|error| LoadError::unsupported(&run.path, error.to_string()))?;
            pool.install(|| load_part(run, palette, earlier.as_deref(), progress))
        })
    }
}

fn with_part(runs: Vec<FoundRun>, part: &Part) -> Vec<FoundRun> {
    runs.into_iter().map(|run| FoundRun { part: part.clone(), ..run }).collect()
}

fn load_part(
    found: FoundRun,
    palette: SharedPalette,
    earlier: Option<&Loaded>,
    progress: &Progress,
) -> Result<Outcome, LoadError> {
    let start = Instant::now();
    let form = match found.load(progress) {
        Ok(run) => match part::misfit(&run, &found.part, run.origin()) {
            None => return Ok(Outcome::Loaded(Loaded::new(run.narrowed(), palette, earlier, start).into())),
            Some(misfit) => {
                PartForm::new(found, Some(format!("Choose another part, since {misfit}.")), run.lanes.len())
            }
        },
        Err(LoadError::TooLarge { needed, free, lanes, .. }) => PartForm::for_too_large(found, needed, free, lanes),
        Err(error) => return Err(error),
    };
    Ok(Outcome::NeedsOtherPart(form.into()))
}
