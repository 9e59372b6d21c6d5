//! The `findings` command.

mod exact;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::analysis::diagnose;
use raceway_core::build::Part;
use raceway_view::findings::{FilterFormat, filter_file};

use crate::options::{Clock, MainPart};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli findings scorep-run
  raceway-cli findings Main.eventlog --from 1.5s --to 2s --json
  raceway-cli findings scorep-run --filter scorep > scorep.filter")]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    /// Print the efficiencies, findings and critical path as JSON, with times in nanoseconds
    #[arg(long, group = "output")]
    json: bool,
    /// Print the findings as CSV, with times in nanoseconds
    #[arg(long, group = "output")]
    csv: bool,
    /// Print a filter file that keeps this tool from measuring the tiny, frequent routines
    #[arg(long, group = "output", value_enum, value_name = "TOOL")]
    filter: Option<Tool>,
    #[command(flatten)]
    part: MainPart,
    #[command(flatten)]
    clock: Clock,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Scorep,
    Tau,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    // The cause of a wait can lie on any lane.
    let part = Part { lanes: None, ..arguments.part.to_load() };
    let run = crate::open::open(&arguments.path, arguments.clock.time_unit, part)?;
    let (period, lanes) = arguments.part.of(&run, run.origin())?;
    let diagnosis = diagnose(&run, period, &lanes);
    if let Some(tool) = arguments.filter {
        let format = FilterFormat::ALL[tool as usize];
        match diagnosis.findings.iter().find_map(|finding| filter_file(&run, finding, format)) {
            Some(file) => out.write_all(file.as_bytes())?,
            None => crate::report("warning", "No routines are tiny and frequent enough to filter out."),
        }
    } else if arguments.json {
        writeln!(out, "{:#}", exact::json(&run, &diagnosis))?;
    } else if arguments.csv {
        out.write_all(&exact::csv(&run, &diagnosis)?)?;
    } else {
        text::write(&run, &diagnosis, lanes.len(), out)?;
    }
    Ok(ExitCode::SUCCESS)
}
