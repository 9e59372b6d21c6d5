//! `raceway-cli`: Raceway for terminals, scripts and machines with no display.

mod compare;
mod dump;
mod export;
mod findings;
mod help;
mod merge;
mod open;
mod options;
mod output;
mod progress;
mod render;
mod summary;
mod text;
mod validate;

use std::io::{BufWriter, ErrorKind, Write};
use std::num::NonZero;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use raceway_view::names::printable;

use crate::options::UsageError;

const EXAMPLES: &str = "Examples:
  raceway-cli summary program.eventlog --top 10
  raceway-cli findings scorep-run
  raceway-cli compare before after
  raceway-cli render before after -o both.png

Exit status:
  0  a result, which after a warning may be partial
  1  unreadable input, output that cannot be written, or a failed validation
  2  wrong usage
  3  --fail-over tripped";

/// Shows where the time of a parallel program went.
#[derive(Parser)]
#[command(name = "raceway-cli", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to load and query with [default: one per core]
    #[arg(long, global = true, display_order = 100, value_name = "N")]
    threads: Option<NonZero<u16>>,
}

#[derive(Subcommand)]
enum Command {
    /// Print a run's facts, utilization and routine table
    Summary(summary::Arguments),
    /// Print what changed between runs
    Compare(compare::Arguments),
    /// Print why a run is slow: efficiencies, ranked findings and the critical path
    Findings(findings::Arguments),
    /// Draw a run, or several, as PNG or SVG
    Render(render::Arguments),
    /// Print a trace's records in time order
    Dump(dump::Arguments),
    /// Check that a trace is consistent
    Validate(validate::Arguments),
    /// Merge eventlogs into one
    Merge(merge::Arguments),
    /// Write a run, or a cut of it, for other tools
    Export(export::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions(help::Completions),
    /// Print the manual page
    #[command(after_help = "Examples:\n  raceway-cli man | man -l -")]
    Man,
}

fn main() -> ExitCode {
    let error = match run(Arguments::parse()) {
        Ok(status) => return status,
        Err(error) => error,
    };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report("error", &format!("{error:#}"));
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    let status = match arguments.command {
        Command::Summary(arguments) => summary::run(&arguments, &mut out),
        Command::Compare(arguments) => compare::run(&arguments, &mut out),
        Command::Findings(arguments) => findings::run(&arguments, &mut out),
        Command::Render(arguments) => render::run(&arguments, &mut out),
        Command::Dump(arguments) => dump::run(&arguments, &mut out),
        Command::Validate(arguments) => validate::run(&arguments, &mut out),
        Command::Merge(arguments) => merge::run(&arguments, &mut out),
        Command::Export(arguments) => export::run(&arguments, &mut out),
        Command::Completions(arguments) => help::completions(&arguments, Arguments::command(), &mut out),
        Command::Man => help::man(Arguments::command(), &mut out),
    }?;
    // A verdict stands even if nobody reads the output.
    match out.flush() {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

/// Writes to standard error. If that is closed, there is nowhere left to complain.
fn report(level: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    _ = writeln!(std::io::stderr(), "{level}: {}", lines.join("\n  "));
}
