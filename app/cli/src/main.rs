//! `raceway-cli`: Raceway for terminals, scripts and machines with no display.

mod open;
mod options;
mod summary;

use std::io::{BufWriter, ErrorKind, Write};
use std::num::NonZero;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use raceway_view::names::printable;

use crate::options::UsageError;

/// Shows where the time of a parallel program went.
#[derive(Parser)]
#[command(name = "raceway-cli", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to load and query with [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZero<u16>>,
}

#[derive(Subcommand)]
enum Command {
    /// Print a run's facts, utilization and routine table
    Summary(summary::Arguments),
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report("error", &format!("{error:#}"));
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    }
    let mut out = BufWriter::new(std::io::stdout().lock());
    match arguments.command {
        Command::Summary(arguments) => summary::run(&arguments, &mut out)?,
    }
    Ok(out.flush()?)
}

/// Writes to standard error. If that is closed, there is nowhere left to complain.
fn report(level: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    _ = writeln!(std::io::stderr(), "{level}: {}", lines.join("\n  "));
}
