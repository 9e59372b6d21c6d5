//! Paje traces, as StarPU, SimGrid and the poti library write them.
//!
//! The text describes itself: `%EventDef` blocks bind a number to a kind of event and list its fields, and every other
//! line is such a number with values. `reader` decodes the lines in parallel, `gathered` sorts them by what they change,
//! and `builder` makes the run of that. `lanes` turns containers and state types into lanes and layers.

mod builder;
mod gathered;
mod lanes;
mod layouts;
mod lines;
mod links;
mod listing;
mod reader;
mod states;
mod things;
mod variables;

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;
use raceway_parsing::text;

use crate::builder::Builder;
use crate::gathered::Gathered;
use crate::reader::Reading;
use crate::things::Things;

/// How far to look for the first definition in a file that starts with comments.
const LONGEST_PREAMBLE: u64 = 64 << 10;

pub struct Paje;

impl Format for Paje {
    fn id(&self) -> &'static str {
        "paje"
    }

    fn name(&self) -> &'static str {
        "Paje trace"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        text::without_bom(head).trim_ascii_start().first().filter(|first| b"#%".contains(first))?;
        let lines =
            BufReader::new(std::fs::File::open(file).ok()?.take(LONGEST_PREAMBLE)).split(b'\n').map_while(Result::ok);
        let mut lines = lines.map(|line| text::without_bom(&line).trim_ascii().to_vec());
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"))?;
        first.strip_prefix(b"%")?.trim_ascii_start().starts_with(b"EventDef").then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        // Which lanes a part means shows only at the end, so a part takes a first reading that keeps no event.
        let is_whole = run.part().is_whole();
        let (mut things, mut gathered, mut reading) = read(path, is_whole, run, progress)?;
        if reading.definitions == 0 {
            return Err(LoadError::damaged(path, "it ends before its first container"));
        }
        let mut builder = Builder::new(&gathered, &things, run);
        if !is_whole {
            gathered = gathered.restarted();
            let relieve = |gathered: &mut Gathered, things: &Things| builder.relieve(gathered, things, run);
            reading = reader::read(path, &mut things, &mut gathered, progress, relieve)?;
        }
        run.set_records(reading.definitions + gathered.event_count);
        run.warn_each(reading.skipped.warnings(path, "lines"));
        builder.finish(gathered, &things, reading.damage.is_some(), run);
        Ok(())
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(listing::streams))
    }
}

fn read(
    path: &Path,
    keeps_events: bool,
    run: &mut RunBuilder,
    progress: &Progress,
) -> Result<(Things, Gathered, Reading), LoadError> {
    let relieve = |gathered: &mut Gathered, _: &Things| {
        if !keeps_events {
            gathered.forget();
        }
    };
    let (mut things, mut gathered) = (Things::default(), Gathered::new(run.chosen_time_unit));
    let mut reading = reader::read(path, &mut things, &mut gathered, progress, relieve)?;
    things.is_complete = true;
    let unit_ns = run.assume_time_unit(things.likely_unit_ns());
    if things.has_late_definitions || gathered.unit_ns.is_some_and(|used| used != unit_ns) {
        gathered = Gathered::new(Some(unit_ns));
        reading = reader::read(path, &mut things, &mut gathered, progress, relieve)?;
    }
    run.warn_each(
        reading.damage.iter().map(|damage| format!("{} {damage}. What follows is not recorded.", path.display())),
    );
    Ok((things, gathered, reading))
}
