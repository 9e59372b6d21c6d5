//! The `validate` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::Check;
use raceway_view::names::printable;
use serde_json::json;

use crate::dump::Lines;
use crate::options::UsageError;
use crate::{open, progress};

const EXAMPLES: &str = "Examples:
  raceway-cli validate program.eventlog
  raceway-cli validate program.eventlog --only threads,sparks
  raceway-cli validate scorep-run --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    /// Only these checks, by the names that are printed
    #[arg(long, value_name = "CHECKS", value_delimiter = ',')]
    only: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let format = open::find(&arguments.path)?.format;
    let Some(records) = format.records() else {
        anyhow::bail!(UsageError(format!("this format ({}) has no records to check", format.name())));
    };
    let run = open::open(&arguments.path, None, Default::default())?;
    let mut checks = progress::shown("Checking", |progress| records.validate(&run, progress))?;
    let names: Vec<_> = checks.iter().map(|check| check.name).collect();
    if let Some(unknown) = arguments.only.iter().find(|name| !names.contains(&name.as_str())) {
        anyhow::bail!(UsageError(format!("there is no check {unknown}. This format has: {}", names.join(", "))));
    }
    checks.retain(|check| arguments.only.is_empty() || arguments.only.iter().any(|name| name == check.name));

    let (is_valid, mut lines) = (checks.iter().all(|check| check.fault.is_none()), Lines::new(records, run.origin()));
    if arguments.json { write_json(&checks, is_valid, &lines, out) } else { write_text(&checks, &mut lines, out) }?;
    Ok(if is_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write_text(checks: &[Check], lines: &mut Lines, out: &mut impl Write) -> anyhow::Result<()> {
    for Check { name, fault } in checks {
        writeln!(out, "{name} {}", if fault.is_none() { "valid" } else { "invalid" })?;
        let Some(fault) = fault else { continue };
        writeln!(out, "  {}", printable(&fault.why))?;
        for (record, label) in fault.records.iter().zip(["the record:  ", "clashes with:"]) {
            write!(out, "  {label} ")?;
            lines.write(record, out)?;
        }
    }
    Ok(())
}

fn write_json(checks: &[Check], is_valid: bool, lines: &Lines, out: &mut impl Write) -> anyhow::Result<()> {
    let check = |Check { name, fault }: &Check| {
        let records = fault.iter().flat_map(|fault| &fault.records).map(|record| {
            json!({"time_ns": record.time - lines.origin, "lane": record.lane.map(|lane| lane.0), "text": record.text})
        });
        let why = fault.as_ref().map(|fault| &fault.why);
        json!({"name": name, "valid": fault.is_none(), "why": why, "records": Vec::from_iter(records)})
    };
    Ok(writeln!(out, "{:#}", json!({"valid": is_valid, "checks": Vec::from_iter(checks.iter().map(check))}))?)
}
