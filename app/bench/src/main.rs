//! The benchmark: `cargo run --release -p raceway-bench`. It prints Markdown, and its progress to standard error.

mod bench;
mod generate;
mod groups;
mod inputs;
mod measure;
mod peers;
mod programs;
mod report;
mod screen;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum, value_parser};

use bench::Bench;

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    /// Opening each format, against its peers
    Open,
    /// Unusual shapes at two sizes, and loading a part of a run
    Shapes,
    /// Each command of the terminal tool
    Commands,
    /// Launch to picture against ViTE and ThreadScope, and frames while navigating
    Window,
    /// Parquet shards under mpirun, read by DuckDB and Spark
    Shards,
    /// 10⁹ OTF2 events in 12 GB, which are deleted afterwards
    Billion,
}

/// Makes large traces, and times Raceway against its peers on them. Needs Linux.
///
/// The exit status is 1 if a command failed or totals differed. A missed target or missing peer only shows in its row.
#[derive(Parser)]
struct Options {
    #[arg(default_values = ["open", "shapes", "commands", "window", "shards"])]
    groups: Vec<Group>,
    /// Use these inputs in place of each group's own
    #[arg(long, value_delimiter = ',', value_name = "INPUT,...")]
    #[arg(value_parser = PossibleValuesParser::new(inputs::all().map(|input| input.name)))]
    only: Vec<String>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Multiply the size of each input by this
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    scale: f64,
    /// Lanes, for each input whose name or size does not fix them, as far as its format allows
    #[arg(long, value_parser = value_parser!(u64).range(1..))]
    lanes: Option<u64>,
    /// Times to run each command. A slow one is run less often
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Threads for Raceway and for libotf2
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u32).range(1..))]
    threads: u32,
    /// Where inputs are made, and kept for next time [default: target/bench]
    #[arg(long, value_name = "FOLDER")]
    inputs: Option<PathBuf>,
    /// Time this `raceway-cli` instead of building it
    #[arg(long, value_name = "FILE")]
    cli: Option<PathBuf>,
    /// Time this `raceway` instead of building it
    #[arg(long, value_name = "FILE")]
    window: Option<PathBuf>,
    /// Run this build of the window's `navigate` benchmark instead of building it
    #[arg(long, value_name = "FILE")]
    navigate: Option<PathBuf>,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0).ok_or("it must be a number above 0")
}

fn main() -> Result<ExitCode> {
    let bench = Bench::new(Options::parse())?;
    for group in &bench.options.groups {
        match group {
            Group::Open => groups::open::run(&bench),
            Group::Shapes => groups::shapes::run(&bench),
            Group::Commands => groups::commands::run(&bench),
            Group::Window => groups::window::run(&bench),
            Group::Shards => groups::shards::run(&bench),
            Group::Billion => groups::billion::run(&bench),
        }?;
    }
    Ok(bench.report.finish())
}
