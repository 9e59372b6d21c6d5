use std::path::Path;

use anyhow::{anyhow, bail};
use raceway_core::build::Part;
use raceway_core::{LoadError, Nanos, Run};
use raceway_formats::FoundRun;

use crate::options::UsageError;
use crate::progress;

/// The one run at `path`.
pub fn find(path: &Path) -> anyhow::Result<FoundRun> {
    let found = raceway_formats::find_runs(path)?;
    let [only] = found.as_slice() else {
        let choices: Vec<_> = found.iter().map(|run| format!("{run:?}")).collect();
        bail!("{} holds {} runs. Name one of them:\n{}", path.display(), found.len(), choices.join("\n"));
    };
    Ok(only.clone())
}

pub fn load(found: &FoundRun) -> anyhow::Result<Run> {
    progress::shown("Reading", |progress| found.load(progress)).map_err(|error| match error {
        LoadError::TooLarge { .. } => anyhow!("{error}. Load a part of it with --lanes, --from and --to"),
        error => error.into(),
    })
}

/// Loads a part of the one run at `path`, and reports its warnings.
pub fn open(path: &Path, time_unit: Option<Nanos>, part: Part) -> anyhow::Result<Run> {
    Ok(open_all(&[path], time_unit, |_| Ok(part.clone()))?.remove(0))
}

/// Loads the one run at each path. `time_unit` goes to those whose times have none, and there must be such a run.
pub fn open_all(
    paths: &[impl AsRef<Path>],
    time_unit: Option<Nanos>,
    part_of: impl Fn(&FoundRun) -> anyhow::Result<Part>,
) -> anyhow::Result<Vec<Run>> {
    // A mistyped last path is reported before the first is loaded.
    let found: Vec<_> = paths.iter().map(|path| find(path.as_ref())).collect::<Result<_, _>>()?;
    let found = found.into_iter().map(|found| FoundRun { time_unit, ..found });
    let runs: Vec<_> =
        found.map(|found| load(&FoundRun { part: part_of(&found)?, ..found })).collect::<Result<_, _>>()?;
    if time_unit.is_some() && runs.iter().all(|run| run.assumed_time_unit.is_none()) {
        let format = runs[0].format_name;
        bail!(UsageError(format!("--time-unit does not apply: the times of this format ({format}) have a unit")));
    }
    for (run, path) in runs.iter().zip(paths) {
        let about = if paths.len() > 1 { format!("{}: ", path.as_ref().display()) } else { String::new() };
        run.warnings.iter().for_each(|warning| crate::report("warning", &format!("{about}{warning}")));
    }
    Ok(runs)
}
