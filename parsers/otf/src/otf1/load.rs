//! The steps of loading a trace.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use raceway_core::build::{LayerBuilder, MessageEnds, Pairing, Repairs, RunBuilder};
use raceway_core::{Class, Counter, CounterKind, LaneId, LaneKind, LayerInfo, LoadError, Marker, MarkerKind, Progress};
use raceway_core::{TIME_LIMIT, TimeRange};
use raceway_parsing::{classes, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::events::{Counts, Process, Stream, Trace};
use super::files::{Member, master_line};
use super::values::record;
use crate::clock::GlobalClock;

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between entering and leaving each instrumented function.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

const USUAL_CLOCK: GlobalClock = GlobalClock::new(1_000_000, 0).unwrap();

/// By stream, its processes.
type Streams = BTreeMap<u32, Vec<u32>>;

/// What a trace's master file and global definitions say.
pub struct Outline {
    pub streams: Streams,
    pub definitions: Definitions,
    pub clock: GlobalClock,
    pub lanes: FxHashMap<u32, LaneId>,
}

pub fn outline(path: &Path, run: &mut RunBuilder) -> Result<Outline, LoadError> {
    let (streams, mut definitions) = (read_master(path, run)?, Definitions::default());
    // The definitions are a small part of the work, so they do not count as progress.
    let damage = Member::find(path, 0, "def").for_each_line(&Progress::default(), |line| _ = definitions.add(line))?;
    run.warn_each(damage.map(|damage| format!("{damage}. Names and the clock's rate may be missing.")));
    definitions.metadata.iter().for_each(|(name, value)| run.describe(*name, value));
    let clock = definitions.ticks_per_second.and_then(|rate| GlobalClock::new(rate, 0)).unwrap_or(USUAL_CLOCK);
    streams.values().flatten().for_each(|&process| _ = definitions.processes.entry(process).or_default());
    Ok(Outline { streams, clock, lanes: add_lanes(&definitions, run), definitions })
}

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let Outline { streams, definitions, clock, lanes } = outline(path, run)?;
    let members: Vec<_> = streams.keys().map(|&stream| Member::find(path, stream, "events")).collect();
    raceway_parsing::files::expect(progress, members.iter().map(|member| &member.path));

    let calls = Mutex::new(LayerBuilder::new(CALLS));
    let trace = Trace { clock, lanes: &lanes, calls: &calls };
    let numbers: Vec<_> = streams.keys().copied().collect();
    let read = numbers.par_iter().zip(&members).with_max_len(1);
    let read = read.map(|(&stream, events)| {
        read_stream(&trace, &definitions, &Member::find(path, stream, "def"), events, progress)
    });
    let read = read.collect::<Result<Vec<_>, _>>()?;
    let is_damaged = read.iter().any(|stream| stream.damage.is_some());
    run.warn_each(
        read.iter()
            .filter_map(|stream| Some(format!("{}. What is lost shows as not recorded.", stream.damage.as_ref()?))),
    );
    report(&read, clock, run);

    let mut calls = calls.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (mut ends, mut repairs) = (Vec::new(), Repairs::default());
    for (mut stream, listed) in read.into_iter().zip(streams.values()) {
        for lane in listed.iter().map(|process| lanes[process]).filter(|_| stream.damage.is_some()) {
            let last = stream.processes.iter().find(|process| process.lane == lane).and_then(|process| process.extent);
            run.mark_unrecorded(lane, TimeRange::new(last.map_or(-TIME_LIMIT, |extent| extent.end), TIME_LIMIT));
        }
        for mut process in stream.processes {
            process.extent.into_iter().for_each(|extent| run.cover(extent));
            repairs.add(process.track.close(process.extent.unwrap_or_default().end));
            calls.set_track(process.lane, process.track.finish());
            run.events.collectives.append(&mut process.collectives);
        }
        run.events.counters.append(&mut stream.counters);
        ends.push(stream.ends);
    }
    run.events.collectives.sort_by_key(|collective| (collective.lane, collective.start));
    classes::mark_main_phase(&calls, run);
    run.add_layer(calls);
    run.report_repairs(repairs);
    run.set_messages(MessageEnds::matched(ends, Pairing::InOrder), is_damaged);
    let marker_files = [0].into_iter().chain(numbers.into_iter().filter(|&stream| stream != 0));
    read_markers(marker_files.map(|stream| Member::find(path, stream, "marker")), clock, &lanes, run, progress)
}

fn read_master(path: &Path, run: &mut RunBuilder) -> Result<Streams, LoadError> {
    let content = std::fs::read(path).map_err(LoadError::reading(path))?;
    let content = text::without_bom(&content);
    if text::lines(content).any(|line| line.starts_with(b"i")) {
        return Err(LoadError::unsupported(path, "its streams are packed with IOFSL"));
    }
    run.warn_each(
        (!content.ends_with(b"\n")).then(|| format!("{} is cut off. Streams may be missing.", path.display())),
    );
    Ok(text::lines(content).filter_map(master_line).collect())
}

/// A process with threads or GPU streams is a group of them and itself.
fn add_lanes(definitions: &Definitions, run: &mut RunBuilder) -> FxHashMap<u32, LaneId> {
    let processes = &definitions.processes;
    let name = |id: u32| processes[&id].name.clone().unwrap_or_else(|| format!("process {id}"));
    let mut families = BTreeMap::<u32, Vec<u32>>::new();
    for (&id, process) in processes {
        families
            .entry(process.parent.filter(|parent| processes.contains_key(parent)).unwrap_or(id))
            .or_default()
            .push(id);
    }
    let mut lanes = FxHashMap::default();
    for (head, members) in families {
        let group = (members.len() > 1).then(|| run.add_group(name(head), None));
        for id in members {
            let kind = if name(id).starts_with("CUDA[") { LaneKind::Accelerator } else { LaneKind::Cpu };
            lanes.insert(id, run.add_lane(name(id), kind, group));
        }
    }
    lanes
}

struct ReadStream {
    processes: Vec<Process>,
    counters: Vec<Counter>,
    ends: MessageEnds,
    counts: Counts,
    damage: Option<String>,
}

/// The definitions that a stream sees, and what is wrong with its `own`.
pub fn with_own<'a>(
    global: &'a Definitions,
    own: &Member,
    progress: &Progress,
) -> Result<(Cow<'a, Definitions>, Option<String>), LoadError> {
    let mut definitions = Cow::Borrowed(global);
    let damage = own.exists().then(|| own.for_each_line(progress, |line| _ = definitions.to_mut().add(line)));
    Ok((definitions, damage.transpose()?.flatten()))
}

fn read_stream(
    trace: &Trace,
    global: &Definitions,
    own: &Member,
    events: &Member,
    progress: &Progress,
) -> Result<ReadStream, LoadError> {
    let (definitions, damage) = with_own(global, own, progress)?;
    let mut stream = Stream::new(trace, &definitions);
    let damage = events.for_each_line(progress, |line| stream.add(line))?.or(damage);

    let mut counters = Vec::new();
    for process in &mut stream.processes {
        for (id, values) in std::mem::take(&mut process.counters) {
            let defined = definitions.counters.get(&id);
            let mut points: Vec<_> =
                values.into_iter().map(|(time, bits)| (time, defined.map_or(bits as f64, |d| d.value(bits)))).collect();
            points.sort_by_key(|&(time, _)| time);
            let (name, unit) =
                defined.map_or_else(|| (format!("counter {id}"), String::new()), |d| (d.name.clone(), d.unit.clone()));
            counters.push(Counter {
                name,
                unit,
                kind: defined.map_or(CounterKind::Level, |d| d.kind()),
                lane: Some(process.lane),
                points,
            });
        }
    }
    Ok(ReadStream { processes: stream.processes, counters, ends: stream.ends, counts: stream.counts, damage })
}

fn report(streams: &[ReadStream], clock: GlobalClock, run: &mut RunBuilder) {
    let sum = |count: fn(&ReadStream) -> u64| streams.iter().map(count).sum();
    run.set_records(sum(|stream| stream.counts.records));
    run.count("ticks_per_second", "Clock ticks per second", clock.ticks_per_second);
    run.count(
        "metric_values",
        "Counter values",
        sum(|stream| stream.counters.iter().map(|c| c.points.len() as u64).sum()),
    );
    run.count("rma_transfers", "One-sided transfers", sum(|stream| stream.counts.rma_transfers));
    run.warn_count(
        "Lines that make no sense, or are of no known process",
        sum(|s| s.counts.bad_records),
        "They are skipped.",
    );
}

fn read_markers(
    members: impl Iterator<Item = Member>,
    clock: GlobalClock,
    lanes: &FxHashMap<u32, LaneId>,
    run: &mut RunBuilder,
    progress: &Progress,
) -> Result<(), LoadError> {
    let mut count = 0;
    for member in members.filter(Member::exists) {
        let mut add = |line: &[u8]| {
            let (b"MS" | b"MARKERSPOT", mut v) = record(line) else { return None };
            let (_kind, time, lane, text) =
                (v.id()?, clock.nanos(v.number()?), lanes.get(&v.id()?).copied(), v.text()?);
            run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane, text: &text });
            Some(1)
        };
        let damage = member.for_each_line(progress, |line| count += add(line).unwrap_or(0))?;
        run.warn_each(damage.map(|damage| format!("{damage}. Some markers are missing.")));
    }
    run.count("markers", "Markers", count);
    Ok(())
}
