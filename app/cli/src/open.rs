use std::path::Path;

use anyhow::bail;
use raceway_core::{Nanos, Progress, Run};
use raceway_formats::FoundRun;

use crate::options::UsageError;

/// The one run at `path`.
pub fn find(path: &Path) -> anyhow::Result<FoundRun> {
    let found = raceway_formats::find_runs(path)?;
    let [only] = found.as_slice() else {
        let choices: Vec<_> = found.iter().map(|run| format!("{run:?}")).collect();
        bail!("{} holds {} runs. Name one of them:\n{}", path.display(), found.len(), choices.join("\n"));
    };
    Ok(only.clone())
}

/// Loads the one run at `path`, and reports its warnings.
pub fn open(path: &Path, time_unit: Option<Nanos>) -> anyhow::Result<Run> {
    let run = FoundRun { time_unit, ..find(path)? }.load(&Progress::default())?;
    if time_unit.is_some() && run.assumed_time_unit.is_none() {
        bail!(UsageError(format!(
            "--time-unit does not apply: the times of this format ({}) have a unit",
            run.format_name
        )));
    }
    run.warnings.iter().for_each(|warning| crate::report("warning", warning));
    Ok(run)
}
