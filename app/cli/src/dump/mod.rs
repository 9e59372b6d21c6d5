//! The `dump` command.

mod totals;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::query::Period;
use raceway_core::{Nanos, Notation, Record, Records, Run};
use raceway_view::names::printable;

use crate::options::{self, Part, UsageError};
use crate::{open, progress};

const EXAMPLES: &str = "Examples:
  raceway-cli dump program.eventlog | grep GC
  raceway-cli dump scorep-run --from 1.5s --to 1.6s --lanes 0-3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    #[command(flatten)]
    part: Part,
    /// What a time of 1 means in a trace whose times have no unit: s, ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = options::time_unit)]
    time_unit: Option<Nanos>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let format = open::find(&arguments.path)?.format;
    let run = open::open(&arguments.path, arguments.time_unit)?;
    match format.records() {
        Some(records) => list(records, &run, &arguments.part, out)?,
        None => list_totals(&run, &arguments.part, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list(records: &dyn Records, run: &Run, part: &Part, out: &mut impl Write) -> anyhow::Result<()> {
    let (period, lanes, lines) = (part.period(run)?, part.lanes(run)?, Lines::of(run, records));
    let mut cursor = progress::shown("Indexing", |progress| records.open(run, &lanes, progress))?;
    let range = period.range(run);
    if period != Period::Whole {
        cursor.seek(range.start)?;
    }
    // Some records lie at the run's very end, or after it.
    let end = if range.end < run.extent.end { range.end } else { Nanos::MAX };
    // As large as a pipe, to save system calls.
    let (mut record, mut out) = (Record::default(), BufWriter::with_capacity(64 << 10, out));
    while cursor.next_into(&mut record)? && record.time < end {
        lines.write(&record, &mut out)?;
    }
    Ok(out.flush()?)
}

fn list_totals(run: &Run, part: &Part, out: &mut impl Write) -> anyhow::Result<()> {
    let (period, lanes) = (part.period(run)?, part.lanes(run)?);
    match period {
        Period::Whole => totals::write_totals(run, &lanes, out)?,
        _ if run.has_timeline() => {}
        _ => anyhow::bail!(UsageError("--main-phase needs a trace, and this run has only totals".into())),
    }
    Ok(totals::write_bins(run, period.range(run), &lanes, out)?)
}

/// Writes records as lines.
pub struct Lines {
    is_verbatim: bool,
    /// By lane: what stands between the time and the text.
    labels: Vec<String>,
    pub origin: Nanos,
}

impl Lines {
    pub fn of(run: &Run, records: &dyn Records) -> Self {
        let Notation { lane_word, is_verbatim } = records.notation();
        let labels = run.lane_ids().map(|lane| format!(": {lane_word} {}: ", lane.0)).collect();
        Self { is_verbatim, labels, origin: if is_verbatim { 0 } else { run.origin() } }
    }

    pub fn write(&self, record: &Record, out: &mut impl Write) -> std::io::Result<()> {
        write!(out, "{}", record.time - self.origin)?;
        out.write_all(record.lane.and_then(|lane| self.labels.get(lane.index())).map_or(b": ", String::as_bytes))?;
        // Nearly every text is plain ASCII, which a loop with no early exit finds many bytes at a time.
        if record.text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
            out.write_all(record.text.as_bytes())?;
        } else {
            for piece in record.text.split_inclusive(['\n', '\t']) {
                let text = piece.strip_suffix(['\n', '\t']).filter(|_| self.is_verbatim).unwrap_or(piece);
                write!(out, "{}{}", printable(text), &piece[text.len()..])?;
            }
        }
        out.write_all(b"\n")
    }
}
