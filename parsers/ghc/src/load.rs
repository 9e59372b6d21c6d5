//! The steps of loading a log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind, LoadError, Progress};
use rayon::prelude::*;

use crate::blocks::{self, Block, Blocks};
use crate::decode::{DecodedBlock, decode};
use crate::header::Header;
use crate::layers::{self, CostCentres, GcPhases};
use crate::log::{Cap, Log};
use crate::{counters, eden, ids};

/// Blocks are decoded this many bytes at a time for each thread, which bounds the memory for unpacked records.
const BATCH_BYTES_PER_THREAD: u64 = 8 << 20;
/// A decoded block takes some kilobytes, however small it is.
const LEAST_BLOCK_COST: u64 = 8 << 10;

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let file = File::open(path).map_err(LoadError::reading(path))?;
    let header = Header::read(path, &file)?;
    let blocks = blocks::find(&file, &header).map_err(LoadError::reading(path))?;
    // Building the layers takes about as long as decoding.
    progress.expect(2 * blocks.file_len);
    let (phases, mut phase_layer) = GcPhases::new();
    let mut log = Log { has_end_marker: blocks.has_end_marker, ..Log::default() };
    for batch in batches(&blocks.blocks) {
        let decoded = batch.par_iter().map_init(Vec::new, |buffer, block| read(path, block, &header, buffer, progress));
        log.add(batch, decoded.collect::<Result<_, _>>()?, phases);
    }

    warn_of_damage(path, &blocks, &log, run);
    add_lanes(&mut log, run);
    log.extent.into_iter().for_each(|extent| run.cover(extent));
    let lane_count = log.caps.len();
    let (schedules, phase_tracks): (Vec<_>, Vec<_>) = log.caps.into_iter().map(|cap| cap.schedule.finish()).unzip();
    (0..).map(LaneId).zip(phase_tracks).for_each(|(lane, track)| phase_layer.set_track(lane, track));

    let Log { mut details, statistics, .. } = log;
    details.metadata.into_iter().for_each(|(name, value)| run.describe(name, value));
    statistics.report(&schedules, &details.gauges, run);

    let centres = CostCentres::new(details.cost_centres);
    let samples = layers::samples(details.time_samples, &centres, statistics.tick_interval_ns, log.extent, lane_count);
    let scheduled = layers::Scheduled {
        schedules: &schedules,
        routines: &log.routines,
        thread_labels: &log.thread_labels,
        spark_threads: &details.spark_threads,
        has_scheduler_events: statistics.has(ids::RUN_THREAD),
    };
    scheduled.add_layers(samples, run, || progress.advance(blocks.file_len / 3))?;
    run.add_layer(phase_layer);

    details.links.retain(|link| link.from.index() < lane_count && link.to.index() < lane_count);
    run.events.links = details.links;
    run.events.markers = details.markers;
    run.events.counters.extend(counters::from_gauges(&details.gauges));
    run.events.counters.extend(counters::from_census(&details.census, &centres, details.info_tables));
    if lane_count > 0 {
        run.events.messages = eden::messages(&details.messages);
    }
    Ok(())
}

fn batches(blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    let limit = BATCH_BYTES_PER_THREAD * rayon::current_num_threads() as u64;
    let mut bytes = 0;
    blocks.split_inclusive(move |block| {
        bytes += (block.bytes.end - block.bytes.start).max(LEAST_BLOCK_COST);
        let is_full = bytes >= limit;
        bytes = if is_full { 0 } else { bytes };
        is_full
    })
}

fn read(
    path: &Path,
    block: &Block,
    header: &Header,
    buffer: &mut Vec<u8>,
    progress: &Progress,
) -> Result<DecodedBlock, LoadError> {
    let len = block.bytes.end - block.bytes.start;
    progress.advance(len)?;
    buffer.resize(len as usize, 0);
    // A handle of its own gives each thread a position of its own.
    let mut file = File::open(path).map_err(LoadError::reading(path))?;
    file.seek(SeekFrom::Start(block.bytes.start))
        .and_then(|_| file.read_exact(buffer))
        .map_err(LoadError::reading(path))?;
    Ok(decode(buffer, block, header))
}

fn add_lanes(log: &mut Log, run: &mut RunBuilder) {
    let mut count = log.caps.len().max(log.statistics.declared_caps);
    if count == 0 {
        let sampled = log.details.time_samples.iter().filter_map(|sample| u16::try_from(sample.cap).ok());
        count = sampled.max().map_or(0, |cap| usize::from(cap) + 1);
    }
    log.caps.resize_with(count, Cap::default);
    for (number, cap) in log.caps.iter_mut().enumerate() {
        let lane = run.add_lane(format!("Capability {number}"), LaneKind::Cpu, None);
        // Each capability's last buffer is written at exit.
        if !log.has_end_marker {
            cap.lose_records();
        }
        cap.unrecorded().for_each(|range| run.mark_unrecorded(lane, range));
    }
}

fn warn_of_damage(path: &Path, blocks: &Blocks, log: &Log, run: &mut RunBuilder) {
    let path = path.display();
    if !log.has_end_marker {
        run.warn(format!(
            "{path} is cut off at byte {}: the program was killed or still runs, or the copy is incomplete. \
             Each capability shows as not recorded after its last record, and some may be missing.",
            blocks.file_len
        ));
    }
    let corrupt = log.corrupt_at.iter();
    run.warn_each(
        corrupt.map(|at| format!("{path} has a damaged record at byte {at}. The rest of its block is lost.")),
    );
    let garbage = blocks.garbage.iter().map(|bytes| (bytes.start, bytes.end));
    run.warn_each(
        garbage.map(|(start, end)| format!("{path} has no records from byte {start} to {end}. Some may be lost.")),
    );
}
