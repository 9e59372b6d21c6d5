//! The steps of loading the logs of a run.

use std::ops::Range;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind, LoadError, Progress, TIME_LIMIT, TimeRange};
use rayon::prelude::*;

use crate::blocks::Block;
use crate::layers::{self, CostCentres, GcPhases};
use crate::log::{Cap, Log};
use crate::source::{Placement, Source};
use crate::{counters, ids, messages, reports};

/// Blocks are decoded this many bytes at a time for each thread, which bounds the memory for unpacked records.
const BATCH_BYTES_PER_THREAD: u64 = 8 << 20;
/// A decoded block takes some kilobytes, however small it is.
const LEAST_BLOCK_COST: u64 = 8 << 10;

/// Opens the logs of a run, in the order of their capabilities.
pub type Open = fn(&Path, &mut RunBuilder, &Progress) -> Result<Vec<Source>, LoadError>;

pub fn load(path: &Path, open: Open, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sources = &open(path, run, progress)?;
    let bytes: u64 = sources.iter().map(|source| source.blocks.file_len).sum();
    // Building the layers takes about as long as decoding.
    progress.expect(2 * bytes);
    let (phases, mut phase_layer) = GcPhases::new();
    let mut log = Log::default();
    let blocks: Vec<_> =
        sources.iter().flat_map(|source| source.blocks.blocks.iter().map(move |block| (source, block))).collect();
    for batch in batches(&blocks) {
        let decode = |buffer: &mut _, (source, block): &(&Source, &Block)| {
            progress.advance(block.len()).and_then(|()| source.decode(block, buffer))
        };
        log.add(batch.par_iter().map_init(Vec::new, decode).collect::<Result<_, _>>()?, phases);
    }

    warn_of_damage(sources, &log, run);
    let placements = add_lanes(sources, &mut log, run);
    log.extent.into_iter().for_each(|extent| run.cover(extent));
    let lane_count = placements.len();
    let finished = log.caps.into_iter().zip(&placements).map(|(cap, &placement)| cap.schedule.finish(placement));
    let (schedules, phase_tracks): (Vec<_>, Vec<_>) = finished.unzip();
    (0..).map(LaneId).zip(phase_tracks).for_each(|(lane, track)| phase_layer.set_track(lane, track));

    // Eden's machines start one after another, and the program runs only once they all have.
    let first_turn =
        schedules.iter().filter_map(|schedule| schedule.slices().next()).map(|slice| slice.range.start).min();
    first_turn
        .filter(|_| sources.len() > 1)
        .into_iter()
        .for_each(|start| run.set_main_phase(TimeRange::new(start, TIME_LIMIT)));

    let Log { mut details, statistics, .. } = log;
    details.metadata.into_iter().for_each(|(name, value)| run.describe(name, value));
    statistics.report(&schedules, &details.gauges, run);

    run.events.reports = reports::offered(&statistics, path, open);

    let centres = CostCentres::new(details.cost_centres);
    let samples = layers::samples(details.time_samples, &centres, statistics.tick_interval_ns, log.extent, lane_count);
    let machines: Vec<_> = sources.iter().map(|source| source.placement.machine).collect();
    let scheduled = layers::Scheduled {
        schedules: &schedules,
        routines: &log.routines,
        thread_labels: &log.thread_labels,
        spark_threads: &details.spark_threads,
        processes: &details.processes,
        machines: &machines,
        has_scheduler_events: statistics.has(ids::RUN_THREAD),
    };
    scheduled.add_layers(samples, run, || progress.advance(bytes / 3))?;
    run.add_layer(phase_layer);

    details.links.retain(|link| link.from.index() < lane_count && link.to.index() < lane_count);
    run.events.links = details.links;
    run.events.markers = details.markers;
    run.events.counters.extend(counters::from_gauges(&details.gauges));
    run.events.counters.extend(counters::from_census(&details.census, &centres, details.info_tables));
    if lane_count > 0 {
        let lone_machine = statistics.machine.map_or(0, |(number, _)| number);
        messages::add(&details.messages, |lane| placements[lane.index()].machine.unwrap_or(lone_machine), run);
    }
    Ok(())
}

fn batches<'a, 'b>(blocks: &'a [(&'b Source, &'b Block)]) -> impl Iterator<Item = &'a [(&'b Source, &'b Block)]> {
    let limit = BATCH_BYTES_PER_THREAD * rayon::current_num_threads() as u64;
    let mut bytes = 0;
    blocks.split_inclusive(move |(_, block)| {
        bytes += block.len().max(LEAST_BLOCK_COST);
        let is_full = bytes >= limit;
        bytes = if is_full { 0 } else { bytes };
        is_full
    })
}

fn is_cut(source: &Source, log: &Log) -> bool {
    !source.blocks.has_end_marker && !log.ended.contains(&source.placement.index)
}

/// Returns the placement of each lane's log.
fn add_lanes(sources: &[Source], log: &mut Log, run: &mut RunBuilder) -> Vec<Placement> {
    let last = sources.last().map(|source| source.placement).filter(|last| last.machine.is_some());
    let mut count =
        log.caps.len().max(log.statistics.declared_caps).max(last.map_or(0, |last| usize::from(last.first_cap) + 1));
    if count == 0 {
        let sampled = log.details.time_samples.iter().filter_map(|sample| u16::try_from(sample.cap).ok());
        count = sampled.max().map_or(0, |cap| usize::from(cap) + 1);
    }
    log.caps.resize_with(count, Cap::default);

    let mut placements = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let caps: Range<usize> =
            placements.len()..sources.get(index + 1).map_or(count, |next| next.placement.first_cap.into());
        let is_cut = is_cut(source, log);
        for (number, cap) in log.caps[caps.clone()].iter_mut().enumerate() {
            let name = match source.placement.machine {
                Some(machine) if caps.len() == 1 => format!("Machine {machine}"),
                Some(machine) => format!("Machine {machine}, capability {number}"),
                None => format!("Capability {number}"),
            };
            let lane = run.add_lane(name, LaneKind::Cpu, None);
            // Each capability's last buffer is written at exit.
            if is_cut {
                cap.lose_records();
            }
            cap.unrecorded().for_each(|range| run.mark_unrecorded(lane, range));
            placements.push(source.placement);
        }
    }
    placements
}

fn warn_of_damage(sources: &[Source], log: &Log, run: &mut RunBuilder) {
    run.warn_each(sources.iter().filter(|source| is_cut(source, log)).map(|source| {
        format!(
            "{} is cut off at byte {}: the program was killed or still runs, or the copy is incomplete. \
             Each capability shows as not recorded after its last record, and some may be missing.",
            source.path.display(),
            source.blocks.file_len
        )
    }));
    run.warn_each(log.corrupt_at.iter().map(|&(source, at)| {
        format!(
            "{} has a damaged record at byte {at}. The rest of its block is lost.",
            sources[source as usize].path.display()
        )
    }));
    run.warn_each(sources.iter().flat_map(|source| {
        let path = source.path.display();
        source.blocks.garbage.iter().map(move |Range { start, end }| {
            format!("{path} has no records from byte {start} to {end}. Some may be lost.")
        })
    }));
}
