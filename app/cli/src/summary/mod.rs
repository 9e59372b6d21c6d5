//! The `summary` command.

mod json;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::query::{Profile, Scope, profile};
use raceway_core::{Nanos, Run};
use raceway_view::table::{Table, write_delimited};

use crate::options::{self, Part};

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,
    /// Print the routine table as CSV, with times in nanoseconds
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// What a time of 1 means in a format that does not say (Paje): s, ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = options::time_unit)]
    time_unit: Option<Nanos>,
    #[command(flatten)]
    part: Part,
}

struct Summary {
    run: Run,
    /// By layer.
    profiles: Vec<Profile>,
}

impl Summary {
    fn primary(&self) -> &Profile {
        &self.profiles[0]
    }

    fn tables(&self) -> impl Iterator<Item = Table<'_>> {
        self.run.layers.iter().zip(&self.profiles).map(|(layer, profile)| Table { layer, profile })
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let run = crate::open::open(&arguments.path, arguments.time_unit)?;
    let (period, lanes) = (arguments.part.period(&run)?, arguments.part.lanes(&run)?);
    let profiles = run.layer_ids().map(|layer| profile(&run, &Scope { layer, period, lanes: lanes.clone() })).collect();
    let summary = Summary { run, profiles };
    if arguments.json {
        writeln!(out, "{:#}", json::document(&summary))?;
    } else if arguments.csv {
        // The CSV writer wraps errors, which would hide a closed pipe.
        let mut csv = Vec::new();
        let rows = summary.tables().flat_map(|table| table.profile.rows.iter().map(move |row| (table, row)));
        write_delimited(&mut csv, b',', rows)?;
        out.write_all(&csv)?;
    } else {
        text::write(&summary, out)?;
    }
    Ok(ExitCode::SUCCESS)
}
