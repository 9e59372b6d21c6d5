//! The steps of loading a run's logs.

use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::{MessageEnds, Pairing, RunBuilder, Sieve};
use raceway_core::{Counter, FactValue, LaneId, LoadError, Nanos, Progress, TimeRange};
use raceway_parsing::{Input, RoutineIds};
use rayon::prelude::*;

use super::decode::{Audience, Batch, Decoder, Packing};
use super::files::{self, LogFile};
use super::layers::Layers;
use super::pe::{Log, Pe, Program, Tracks, Traffic};
use crate::sts::Sts;

/// An interval that the program marks is absurd if it ends this long after twice the time of its PE's last record.
const GRACE: Nanos = 60_000_000_000;

struct Outcome {
    lane: LaneId,
    log: Log,
    counters: Vec<Counter>,
    /// Why the file was not read.
    refusal: Option<&'static str>,
    warnings: Vec<String>,
}

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sts = Sts::read(path, run)?;
    let files = files::logs_with_lanes(path, &sts, run)?;
    raceway_parsing::files::expect(progress, files.iter().map(|file| &file.path));

    let layers = Layers::new();
    let decoder = Decoder { sts: &sts, routines: RoutineIds::new(&layers.entries, sts.entry_count()) };
    let mut outcomes = read_all(&files, &decoder, &layers, &run.sieve(), progress)?;
    let refused = files.iter().zip(&outcomes).find_map(|(file, outcome)| Some((file, outcome.refusal?)));
    if let Some((file, cause)) = refused.filter(|_| outcomes.iter().all(|outcome| outcome.log.records == 0)) {
        return Err(LoadError::unsupported(&file.path, cause));
    }
    run.warn_each(outcomes.iter_mut().flat_map(|outcome| outcome.warnings.drain(..)));
    report(&outcomes.iter().map(|outcome| &outcome.log).collect::<Vec<_>>(), run);

    let mut ends = Vec::new();
    for Outcome { lane, log, counters, .. } in outcomes {
        log.unrecorded.into_iter().for_each(|range| run.mark_unrecorded(lane, range));
        run.events.markers.append(&log.annotations.markers);
        run.events.counters.extend(counters);
        ends.push(log.ends);
    }
    layers.finish(run);
    run.events.messages = MessageEnds::matched(ends, Pairing::ById);
    run.count("matched_messages", "Executions tied to their message", run.events.messages.matched.len() as u64);
    Ok(())
}

/// In the order of `files`.
fn read_all(
    files: &[LogFile],
    decoder: &Decoder,
    layers: &Layers,
    sieve: &Sieve,
    progress: &Progress,
) -> Result<Vec<Outcome>, LoadError> {
    let (chosen, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| sieve.lane(file.lane).is_chosen());
    let chosen_pes = (!others.is_empty()).then(|| chosen.iter().map(|file| file.number).collect());
    let (mut traffic, mut outcomes) = (Traffic { chosen_pes, ..Traffic::default() }, Vec::new());
    for files in [chosen, others] {
        let program = Program { sts: decoder.sts, routines: layers.own, sieve, traffic: &traffic };
        let read = |tracks: &mut Tracks, file: &&LogFile| read(file, program, decoder, layers, tracks, progress);
        outcomes.append(&mut files.par_iter().map_init(Tracks::default, read).collect::<Result<Vec<_>, _>>()?);
        traffic.awaited.extend(outcomes.iter_mut().flat_map(|outcome| std::mem::take(&mut outcome.log.awaited)));
    }
    outcomes.sort_by_key(|outcome| outcome.lane);
    Ok(outcomes)
}

fn read(
    &LogFile { number, lane, ref path }: &LogFile,
    program: Program,
    decoder: &Decoder,
    layers: &Layers,
    tracks: &mut Tracks,
    progress: &Progress,
) -> Result<Outcome, LoadError> {
    let mut pe = Pe::new(program, number, lane, tracks);
    let (mut records, mut refusal) = (0, None);
    let ending = Input::open_plain_or_gzip(path, progress)?.parse_lines(
        |piece, batch| decoder.decode(piece, batch),
        |piece, batch: &mut Batch| {
            refusal = piece.is_first().then(|| files::refusal(piece.bytes())).flatten();
            refusal.map_or(Ok(()), |cause| Err(LoadError::unsupported(path, cause)))?;
            records += batch.lines;
            pe.follow(&batch.records);
            Ok(())
        },
    );
    let mut log = Log { records, ..pe.finish() };
    let absurd_times = log.annotations.drop_after(log.last_time * 2 + GRACE) as u64
        + [&mut tracks.entries, &mut tracks.packing].map(|track| track.close(0).absurd_times).iter().sum::<u64>();
    layers.add(lane, tracks, &mut log.annotations, decoder.sts);

    let damage = match refusal {
        Some(cause) => Some(format!("is not read: {cause}. Its lane has no data.")),
        None => (ending?.damage().or((!log.has_ended).then(|| "ends before its PE did".into())))
            .map(|damage| format!("{damage}. The rest of its lane shows as not recorded.")),
    };
    let absurd = (absurd_times > 0)
        .then(|| format!("has times far ahead of their neighbours: {absurd_times}. They are set aside."));
    let senseless = log.senseless_lines.warning(path, "The time around them shows as not recorded.");
    let faults = absurd.into_iter().chain(damage).map(|fault| format!("{} {fault}", path.display()));
    let warnings = senseless.into_iter().chain(faults).collect();
    Ok(Outcome { lane, counters: log.annotations.take_counters(lane, decoder.sts), log, refusal, warnings })
}

fn report(logs: &[&Log], run: &mut RunBuilder) {
    let count = |count: fn(&Log) -> u64| logs.iter().map(|log| count(log)).sum();
    let time =
        |time: fn(&Log) -> Nanos| FactValue::Time(logs.iter().map(|log| time(log)).fold(0, Nanos::saturating_add));
    let end = logs.iter().map(|log| log.last_time).max().unwrap_or(0);
    run.cover(TimeRange::new(0, end));
    let started_up = logs.iter().filter_map(|log| log.started_up).min().unwrap_or(0);
    run.set_main_phase(TimeRange::new(started_up, end));
    run.set_records(count(|log| log.records));
    add_phases(logs, started_up, run);

    run.fact("idle_ns", "Idle, all PEs", time(|log| log.idle.ns));
    run.fact("pack_ns", "Packing, all PEs", time(|log| log.packing[Packing::Pack as usize].ns));
    run.fact("unpack_ns", "Unpacking, all PEs", time(|log| log.packing[Packing::Unpack as usize].ns));
    run.count("broadcasts", "Broadcasts", count(|log| log.sends[Audience::All as usize]));
    run.count("multicasts", "Multicasts", count(|log| log.sends[Audience::Some as usize]));
    run.count("user_events", "User events", count(|log| log.annotations.user_events));
    let remedy = "Each stalled that PE. A larger +logsize avoids it.";
    run.warn_count("Times a PE's log was full", count(|log| log.annotations.flush_count), remedy);
    run.warn_count("Records of unknown kinds", count(|log| log.unknown_records), "They are skipped.");
}

/// A phase lasts until the last PE has ended it.
fn add_phases(logs: &[&Log], mut start: Nanos, run: &mut RunBuilder) {
    let mut ends = BTreeMap::new();
    for &(phase, time) in logs.iter().flat_map(|log| &log.annotations.phase_ends) {
        ends.entry(phase).and_modify(|end: &mut Nanos| *end = time.max(*end)).or_insert(time);
    }
    for (phase, end) in ends {
        run.add_interval(format!("Phase {phase}"), TimeRange::new(std::mem::replace(&mut start, end), end));
    }
}
