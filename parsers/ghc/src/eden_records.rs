//! The records of an Eden trace. Each machine's log is placed as the loaded run has it.

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Check, FactValue, Format, LoadError, Progress, RecordCursor, Records, Run};
use raceway_parsing::files;
use raceway_parsing::records::{self, scratch};

use crate::source::{Placement, Source};
use crate::{archive, eden, machines};

pub struct Eden;

impl Format for Eden {
    fn id(&self) -> &'static str {
        eden::Eden.id()
    }

    fn name(&self) -> &'static str {
        eden::Eden.name()
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        eden::Eden.run_of(file, head)
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        eden::Eden.load(path, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(self)
    }
}

impl Records for Eden {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        records::open(crate::records::streams(sources(run, &mut scratch(run), progress)?), run, lanes, progress)
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        let mut builder = scratch(run);
        let sources = sources(run, &mut builder, progress)?;
        machines::validate(sources, builder.finish().warnings.into_iter().next(), progress)
    }
}

/// The program and the machine in the name of a log.
fn named(path: &Path) -> Option<(&str, u16)> {
    let (program, machine) = path.file_name()?.to_str()?.strip_suffix(".eventlog")?.rsplit_once('#')?;
    Some(program).zip(machine.parse().ok())
}

fn sources(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<Source>, LoadError> {
    let logs: Vec<_> = match named(&run.path) {
        Some((program, _)) => {
            let number = |name: &str| named(name.as_ref()).filter(|(own, _)| *own == program).map(|(_, number)| number);
            files::list(files::folder_of(&run.path), number)?.into_iter().map(|(_, path)| (path, None)).collect()
        }
        None => {
            let members = archive::logs(&run.path, builder, progress)?;
            members.into_iter().map(|(name, bytes)| (run.path.join(name), Some(bytes))).collect()
        }
    };
    let mut sources = Vec::new();
    for (path, bytes) in logs {
        match Source::new(path, bytes) {
            Ok(source) => sources.push((machine_of(&source), source)),
            Err(error) => builder.warn(format!("{error}.")),
        }
    }
    sources.sort_by_key(|&(machine, _)| machine);

    let offsets =
        run.facts.iter().filter(|fact| fact.key.starts_with("machine_")).filter_map(|fact| match fact.value {
            FactValue::Time(offset_ns) => Some(offset_ns),
            _ => None,
        });
    let first_caps =
        run.lane_ids().filter(|&lane| run.lane(lane).name.split_once(", ").is_none_or(|(_, cap)| cap.ends_with(" 0")));
    let placed = sources.into_iter().zip(offsets.zip(first_caps)).zip(0..);
    Ok(Vec::from_iter(placed.map(|(((machine, mut source), (offset_ns, lane)), index)| {
        source.placement = Placement { index, machine: Some(machine), first_cap: lane.0 as u16, offset_ns };
        source
    })))
}

fn machine_of(source: &Source) -> u16 {
    let mut global = source.blocks.blocks.iter().filter(|block| block.cap.is_none());
    let recorded = global.find_map(|block| source.decode(block, &mut Vec::new()).ok()?.statistics.machine);
    recorded.map(|(number, _)| number).or(named(&source.path).map(|(_, number)| number)).unwrap_or(0)
}
