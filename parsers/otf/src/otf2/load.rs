//! The steps of loading an archive.

use std::path::Path;

use raceway_core::build::{LayerBuilder, MessageEnds, Pairing, Repairs, RunBuilder, TrackBuilder};
use raceway_core::{Class, FactValue, LaneId, LoadError, Progress, Routine};
use raceway_parsing::classes::{FLUSHES, MEASUREMENT};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::anchor::Anchor;
use super::chunks::ChunkReader;
use super::communicators::Communicators;
use super::definitions::Definitions;
use super::events::{Archive, Decoded};
use super::location::{LocationReader, Outcome, Task, unless_absent};
use super::regions::Regions;
use super::samples::Contexts;
use super::{anchor, lanes, markers};
use crate::clock::GlobalClock;

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let anchor = anchor::read(path)?;
    let mut reader = ChunkReader::new(anchor.definition_chunk_size, progress);
    let definitions = read_definitions(&path.with_extension("def"), &mut reader, run)?;
    let clock = definitions.clock.unwrap_or_else(|| {
        run.warn("The trace does not say how fast its clock runs. A tick is taken to be a nanosecond.");
        GlobalClock::NANOSECONDS
    });
    let lanes = lanes::add(&definitions, run);

    let regions = Regions::new(&definitions, run);
    let (contexts, mut samples) = Contexts::new(&definitions);
    let (tasks, sieve) = (tasks(path, &definitions, &lanes), run.sieve());
    let is_chosen = |task: &Task| sieve.lane(task.lane).is_chosen();
    let (chosen, mut others): (Vec<_>, Vec<_>) = tasks.into_iter().partition(is_chosen);
    let archive = Archive {
        definitions: &definitions,
        clock,
        regions: &regions,
        contexts: &contexts,
        communicators: &Communicators::new(&definitions),
        chosen_processes: (!sieve.has_all_lanes()).then(|| chosen.iter().map(|task| task.process).collect()),
        bytes: chosen.iter().map(|task| task.bytes).sum(),
        sieve: sieve.clone(),
    };
    progress.expect(archive.bytes);
    let mut outcomes = read_all(chosen, &archive, &anchor, progress)?;
    // Other lanes hold the other ends of the chosen lanes' messages.
    let peers: FxHashSet<_> = outcomes.iter().flat_map(|outcome| &outcome.decoded.peers).copied().collect();
    others.iter_mut().for_each(|task| task.is_skimmed = !peers.contains(&task.process));
    progress.expect(others.iter().map(|task| task.bytes).sum());
    outcomes.append(&mut read_all(others, &archive, &anchor, progress)?);
    outcomes.sort_by_cached_key(|outcome| (outcome.task.lane, outcome.task.location));

    let command_line = outcomes.iter().find_map(|outcome| outcome.decoded.command_line.clone());
    run.describe("Command line", command_line.unwrap_or_default());
    anchor.metadata.into_iter().for_each(|(name, value)| run.describe(name, value));
    run.count("locations", "Locations", definitions.locations.len() as u64);
    run.count("ticks_per_second", "Clock ticks per second", clock.ticks_per_second);
    let is_damaged = outcomes.iter().any(|outcome| !outcome.warnings.is_empty());
    warn_of_damage(&mut outcomes, run);
    report_counts(outcomes.iter().filter(|outcome| is_chosen(&outcome.task)).map(|outcome| &*outcome.decoded), run);

    let (mut calls, mut flushes) = (regions.into_layer(), LayerBuilder::new(FLUSHES));
    let flush = flushes.intern(Routine::new("Buffer flush", MEASUREMENT, Class::Overhead));
    let (mut ends, mut flush_track) = (Vec::with_capacity(outcomes.len()), TrackBuilder::default());
    for Outcome { task, decoded, .. } in outcomes {
        decoded.extent.into_iter().for_each(|extent| run.cover(extent));
        run.events.counters.extend(decoded.metrics.into_counters(task.location, &definitions, &lanes));
        let Some(lane) = task.lane else { continue };
        calls.set_track(lane, decoded.calls);
        samples.set_track(lane, decoded.samples);
        let extent = decoded.extent.unwrap_or_default();
        if !decoded.flushes.is_empty() {
            decoded.flushes.into_iter().for_each(|range| flush_track.span(range.clipped(extent), flush));
            flushes.set_track(lane, flush_track.finish());
        }
        decoded.unrecorded.into_iter().for_each(|range| run.mark_unrecorded(lane, range));
        decoded.collectives.add_to(&mut run.events);
        ends.push(decoded.ends);
    }
    if run.part().share.is_some() {
        // All shares must have the same layers, whatever was skimmed.
        flushes.assume_data();
        if !definitions.contexts.is_empty() {
            samples.assume_data();
        }
    }
    [calls, samples, flushes].into_iter().for_each(|layer| run.add_layer(layer));
    run.set_messages(MessageEnds::matched(ends, Pairing::InOrder), is_damaged);

    let marker_path = path.with_extension("marker");
    unless_absent(&marker_path, || markers::read(&marker_path, &mut reader, clock, &lanes, run))?;
    Ok(())
}

fn read_all(
    mut tasks: Vec<Task>,
    archive: &Archive,
    anchor: &Anchor,
    progress: &Progress,
) -> Result<Vec<Outcome>, LoadError> {
    // The largest first, so that all threads end together. `par_bridge` hands them out one by one.
    tasks.sort_by_key(|task| std::cmp::Reverse(task.bytes));
    tasks
        .into_iter()
        .par_bridge()
        .map_init(|| LocationReader::new(archive, anchor, progress), LocationReader::read)
        .collect()
}

pub fn read_definitions(path: &Path, reader: &mut ChunkReader, run: &mut RunBuilder) -> Result<Definitions, LoadError> {
    let mut definitions = Definitions::default();
    let damage = unless_absent(path, || reader.read_definitions(path, |record, c| definitions.add(record, c)))?;
    let missing = "the archive's definitions are missing. They are written last, so the traced program did not \
                   finish, or the copy is incomplete";
    match damage.ok_or_else(|| LoadError::unsupported(path, missing))? {
        Some(damage) if definitions.locations.is_empty() => {
            return Err(LoadError::damaged(path, format!("it {damage}, and no location is defined before that")));
        }
        Some(damage) => run.warn(format!("{} {damage}. Lanes and names may be missing.", path.display())),
        None => {}
    }
    Ok(definitions)
}

pub fn tasks(anchor: &Path, definitions: &Definitions, lanes: &FxHashMap<u64, LaneId>) -> Vec<Task> {
    let folder = anchor.with_extension("");
    let producer_counts_events = definitions.locations.values().any(|location| location.claimed_events > 0);
    let task = |(&id, location): (&u64, &super::definitions::Location)| {
        let events_path = folder.join(format!("{id}.evt"));
        let expects_events = location.claimed_events > 0 || !producer_counts_events;
        let (lane, bytes) = (lanes.get(&id).copied(), events_path.metadata().map_or(0, |file| file.len()));
        Task { location: id, lane, process: location.process, events_path, bytes, is_skimmed: false, expects_events }
    };
    definitions.locations.par_iter().map(task).collect()
}

fn warn_of_damage(outcomes: &mut [Outcome], run: &mut RunBuilder) {
    run.warn_each(outcomes.iter_mut().flat_map(|outcome| outcome.warnings.drain(..)));
    if outcomes.iter().any(|outcome| outcome.renumbers_regions) {
        let bare =
            outcomes.iter().filter(|outcome| !outcome.has_definitions && outcome.decoded.calls.extent().is_some());
        run.warn_each(bare.map(|outcome| {
            let path = outcome.task.events_path.with_extension("def");
            format!("{} is missing, though other lanes need theirs. Names on its lane may be wrong.", path.display())
        }));
    }
}

fn report_counts<'a>(locations: impl Iterator<Item = &'a Decoded> + Clone, run: &mut RunBuilder) {
    let all = || locations.clone();
    let sum = |count: fn(&Decoded) -> u64| all().map(count).fold(0, u64::saturating_add);
    run.set_records(sum(|decoded| decoded.counts.records));
    run.count("max_depth", "Deepest stack", all().map(|decoded| decoded.calls.max_depth().into()).max().unwrap_or(0));
    run.count("samples", "Stack samples", sum(|decoded| decoded.counts.samples));
    run.count("metric_values", "Metric values", sum(|decoded| decoded.metrics.count));
    let transfers = sum(|decoded| decoded.counts.rma_transfers);
    run.count("rma_transfers", "One-sided transfers", transfers);
    if transfers > 0 {
        run.fact("rma_bytes", "One-sided volume", FactValue::Bytes(sum(|decoded| decoded.counts.rma_bytes)));
    }

    let mut repairs = Repairs::default();
    all().for_each(|decoded| repairs.add(decoded.repairs));
    run.report_repairs(repairs);
    for (count, what, effect) in [
        (sum(|d| d.flushes.len() as u64), "Times the tracer's buffer was full", "Each stalled its lane."),
        (sum(|d| d.counts.unknown_records), "Records of unknown kinds", "They are skipped."),
        (sum(|d| d.counts.times_out_of_order), "Times that run backwards", "Calls around them are too short."),
    ] {
        run.warn_count(what, count, effect);
    }
}
