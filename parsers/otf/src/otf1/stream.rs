//! Reads one stream, and hands its records to their processes.

use std::borrow::Cow;
use std::sync::Mutex;

use raceway_core::build::{Crossing, LayerBuilder, Sieve, TrackBuilder};
use raceway_core::{LoadError, Nanos, Progress, TIME_LIMIT, TimeRange};
use raceway_parsing::{Rejects, RoutineIds};
use rustc_hash::FxHashMap;

use super::decode::{Batch, Decoder, Kind};
use super::definitions::Definitions;
use super::files::Member;
use super::outline::{Outline, StreamFiles};
use super::process::{Finished, Process};

/// What all streams share.
pub struct Trace<'a> {
    pub outline: &'a Outline,
    pub sieve: Sieve,
    pub calls: &'a Mutex<LayerBuilder>,
    /// For the global definitions.
    pub routines: RoutineIds<'a>,
}

pub struct Outcome {
    pub processes: Vec<Finished>,
    pub unknown_records: u64,
    /// Whether events may be missing.
    pub is_damaged: bool,
    pub warnings: Vec<String>,
}

struct Stream<'a> {
    trace: &'a Trace<'a>,
    definitions: &'a Definitions,
    number: u32,
    /// Builders that earlier streams have left.
    spare_tracks: &'a mut Vec<TrackBuilder>,
    processes: Vec<Process<'a>>,
    /// By id, an index in `processes`.
    indexes: FxHashMap<u32, usize>,
    /// `None` until a line names a process of this stream.
    current: Option<usize>,
    /// How many times events may have been lost.
    losses: u64,
    senseless_lines: Rejects,
    unknown_records: u64,
}

pub fn read(
    trace: &Trace,
    files: &StreamFiles,
    spare_tracks: &mut Vec<TrackBuilder>,
    progress: &Progress,
) -> Result<Outcome, LoadError> {
    let (definitions, own_damage) = trace.outline.definitions_of(files, progress)?;
    let own_routines =
        matches!(definitions, Cow::Owned(_)).then(|| RoutineIds::new(trace.calls, definitions.function_count()));
    let (definitions, routines) = (&*definitions, own_routines.as_ref().unwrap_or(&trace.routines));
    let decoder = Decoder { clock: trace.outline.clock, definitions, routines };

    let (processes, indexes, current, losses, senseless_lines, unknown_records) = Default::default();
    let number = files.number;
    let mut stream = Stream {
        trace,
        definitions,
        number,
        spare_tracks,
        processes,
        indexes,
        current,
        losses,
        senseless_lines,
        unknown_records,
    };
    let (mut untimed, mut time) = (Batch::default(), Nanos::default());
    let damage = files.events.read(progress, |input| {
        input.parse_lines(
            |piece, batch| decoder.decode(piece.bytes(), None, batch),
            |piece, batch: &mut Batch| {
                decoder.decode(&piece.bytes()[..batch.untimed_len], Some(time), &mut untimed);
                [&untimed, batch].into_iter().for_each(|batch| stream.follow(batch, piece.offset()));
                time = batch.time.or(untimed.time).unwrap_or(time);
                Ok(())
            },
        )
    })?;
    let mut outcome = stream.finish(&files.events, damage);
    outcome.warnings.extend(own_damage);
    Ok(outcome)
}

impl Stream<'_> {
    fn follow(&mut self, Batch { crossings, records, .. }: &Batch, offset: u64) {
        let (mut followed, mut line_offset) = (0, offset);
        for record in records {
            self.add_crossings(&crossings[followed..record.place as usize], line_offset);
            (followed, line_offset) = (record.place as usize, offset + u64::from(record.offset));
            match (&record.kind, self.current) {
                (&Kind::Process(id), _) => {
                    self.current = self.indexes.get(&id).copied().or_else(|| self.add_process(id))
                }
                (Kind::Event(event), Some(index)) => self.processes[index].add_event(record.time, event, self.losses),
                (Kind::Unknown, _) => self.unknown_records += 1,
                (Kind::Event(_) | Kind::Senseless, _) => self.lose(line_offset),
            }
        }
        self.add_crossings(&crossings[followed..], line_offset);
    }

    /// `offset` is that of the record before them.
    #[inline(always)]
    fn add_crossings(&mut self, crossings: &[Crossing], offset: u64) {
        match self.current {
            Some(index) => self.processes[index].add_crossings(crossings, self.losses),
            None => crossings.iter().for_each(|_| self.lose(offset)),
        }
    }

    #[cold]
    fn lose(&mut self, offset: u64) {
        self.senseless_lines.add(offset);
        self.losses += 1;
    }

    /// `None` for one that nothing defines, or that is another stream's.
    #[cold]
    fn add_process(&mut self, id: u32) -> Option<usize> {
        let Outline { lanes, homes, .. } = self.trace.outline;
        let lane = *lanes.get(&id).filter(|_| homes.get(&id).is_none_or(|&home| home == self.number))?;
        let track = self.spare_tracks.pop().unwrap_or_default();
        self.indexes.insert(id, self.processes.len());
        self.processes.push(Process::new(self.trace, self.definitions, id, lane, track));
        Some(self.processes.len() - 1)
    }

    fn finish(self, file: &Member, damage: Option<String>) -> Outcome {
        let mut processes = Vec::new();
        for process in self.processes {
            let (finished, track) = process.finish(self.losses);
            processes.extend(finished);
            *self.spare_tracks = vec![track];
        }
        if damage.is_some() {
            processes.iter_mut().for_each(|p| p.unrecorded.push(TimeRange::new(p.extent.end, TIME_LIMIT)));
        }
        // The writer ends each buffer with a whole line, so that is how the file of a killed program ends.
        let has_open_calls = self.losses == 0 && processes.iter().any(|process| process.repairs.unclosed_enters > 0);
        let is_damaged = damage.is_some() || self.losses > 0;
        let damage = damage.or(has_open_calls.then(|| "ends while calls are open".into()));
        let damage = damage.or(processes.is_empty().then(|| "has no events".into()));
        let cut = damage.map(|damage| format!("{} {damage}. What is lost shows as not recorded.", file.path.display()));
        let effect = "The time around them shows as not recorded, and later calls may be nested wrongly.";
        let warnings = self.senseless_lines.warning(&file.path, effect).into_iter().chain(cut).collect();
        Outcome { processes, unknown_records: self.unknown_records, is_damaged, warnings }
    }
}
