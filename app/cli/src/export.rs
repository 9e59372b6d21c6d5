//! The `export` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use raceway_core::build::{self, Share};
use raceway_formats::export::{self, Cut, Output, WRITERS, Writer};

use crate::options::{self, Clock, Part};
use crate::{open, output, progress};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli export program.eventlog --format chrome -o program.json
  raceway-cli export big-run --from 12s --to 12.5s --lanes 0-63 --format otf2 -o small-run
  raceway-cli export big-run --format parquet --shard 3/16 -o tables")]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    /// What to write
    #[arg(long, value_parser = writer())]
    format: &'static Writer,
    /// The file to write, or a new folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Only this layer or metric [default: the primary one for a trace, and all for tables]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Add one of N shares of the lanes, counted from 0, to a folder of tables
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Share>,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    clock: Clock,
}

fn writer() -> impl TypedValueParser<Value = &'static Writer> {
    let ids =
        PossibleValuesParser::new(WRITERS.iter().map(|writer| PossibleValue::new(writer.id).help(writer.meaning)));
    ids.try_map(|id| WRITERS.iter().find(|writer| writer.id == id).ok_or("no such format"))
}

fn shard(text: &str) -> Result<Share, &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let share = numbers.map(|(index, count)| Share { index, count });
    share.filter(|share| share.index < share.count).ok_or("expected I/N with I from 0 to N-1, such as 0/4")
}

pub fn run(arguments: &Arguments, _: &mut impl Write) -> anyhow::Result<ExitCode> {
    let part = build::Part { share: arguments.shard, ..arguments.part.to_load() };
    let run = open::open(&arguments.path, arguments.clock.time_unit, part)?;
    let (period, lanes) = (arguments.part.period(&run)?, arguments.part.lanes(&run)?);
    let mut layers = options::layers(&run, arguments.layer.as_deref())?;
    if !matches!(arguments.format.output, Output::Tables(_)) {
        layers.truncate(1);
    }
    let warnings = progress::shown("Writing", |progress| {
        let cut = Cut { run: &run, layers, period, lanes, progress };
        export::write(arguments.format, &cut, &arguments.output)
    });
    warnings.map_err(output::failure(&arguments.output))?.iter().for_each(|warning| crate::report("warning", warning));
    Ok(ExitCode::SUCCESS)
}
