//! The steps of loading a summary.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{FactValue, GroupId, LaneId, LaneKind, LoadError, Marker, MarkerKind, Progress};
use raceway_core::{TIME_LIMIT, TimeRange};
use rayon::prelude::*;

use super::files::{self, Files};
use super::layers::Layers;
use super::pe::Pe;
use super::sum::NANOS_PER_MICRO;
use crate::sts::{Smp, Sts};

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sts = read_sts(path, run)?;
    sts.metadata.iter().for_each(|(name, value)| run.describe(*name, value));
    let files = match files::beside(path)? {
        Files::PerPe(files) => files.into_iter().map(|(number, path)| (Some(number), path)).collect(),
        Files::AllInOne(path) => vec![(None, path)],
    };
    progress.expect(files.len() as u64);
    let read = |buffer: &mut Vec<u8>, (_, path): &(_, PathBuf)| {
        progress.advance(1).and_then(|()| Pe::read(path, &sts, buffer))
    };
    let pes: Vec<Option<Pe>> = files.par_iter().map_init(Vec::new, read).collect::<Result<_, _>>()?;

    let unreadable = files.iter().zip(&pes).filter(|(_, pe)| pe.is_none()).map(|((_, path), _)| path);
    let cause = "its first line is not that of a summary";
    if pes.iter().all(Option::is_none) {
        return Err(LoadError::damaged(&files[0].1, cause));
    }
    run.warn_each(unreadable.map(|path| format!("{} is damaged: {cause}. Its lane has no data.", path.display())));
    let whole: Vec<_> = pes.iter().flatten().collect();
    run.warn_each(whole.iter().flat_map(|pe| pe.warnings.iter().cloned()));
    report(&whole, files.len(), run);

    let mut layers = Layers::new(&sts, whole.iter().all(|pe| pe.knows_idle_time));
    let mut groups = BTreeMap::new();
    for ((number, _), pe) in files.into_iter().zip(pes) {
        let lane = match number {
            Some(number) => add_lane(number, sts.smp, &mut groups, run),
            None => run.add_lane("Mean of all PEs".into(), LaneKind::Cpu, None),
        };
        let end = pe.as_ref().map_or(0, |pe| pe.header.bins * pe.header.bin_ns);
        run.mark_unrecorded(lane, TimeRange::new(end, TIME_LIMIT));
        let Some(pe) = pe else { continue };
        for &(kind, time) in &pe.marks {
            let text = &format!("mark {kind}");
            run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane: Some(lane), text });
        }
        layers.add(lane, pe);
    }
    layers.finish(run);
    Ok(())
}

fn read_sts(path: &Path, run: &mut RunBuilder) -> Result<Sts, LoadError> {
    let mut bytes = Vec::new();
    let is_missing = match std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        result => result.map(|_| false).map_err(LoadError::reading(path))?,
    };
    let sts = Sts::parse(&String::from_utf8_lossy(&bytes));
    if !sts.has_end {
        let fault = if is_missing { "is missing" } else { "is cut off" };
        run.warn(format!("{} {fault}. Entry methods without a name show their number.", path.display()));
    }
    Ok(sts)
}

/// Numbers above those of the workers are communication threads, one for each process.
fn add_lane(number: u32, smp: Option<Smp>, groups: &mut BTreeMap<u32, GroupId>, run: &mut RunBuilder) -> LaneId {
    let workers = smp.map_or(u32::MAX, |smp| smp.pes_per_process.saturating_mul(smp.processes));
    if let Some(process) = number.checked_sub(workers) {
        return run.add_lane(format!("Communication thread {process}"), LaneKind::Helper, None);
    }
    let process = smp.filter(|smp| smp.processes > 1).map(|smp| number / smp.pes_per_process);
    let group = process.map(|id| *groups.entry(id).or_insert_with(|| run.add_group(format!("Process {id}"), None)));
    run.add_lane(format!("PE {number}"), LaneKind::Cpu, group)
}

/// Each PE doubles its own bin size when its bins run out, so bins are counted in the smallest size.
fn report(pes: &[&Pe], lanes: usize, run: &mut RunBuilder) {
    let bin_ns = pes.iter().map(|pe| pe.header.bin_ns).min().unwrap_or(1);
    let duration = pes.iter().map(|pe| pe.header.bins * pe.header.bin_ns).max().unwrap_or(0);
    let busy: f64 = pes.iter().map(|pe| pe.busy_percent_sum * pe.header.bin_ns as f64).sum();
    run.fact("bin_size_ns", "Smallest bin", FactValue::Time(bin_ns));
    run.count("bin_count", "Bins", (duration / bin_ns) as u64);
    let mean = FactValue::Percent(busy / (lanes as f64 * duration.max(1) as f64));
    run.fact("mean_utilization_percent", "Busy by the bins, with start-up and log writing", mean);
    run.count("phases", "Phases", pes.iter().map(|pe| pe.header.phases).max().unwrap_or(0));
    run.count("marks", "Marks", pes.iter().map(|pe| pe.marks.len() as u64).sum());
    let detail_micros = pes.iter().filter_map(|pe| Some(pe.detail.as_ref()?.micros.total)).reduce(i64::saturating_add);
    if let Some(micros) = detail_micros {
        run.fact(
            "detail_time_ns",
            "Entry time placed in bins",
            FactValue::Time(micros.saturating_mul(NANOS_PER_MICRO)),
        );
    }
    if let Some(total) = pes[0].header.total_pes {
        run.describe("PEs in the run", total.to_string());
    }

    let start = pes.iter().map(|pe| pe.states.working_since).min().unwrap_or(0);
    let end = pes.iter().map(|pe| pe.states.working_until.unwrap_or(duration)).max().unwrap_or(duration);
    run.set_main_phase(TimeRange::new(start, end));
}
