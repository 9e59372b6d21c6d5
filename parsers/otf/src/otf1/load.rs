//! The steps of loading a trace.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use raceway_core::build::{LayerBuilder, MessageEnds, Pairing, Repairs, RunBuilder};
use raceway_core::{Class, LayerInfo, LoadError, Marker, MarkerKind, Progress, TIME_LIMIT, TimeRange};
use raceway_parsing::{Rejects, RoutineIds, classes};
use rayon::prelude::*;

use super::outline::Outline;
use super::process::{Counts, Finished};
use super::stream::{self, Trace};
use super::values::record;

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between entering and leaving each instrumented function.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let outline = &Outline::read(path, run)?;
    raceway_parsing::files::expect(progress, outline.streams.iter().map(|stream| &stream.events.path));
    let mut calls = LayerBuilder::new(CALLS);
    outline.definitions.start_up_and_shutdown().for_each(|routine| _ = calls.intern(routine));
    classes::mark_main_phase(&calls, run);

    let calls = Mutex::new(calls);
    let routines = RoutineIds::new(&calls, outline.definitions.function_count());
    let trace = Trace { outline, sieve: run.sieve(), calls: &calls, routines };
    let read =
        outline.streams.par_iter().map_init(Vec::new, |tracks, files| stream::read(&trace, files, tracks, progress));
    let mut streams = read.collect::<Result<Vec<_>, _>>()?;
    run.warn_each(streams.iter_mut().flat_map(|stream| stream.warnings.drain(..)));
    let unknown_records = streams.iter().map(|stream| stream.unknown_records).sum::<u64>();
    run.warn_count(
        "Records of unknown kinds",
        unknown_records + outline.definitions.unknown_records,
        "They are skipped.",
    );
    let is_damaged = streams.iter().any(|stream| stream.is_damaged);

    let mut processes: Vec<_> = streams.into_iter().flat_map(|stream| stream.processes).collect();
    // With no master file to say which stream has a process, a garbled line can put it in a second one.
    processes.sort_by_cached_key(|process| (process.lane, u64::MAX - process.counts.records));
    processes.dedup_by_key(|process| process.lane);
    report(&processes, outline, run);

    let mut calls = calls.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (mut ends, mut repairs) = (Vec::new(), Repairs::default());
    for process in processes {
        run.cover(process.extent);
        process.unrecorded.into_iter().for_each(|range| run.mark_unrecorded(process.lane, range));
        repairs.add(process.repairs);
        calls.set_track(process.lane, process.track);
        process.collectives.add_to(&mut run.events);
        run.events.counters.extend(process.counters);
        ends.push(process.ends);
    }
    // A stream's own definitions may have added to its routines.
    classes::mark_main_phase(&calls, run);
    run.add_layer(calls);
    run.report_repairs(repairs);
    run.set_messages(MessageEnds::matched(ends, Pairing::InOrder), is_damaged);
    read_markers(outline, run, progress)
}

/// `processes` are in the order of their lanes.
fn report(processes: &[Finished], outline: &Outline, run: &mut RunBuilder) {
    let sum = |count: fn(Counts) -> u64| processes.iter().map(|process| count(process.counts)).sum();
    run.set_records(sum(|counts| counts.records));
    run.count("ticks_per_second", "Clock ticks per second", outline.clock.ticks_per_second);
    run.count("metric_values", "Counter values", sum(|counts| counts.counter_values));
    run.count("rma_transfers", "One-sided transfers", sum(|counts| counts.transfers));
    for &lane in outline.lanes.values() {
        if processes.binary_search_by_key(&lane, |process| process.lane).is_err() {
            run.mark_unrecorded(lane, TimeRange::new(-TIME_LIMIT, TIME_LIMIT));
        }
    }
}

fn read_markers(outline: &Outline, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    const EFFECT: &str = "Some markers are missing.";
    let (mut count, sieve, mut warnings) = (0, run.sieve(), Vec::new());
    for member in &outline.markers {
        let mut add = |line: &[u8]| {
            if let (b"MS" | b"MARKERSPOT", mut v) = record(line) {
                let (_kind, time) = (v.id()?, outline.clock.nanos(v.number()?));
                let (lane, text) = (outline.lanes.get(&v.id()?).copied(), &v.text()?);
                count += 1;
                if sieve.lane(lane).holds(TimeRange::at(time)) {
                    run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane, text });
                }
            }
            Some(())
        };
        let mut senseless = Rejects::default();
        let damage =
            member.for_each_line(progress, |offset, line| add(line).unwrap_or_else(|| senseless.add(offset)))?;
        warnings.extend(senseless.warning(&member.path, EFFECT));
        warnings.extend(damage.map(|damage| format!("{} {damage}. {EFFECT}", member.path.display())));
    }
    run.warn_each(warnings);
    run.count("markers", "Markers", count);
    Ok(())
}
