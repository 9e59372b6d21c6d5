//! The `dump` command.

mod totals;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use raceway_core::build;
use raceway_core::query::{LaneSet, Period};
use raceway_core::{Nanos, Notation, Record, RecordCursor, Records, Run, Unloaded};
use raceway_view::names::printable;

use crate::options::{Clock, Part, UsageError};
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
    part: Option<Part>,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(Arguments { path, part, clock }: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let found = open::find(path)?;
    let records = found.format.records();
    if let (Some(records), None, None) = (records, part, clock.time_unit)
        && let Some(Unloaded { cursor, warning }) =
            progress::shown("Indexing", |progress| records.open_unloaded(&found.path, progress))?
    {
        warning.iter().for_each(|warning| crate::report("warning", warning));
        return list(cursor, Nanos::MAX, Lines::new(records, 0), out);
    }

    // Records are read from the files, and need only the run's lanes and clock.
    let to_load = records.map_or(part.as_ref().map(Part::to_load).unwrap_or_default(), |_| build::Part::OUTLINE);
    let run = open::open(path, clock.time_unit, to_load)?;
    let (period, lanes) = match part {
        Some(part) => (part.period(&run)?, part.lanes(&run)?),
        None => (Period::Whole, LaneSet::all(&run)),
    };
    let Some(records) = records else { return list_totals(&run, period, &lanes, out) };
    let mut cursor = progress::shown("Indexing", |progress| records.open(&run, &lanes, progress))?;
    let range = period.range(&run);
    if period != Period::Whole {
        cursor.seek(range.start)?;
    }
    // Some records lie at the run's very end, or after it.
    let end = if range.end < run.extent.end { range.end } else { Nanos::MAX };
    list(cursor, end, Lines::new(records, run.origin()), out)
}

fn list(
    mut cursor: Box<dyn RecordCursor>,
    end: Nanos,
    mut lines: Lines,
    out: &mut impl Write,
) -> anyhow::Result<ExitCode> {
    // As large as a pipe, to save system calls.
    let (mut record, mut out) = (Record::default(), BufWriter::with_capacity(64 << 10, out));
    while cursor.next_into(&mut record)? && record.time < end {
        lines.write(&record, &mut out)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn list_totals(run: &Run, period: Period, lanes: &LaneSet, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    match period {
        Period::Whole => totals::write_totals(run, lanes, out)?,
        _ if run.has_timeline() => {}
        _ => anyhow::bail!(UsageError("--main-phase needs a trace, and this run has only totals".into())),
    }
    totals::write_bins(run, period.range(run), lanes, out)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes records as lines.
pub struct Lines {
    notation: Notation,
    /// By lane: what stands between the time and the text.
    labels: Vec<String>,
    pub origin: Nanos,
}

impl Lines {
    pub fn new(records: &dyn Records, origin: Nanos) -> Self {
        let notation = records.notation();
        Self { notation, labels: Vec::new(), origin: if notation.is_verbatim { 0 } else { origin } }
    }

    pub fn write(&mut self, record: &Record, out: &mut impl Write) -> std::io::Result<()> {
        while record.lane.is_some_and(|lane| lane.index() >= self.labels.len()) {
            self.labels.push(format!(": {} {}: ", self.notation.lane_word, self.labels.len()));
        }
        write!(out, "{}", record.time - self.origin)?;
        out.write_all(record.lane.map_or(b": ", |lane| self.labels[lane.index()].as_bytes()))?;
        // Nearly every text is plain ASCII, which a loop with no early exit finds many bytes at a time.
        if record.text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
            out.write_all(record.text.as_bytes())?;
        } else {
            for piece in record.text.split_inclusive(['\n', '\t']) {
                let text = piece.strip_suffix(['\n', '\t']).filter(|_| self.notation.is_verbatim).unwrap_or(piece);
                write!(out, "{}{}", printable(text), &piece[text.len()..])?;
            }
        }
        out.write_all(b"\n")
    }
}
