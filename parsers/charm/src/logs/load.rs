//! The steps of loading a run's logs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use raceway_core::build::{LayerBuilder, MessageEnds, Pairing, RunBuilder, TrackBuilder};
use raceway_core::{
    Class, Counter, CounterKind, FactValue, LaneId, LayerInfo, LoadError, Nanos, Progress, Routine, TimeRange,
};
use raceway_parsing::classes::FLUSHES;
use raceway_parsing::{Input, text};
use rayon::prelude::*;

use super::files::{self, FIRST_WORD};
use super::pe::{Gauge, Log, Overlay, Pe, Program};
use crate::entries::PACKING;
use crate::lanes;
use crate::sts::Sts;

const ENTRY_METHODS: LayerInfo = LayerInfo {
    id: "entries",
    name: "Entry methods",
    meaning: "Time in each entry method. One that calls another inline counts a call for each of its pieces.",
    gap: Some(("Scheduler overhead", Class::Overhead)),
    counts_calls: true,
};

const USER_BRACKETS: LayerInfo = LayerInfo {
    id: "user-brackets",
    name: "User brackets",
    meaning: "Intervals that the program marked itself.",
    gap: None,
    counts_calls: true,
};

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sts = Sts::read(path, run)?;
    let files = files::logs_beside(path)?;
    raceway_parsing::files::expect(progress, files.iter().map(|(_, path)| path));
    let lanes = lanes::add(files.iter().map(|&(number, _)| number), &sts, run);

    let mut entries = LayerBuilder::new(ENTRY_METHODS);
    let [idle, start_up] = [("Idle", Class::Idle), ("Start-up", Class::Startup)]
        .map(|(name, class)| entries.add_apart(Routine::filler(name, class)));
    let entries = Mutex::new(entries);
    let program = Program { sts: &sts, entries: &entries, idle, start_up };
    let read = files
        .par_iter()
        .zip(&lanes)
        .map(|((number, path), &lane)| read(path, Pe::new(&program, *number, lane), progress));
    let (logs, warnings): (Vec<_>, Vec<_>) = read.collect::<Result<_, _>>()?;
    run.warn_each(warnings.into_iter().flatten());
    report(&logs, run);

    let mut entries = entries.into_inner().unwrap_or_else(PoisonError::into_inner);
    let [mut packing, mut brackets, mut flushes] = [PACKING, USER_BRACKETS, FLUSHES].map(LayerBuilder::new);
    let mut ends = Vec::new();
    for (mut log, lane) in logs.into_iter().zip(lanes) {
        entries.set_track(lane, log.track.finish());
        let [packs, unpacks, flushed] = log.overlays;
        add_overlay(&mut packing, lane, [("Packing", packs), ("Unpacking", unpacks)], &mut log.track);
        add_overlay(&mut flushes, lane, [("Log flush", flushed)], &mut log.track);
        log.brackets.add_to(&mut brackets, lane, &sts);
        log.unrecorded.into_iter().for_each(|range| run.mark_unrecorded(lane, range));
        run.events.markers.append(&log.markers);
        run.events.counters.extend(log.gauges.into_iter().map(|(gauge, points)| counter(gauge, points, lane, &sts)));
        ends.push(log.ends);
    }
    [entries, packing, brackets, flushes].into_iter().for_each(|layer| run.add_layer(layer));
    run.events.messages = MessageEnds::matched(ends, Pairing::ById);
    run.count("matched_messages", "Executions tied to their message", run.events.messages.matched.len() as u64);
    Ok(())
}

/// Also returns a warning.
fn read(path: &Path, mut pe: Pe, progress: &Progress) -> Result<(Log, Option<String>), LoadError> {
    let mut header = None;
    let ending = Input::open_plain_or_gzip(path, progress)?.for_each_line(|line| match header {
        Some(_) => pe.add(line),
        None => header = Some(line.to_vec()),
    })?;
    match header {
        Some(line) if !line.starts_with(FIRST_WORD) => {
            return Err(LoadError::unsupported(
                path,
                "it is no text log. Logs written with +binary-trace are not read",
            ));
        }
        Some(line) if text::words(&line).any(|word| word == b"DELTA") => {
            return Err(LoadError::unsupported(
                path,
                "its times are in the delta encoding that Charm++ dropped in 2014",
            ));
        }
        _ => {}
    }
    let log = pe.finish();
    let damage = ending.damage().or((!log.has_ended).then(|| "ends before its PE did".into()));
    Ok((log, damage.map(|damage| format!("{} {damage}. The rest of its lane shows as not recorded.", path.display()))))
}

fn add_overlay<const N: usize>(
    layer: &mut LayerBuilder,
    lane: LaneId,
    kinds: [(&str, Vec<TimeRange>); N],
    track: &mut TrackBuilder,
) {
    let mut spans = Vec::new();
    for (name, ranges) in kinds {
        let routine = layer.intern(Routine::new(name, "Runtime", Class::Overhead));
        spans.extend(ranges.into_iter().map(|range| (range, routine)));
    }
    spans.sort_by_key(|(range, _)| (range.start, range.end));
    spans.into_iter().for_each(|(range, routine)| track.span(range, routine));
    layer.set_track(lane, track.finish());
}

fn counter(gauge: Gauge, mut points: Vec<(Nanos, f64)>, lane: LaneId, sts: &Sts) -> Counter {
    let (name, unit, kind) = match gauge {
        Gauge::Memory => ("Memory in use".into(), "bytes", CounterKind::Level),
        Gauge::UserValue => ("User value".into(), "", CounterKind::Level),
        Gauge::UserEvent(id) => (sts.user_event(id), "", CounterKind::Increment),
        Gauge::Statistic(id) => (sts.statistic(id), "", CounterKind::Level),
        Gauge::Papi(index) => (sts.papi_events[index].clone(), "", CounterKind::Accumulated),
    };
    points.sort_by_key(|&(time, _)| time);
    Counter { name, unit: unit.into(), kind, lane: Some(lane), points }
}

fn report(logs: &[Log], run: &mut RunBuilder) {
    let end = logs.iter().map(|log| log.last_time).max().unwrap_or(0);
    run.cover(TimeRange::new(0, end));
    let started_up = logs.iter().filter_map(|log| log.started_up).min().unwrap_or(0);
    run.set_main_phase(TimeRange::new(started_up, end));
    run.set_records(logs.iter().map(|log| log.records).sum());
    add_phases(logs, started_up, run);

    let overlay = |overlay: Overlay| {
        logs.iter().flat_map(move |log| &log.overlays[overlay as usize]).map(|range| range.duration())
    };
    for (key, label, time) in [
        ("idle_ns", "Idle, all PEs", logs.iter().map(|log| log.idle_ns).fold(0, Nanos::saturating_add)),
        ("pack_ns", "Packing, all PEs", overlay(Overlay::Pack).fold(0, Nanos::saturating_add)),
        ("unpack_ns", "Unpacking, all PEs", overlay(Overlay::Unpack).fold(0, Nanos::saturating_add)),
    ] {
        run.fact(key, label, FactValue::Time(time));
    }
    let count = |kind| logs.iter().filter_map(|log| log.counts.get(&kind)).sum();
    for (kind, key, label) in
        [(20, "broadcasts", "Broadcasts"), (21, "multicasts", "Multicasts"), (13, "user_events", "User events")]
    {
        run.count(key, label, count(kind));
    }
    run.warn_count("Times a PE's log was full", count(8), "Each stalled that PE. A larger +logsize avoids it.");
    run.warn_count("Lines that make no sense", logs.iter().map(|log| log.bad_records).sum(), "They are skipped.");
}

/// A phase lasts until the last PE has ended it.
fn add_phases(logs: &[Log], mut start: Nanos, run: &mut RunBuilder) {
    let mut ends = BTreeMap::new();
    for &(phase, time) in logs.iter().flat_map(|log| &log.phase_ends) {
        ends.entry(phase).and_modify(|end: &mut Nanos| *end = time.max(*end)).or_insert(time);
    }
    for (phase, end) in ends {
        run.add_interval(format!("Phase {phase}"), TimeRange::new(std::mem::replace(&mut start, end), end));
    }
}
