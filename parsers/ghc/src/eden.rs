//! Eden, a parallel GHC in which each machine is a process with a heap, a clock and an eventlog of its own.
//!
//! At exit, the logs `PROGRAM#N.eventlog` are zipped into a `.parevents` archive. After a crash they lie loose.

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Check, FactValue, Format, LoadError, Nanos, Progress, RecordCursor, Records, Run, TIME_LIMIT};
use raceway_parsing::files;
use raceway_parsing::records::{self, scratch};
use rayon::prelude::*;

use crate::header::{Header, MAGIC};
use crate::source::{Placement, Source, Storage};
use crate::{archive, ids, load, machines};

pub struct Eden;

/// The program and the machine in the name of a log.
fn split_name(name: &str) -> Option<(&str, u16)> {
    let (program, machine) = name.strip_suffix(".eventlog")?.rsplit_once('#')?;
    Some((program, machine.parse().ok()?))
}

fn loose_logs(one: &Path) -> Option<Vec<PathBuf>> {
    let (program, _) = split_name(one.file_name()?.to_str()?)?;
    let logs =
        files::list(files::folder_of(one), |name| split_name(name).filter(|(own, _)| *own == program).map(|(_, n)| n));
    Some(logs.ok()?.into_iter().map(|(_, path)| path).collect())
}

impl Format for Eden {
    fn id(&self) -> &'static str {
        "eden-parevents"
    }

    fn name(&self) -> &'static str {
        "Eden trace"
    }

    /// A lone log is an ordinary eventlog, and a zip of GHC's own logs is no Eden trace.
    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        if head.starts_with(MAGIC) {
            return loose_logs(file).filter(|logs| logs.len() > 1)?.into_iter().next();
        }
        let has_machines =
            |log: Vec<u8>| Header::read(file, &log[..]).is_ok_and(|h| h.record_type(ids::CREATE_MACHINE).is_some());
        let is_named_so = file.extension().is_some_and(|extension| extension == "parevents");
        (head.starts_with(archive::MAGIC)
            && (is_named_so || archive::start_of_first_log(file).is_some_and(has_machines)))
        .then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        load::load(path, sources, run, progress)
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(self)
    }
}

impl Records for Eden {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        records::open(crate::records::streams(sources(&run.path, &mut scratch(run), progress)?), run, lanes, progress)
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        let mut opening = scratch(run);
        let sources = align(open(&run.path, &mut opening, progress)?, &mut scratch(run));
        machines::validate(sources, opening.finish().warnings.into_iter().next(), progress)
    }
}

/// Each machine's log, in its place among the lanes and on the clock.
fn sources(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Vec<Source>, LoadError> {
    Ok(align(open(path, run, progress)?, run))
}

/// The machines by their numbers. It warns of faults in the files.
fn open(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Vec<Machine>, LoadError> {
    let surveyed = |source: Result<Source, _>| Ok(Machine::of(source?.surveyed(progress)?));
    let member = |(name, storage): (String, Storage)| Source::new(path.join(name), storage);
    let opened: Vec<Result<_, LoadError>> = match loose_logs(path) {
        Some(logs) => logs.into_par_iter().map(Source::of_file).map(surveyed).collect(),
        None => archive::logs(path, run, progress)?.into_par_iter().map(member).map(surveyed).collect(),
    };
    progress.advance(0)?;
    run.warn_each(opened.iter().filter_map(|log| Some(format!("{}. Its machine is left out.", log.as_ref().err()?))));
    let mut machines: Vec<_> = opened.into_iter().flatten().collect();
    if machines.is_empty() {
        return Err(LoadError::damaged(path, "it holds no whole eventlog"));
    }
    if machines.iter().map(|machine| machine.caps).sum::<usize>() > u16::MAX.into() {
        return Err(LoadError::unsupported(path, format!("its machines have over {} capabilities", u16::MAX)));
    }
    machines.sort_by_key(|machine| machine.number);
    Ok(machines)
}

struct Machine {
    source: Source,
    number: u16,
    caps: usize,
    /// The wall-clock time of its time 0.
    origin: Option<i128>,
}

impl Machine {
    fn of(source: Source) -> Self {
        let (setup, name) = (source.setup, source.path.file_name());
        let named = name.and_then(|name| split_name(name.to_str()?)).map(|(_, number)| number);
        let number = setup.machine.map(|(number, _)| number).or(named).unwrap_or(0);
        // The machine record's own clock overflows on 32-bit builds.
        let origin = setup.wall_clock_origin.or(setup.machine.map(|(_, origin)| origin));
        Self { number, caps: source.cap_count().max(1), origin, source }
    }
}

/// Puts all machines on the clock of the one that started first.
fn align(machines: Vec<Machine>, run: &mut RunBuilder) -> Vec<Source> {
    const A_DAY_NS: i128 = 86_400_000_000_000;
    let mut origins: Vec<_> = machines.iter().filter_map(|machine| machine.origin).collect();
    origins.sort_unstable();
    let typical = origins.get(origins.len() / 2).copied().unwrap_or(0);
    let is_plausible = |origin: &i128| (origin - typical).abs() < A_DAY_NS;
    let earliest = origins.into_iter().find(is_plausible).unwrap_or(0);
    let unaligned = machines.iter().filter(|machine| machine.origin.filter(is_plausible).is_none()).count();
    run.warn_count(
        "Machines with no usable wall clock",
        unaligned as u64,
        "They are shown as starting with the first.",
    );

    let mut first_cap = 0u16;
    let place = |(Machine { mut source, number, caps, origin }, index)| {
        let offset_ns =
            origin.filter(is_plausible).map_or(0, |origin| (origin - earliest).min(TIME_LIMIT.into()) as Nanos);
        run.fact(
            format!("machine_{number}_offset_ns"),
            format!("Machine {number} started after"),
            FactValue::Time(offset_ns),
        );
        source.placement = Placement { index, machine: Some(number), first_cap, offset_ns };
        first_cap += caps as u16;
        source
    };
    machines.into_iter().zip(0..).map(place).collect()
}
