//! The `merge` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::{Alignment, MergeError};

use crate::options::UsageError;
use crate::{open, output, progress};

const EXAMPLES: &str = "Examples:
  raceway-cli merge before.eventlog after.eventlog -o both.eventlog
  raceway-cli merge server.eventlog client-*.eventlog --wall-clock -o all.eventlog";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The eventlogs, in the order that their capabilities will have
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Start each run as long after the first as it really did, rather than all together
    #[arg(long)]
    wall_clock: bool,
}

pub fn run(arguments: &Arguments, _: &mut impl Write) -> anyhow::Result<ExitCode> {
    let runs = arguments.paths.iter().map(|path| open::find(path)).collect::<Result<Vec<_>, _>>()?;
    let format = runs[0].format;
    let Some(merger) = format.merger() else {
        anyhow::bail!(UsageError(format!("cannot merge {:?}: only eventlogs can be merged", runs[0])));
    };
    if let Some(other) = runs.iter().find(|run| run.format.id() != format.id()) {
        anyhow::bail!(UsageError(format!("cannot merge {other:?} with a {}", format.name())));
    }
    let alignment = if arguments.wall_clock { Alignment::WallClock } else { Alignment::Start };
    let paths: Vec<_> = runs.iter().map(|run| run.path.as_path()).collect();
    let warnings = output::write(&arguments.output, paths.iter().copied(), |file| {
        progress::shown("Merging", |progress| merger.merge(&paths, alignment, file, progress)).map_err(|error| {
            match error {
                MergeError::Output(cause) => output::failure(&arguments.output)(cause),
                error => error.into(),
            }
        })
    })?;
    warnings.iter().for_each(|warning| crate::report("warning", warning));
    Ok(ExitCode::SUCCESS)
}
