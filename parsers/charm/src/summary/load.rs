//! The steps of loading a summary.

use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{FactValue, LaneKind, LoadError, Marker, MarkerKind, Nanos, Progress};
use raceway_core::{TIME_LIMIT, TimeRange};
use rayon::prelude::*;

use super::files::{self, PeFiles};
use super::layers::Layers;
use super::pe::{Buffers, Pe};
use super::sum::NANOS_PER_MICRO;
use crate::lanes;
use crate::sts::Sts;

/// All PEs run from start to exit, so one that lasts this many times as long as any other is damaged.
const ABSURD_FACTOR: Nanos = 1000;

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sts = Sts::read(path, run)?;
    let mut files = files::beside(path)?;
    let lanes = match files[0].number {
        Some(_) => lanes::add(&mut files, |files| (files.number.unwrap_or(0), &files.sum), &sts, run),
        None => vec![run.add_lane("Mean of all PEs".into(), LaneKind::Cpu, None)],
    };
    raceway_parsing::files::expect(progress, files.iter().flat_map(|files| files.detail.iter().chain([&files.sum])));
    // Bins start at zero, which is therefore the run's origin.
    let (sieve, range) = (run.sieve(), run.part().range(0));
    let read = files.par_iter().zip(&lanes).map_init(Buffers::default, |buffers, (files, &lane)| {
        let (mut pe, sieve) = (Pe::read(files, &sts, buffers, progress)?, sieve.lane(lane));
        pe.iter_mut().filter(|_| !sieve.is_whole()).for_each(|pe| pe.keep(sieve.is_chosen().then_some(range)));
        Ok(pe)
    });
    let mut pes: Vec<_> = read.collect::<Result<_, LoadError>>()?;
    set_aside_absurd(&mut pes);

    let whole: Vec<_> = pes.iter().flatten().collect();
    if let ([], Err(fault)) = (&whole[..], &pes[0]) {
        return Err(LoadError::damaged(&files[0].sum, format!("it {fault}")));
    }
    warn(&files, &pes, run);
    report(&whole, files.len(), run);

    let mut layers = Layers::new(&sts, whole.iter().all(|pe| pe.knows_idle_time));
    for (lane, pe) in lanes.into_iter().zip(pes) {
        run.mark_unrecorded(lane, TimeRange::new(pe.as_ref().map_or(0, Pe::duration), TIME_LIMIT));
        let Ok(pe) = pe else { continue };
        for &(kind, time) in pe.marks.iter().filter(|&&(_, time)| sieve.lane(lane).holds(TimeRange::at(time))) {
            let text = &format!("mark {kind}");
            run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane: Some(lane), text });
        }
        layers.add(lane, pe);
    }
    layers.finish(run);
    Ok(())
}

/// Only whole files say how long the run really was.
fn set_aside_absurd(pes: &mut [Result<Pe, String>]) {
    let duration = |pe: &Result<Pe, String>| pe.as_ref().map_or(0, Pe::duration);
    let Some(longest) = (0..pes.len()).max_by_key(|&index| duration(&pes[index])) else { return };
    let others = pes[..longest].iter().chain(&pes[longest + 1..]).flatten().filter(|pe| pe.warnings.is_empty());
    let usual = others.map(|pe| pe.duration() + pe.header.bin_ns).max();
    if usual.is_some_and(|usual| duration(&pes[longest]) / ABSURD_FACTOR > usual) {
        pes[longest] = Err(format!("claims to last over {ABSURD_FACTOR} times as long as the other PEs"));
    }
}

fn warn(files: &[PeFiles], pes: &[Result<Pe, String>], run: &mut RunBuilder) {
    run.warn_each(files.iter().zip(pes).flat_map(|(files, pe)| match pe {
        Ok(pe) => pe.warnings.clone(),
        Err(fault) => vec![format!("{} {fault}. Its lane has no data.", files.sum.display())],
    }));
    let has_detail = files.iter().any(|files| files.detail.is_some());
    run.warn_each(files.iter().filter(|files| has_detail && files.detail.is_none()).map(|files| {
        format!("{} has no .sumd file beside it. Its entry methods have no place in time.", files.sum.display())
    }));
    let unknown_lines = pes.iter().flatten().map(|pe| pe.unknown_lines).sum();
    run.warn_count("Records of unknown kinds", unknown_lines, "They are skipped.");
}

/// Each PE doubles its own bin size when its bins run out, so bins are counted in the smallest size.
fn report(pes: &[&Pe], lanes: usize, run: &mut RunBuilder) {
    let bin_ns = pes.iter().map(|pe| pe.header.bin_ns).min().unwrap_or(1);
    let duration = pes.iter().map(|pe| pe.duration()).max().unwrap_or(0);
    let busy: f64 = pes.iter().map(|pe| pe.busy_percent_sum * pe.header.bin_ns as f64).sum();
    run.fact("bin_size_ns", "Smallest bin", FactValue::Time(bin_ns));
    run.count("bin_count", "Bins", (duration / bin_ns) as u64);
    let mean = FactValue::Percent(busy / (lanes as f64 * duration.max(1) as f64));
    run.fact("mean_utilization_percent", "Busy by the bins, with start-up and log writing", mean);
    run.count("phases", "Phases", pes.iter().map(|pe| pe.header.phases).max().unwrap_or(0));
    run.count("marks", "Marks", pes.iter().map(|pe| pe.marks.len() as u64).sum());
    let detail_micros = pes.iter().filter_map(|pe| Some(pe.detail.as_ref()?.total_micros)).reduce(i64::saturating_add);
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
