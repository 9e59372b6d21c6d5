//! The steps of loading a summary.

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{FactValue, LaneKind, LoadError, Marker, MarkerKind, Progress};
use raceway_core::{TIME_LIMIT, TimeRange};
use rayon::prelude::*;

use super::files::{self, Files};
use super::layers::Layers;
use super::pe::Pe;
use super::sum::NANOS_PER_MICRO;
use crate::lanes;
use crate::sts::Sts;

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sts = Sts::read(path, run)?;
    let files: Vec<_> = match files::beside(path)? {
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
    let lanes = match files[0].0 {
        Some(_) => lanes::add(files.iter().filter_map(|&(number, _)| number), &sts, run),
        None => vec![run.add_lane("Mean of all PEs".into(), LaneKind::Cpu, None)],
    };
    for (lane, pe) in lanes.into_iter().zip(pes) {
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
