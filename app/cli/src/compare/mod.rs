//! The `compare` command.

mod exact;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::anyhow;
use raceway_view::breakdown::Measure;
use raceway_view::compare::{self, Comparison, Matching, NothingShared, Options, SharedLayer, shared_layers};
use raceway_view::{names, units};

use crate::options::{Clock, Part, UsageError};

const TRIPPED: u8 = 3;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli compare before after --main-phase
  raceway-cli compare ranks-4 ranks-16 ranks-64 --across sum
  raceway-cli compare main.eventlog branch.eventlog --fail-over 10%")]
pub struct Arguments {
    /// The run to compare with: a trace, any one of its files, or its folder
    base: PathBuf,
    /// The runs to compare with it
    #[arg(required = true)]
    other: Vec<PathBuf>,
    /// Print JSON, with times in nanoseconds
    #[arg(long, conflicts_with_all = ["csv", "measure", "across", "all"])]
    json: bool,
    /// Print a line for each routine and run as CSV, with times in nanoseconds
    #[arg(long, conflicts_with_all = ["measure", "across", "all"])]
    csv: bool,
    /// Exit with status 3 if a run's elapsed time grew by more than this, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_over: Option<f64>,
    /// What the table compares
    #[arg(long, value_enum, default_value_t = MeasureName::Exclusive)]
    measure: MeasureName,
    /// How the lanes' values become one
    #[arg(long, value_enum, default_value_t = Across::PerWorker)]
    across: Across,
    /// Also list the smaller changes
    #[arg(long)]
    all: bool,
    /// The layer or metric to compare, by name [default: the first that all runs have]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    part: Part,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MeasureName {
    Exclusive,
    Inclusive,
    Calls,
    PerCall,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Across {
    PerWorker,
    Sum,
    Max,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    percent.filter(|percent| (0.0..f64::INFINITY).contains(percent)).ok_or("expected a percentage, such as 10%")
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let comparison = compare(arguments)?;
    // A gate must trip even if nobody reads the output.
    let status = arguments.fail_over.map_or(Ok(ExitCode::SUCCESS), |percent| gate(&comparison, percent))?;
    let written = if arguments.json {
        writeln!(out, "{:#}", exact::json(&comparison))
    } else if arguments.csv {
        exact::csv(&comparison).and_then(|csv| out.write_all(&csv))
    } else {
        text::write(&comparison, arguments.all, out)
    };
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

fn compare(arguments: &Arguments) -> anyhow::Result<Comparison> {
    let paths: Vec<_> = [&arguments.base].into_iter().chain(&arguments.other).collect();
    let runs = crate::open::open_all(&paths, arguments.clock.time_unit, |_| Ok(arguments.part.to_load()))?;
    let runs: Vec<_> = runs.into_iter().map(Arc::new).collect();
    let names = names::runs(&runs.iter().map(|run| &*run.path).collect::<Vec<_>>());
    let parts = runs.iter().map(|run| Ok((arguments.part.period(run)?, arguments.part.lanes(run)?)));
    let parts = parts.collect::<Result<_, UsageError>>()?;

    let (shared, left_out) = shared_layers(&runs, &names).map_err(|NothingShared(message)| anyhow!(message))?;
    left_out.into_iter().for_each(|message| crate::report("warning", &message));
    let is_wanted =
        |layer: &&SharedLayer| arguments.layer.as_ref().is_none_or(|name| layer.name.eq_ignore_ascii_case(name));
    let layer = shared.iter().find(is_wanted).ok_or_else(|| {
        let choices: Vec<_> = shared.iter().map(|layer| &*layer.name).collect();
        UsageError(format!("--layer must be one that all runs have: {}", choices.join(", ")))
    })?;
    let measure: Measure = Options::MEASURES[arguments.measure as usize];
    let options = Options { measure, across: compare::Across::ALL[arguments.across as usize] };
    Ok(Comparison::new(Arc::new(Matching::new(runs, layer.layers.clone())), names, parts, options))
}

fn gate(comparison: &Comparison, percent: f64) -> anyhow::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for (run, name) in comparison.names.iter().enumerate().skip(1) {
        let no_time = || anyhow!("--fail-over needs elapsed times, and {name} or the baseline has none");
        let slowdown = comparison.slowdown(run).ok_or_else(no_time)?;
        if slowdown > percent / 100.0 {
            crate::report(
                "failed",
                &format!("{name} took {} longer, which is over {percent}%", units::percent(slowdown)),
            );
            status = ExitCode::from(TRIPPED);
        }
    }
    Ok(status)
}
