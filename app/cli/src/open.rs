use std::path::Path;

use anyhow::bail;
use raceway_core::{Progress, Run};

/// Loads the one run at `path`, and reports its warnings.
pub fn open(path: &Path) -> anyhow::Result<Run> {
    let found = raceway_formats::find_runs(path)?;
    let [only] = found.as_slice() else {
        let choices: Vec<_> =
            found.iter().map(|run| format!("{} ({})", run.path.display(), run.format.name())).collect();
        bail!("{} holds {} runs. Name one of them:\n{}", path.display(), found.len(), choices.join("\n"));
    };
    let run = only.load(&Progress::default())?;
    run.warnings.iter().for_each(|warning| crate::report("warning", warning));
    Ok(run)
}
