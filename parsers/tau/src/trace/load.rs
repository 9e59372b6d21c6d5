//! The steps of loading a trace.

use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::{MessageEnds, Pairing, Repairs, RunBuilder, Sieve};
use raceway_core::{Counter, LaneId, LoadError, Progress, TIME_LIMIT, TimeRange};
use raceway_parsing::{Losses, Skipped, classes};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::Meaning;
use super::outline::{Member, Outline};
use super::records::{self, Records};
use super::thread::{OpenThread, Step, Thread};
use crate::threads::{self, ThreadId};

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let (mut outline, mut calls) = Outline::read(path, progress)?;
    classes::mark_main_phase(&calls, run);
    // A merged file takes a reading of its own to tell its lanes, which only a choice of lanes needs beforehand.
    let has_choice = threads::are_chosen(run);
    let mut lanes = if has_choice { outline.add_lanes(run, progress)? } else { BTreeMap::new() };
    let choice = Choice::new(run.sieve(), &lanes);
    let files = outline.members.par_iter().map(|member| File::read(member, &outline, &choice, progress));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    if !has_choice {
        lanes = threads::add_lanes(files.iter().flat_map(|file| &file.threads).map(|thread| thread.id), run);
    }

    let warnings = files.iter().zip(&outline.members).flat_map(|(file, member)| file.warnings(&member.path));
    outline.warnings.extend(warnings);
    let missing = threads::missing_nodes(path, &lanes);
    let is_damaged = !outline.warnings.is_empty() || missing.is_some();
    run.warn_each(outline.warnings);
    run.warn_each(missing);
    run.set_records(files.iter().map(|file| file.records).sum());

    let (mut ends, mut repairs) = (Vec::new(), Repairs::default());
    for File { threads, losses, .. } in files {
        for mut thread in threads {
            // A thread is new if the file has grown since its first reading.
            let Some(&lane) = lanes.get(&thread.id) else { continue };
            thread.extent.into_iter().for_each(|extent| run.cover(extent));
            let known_until = thread.extent.filter(|_| thread.track.extent().is_some()).map_or(0, |extent| extent.end);
            let rest = (!thread.is_closed).then(|| TimeRange::new(known_until, TIME_LIMIT));
            losses.ranges.iter().copied().chain(rest).for_each(|lost| run.mark_unrecorded(lane, lost));
            calls.set_track(lane, thread.track);
            repairs.add(thread.repairs);
            thread.ends.move_to(lane);
            ends.push(thread.ends);
            for values in thread.values {
                let name = &outline.events.value_names.texts()[values.name as usize];
                // TAU stores a run's metadata as user events, which each node raises once as it ends.
                match name.split_once(" | ").or(name.strip_suffix(" |").map(|key| (key, ""))) {
                    Some((key, value)) if values.count <= 1 => run.describe(key, if lane.0 == 0 { value } else { "" }),
                    _ => {
                        let (name, unit, kind) = (name.clone(), String::new(), values.kind);
                        run.events.counters.push(Counter {
                            name,
                            unit,
                            kind,
                            lane: Some(lane),
                            points: values.finish(),
                        });
                    }
                }
            }
        }
    }
    run.add_layer(calls);
    run.count("unclosed_spans", "Calls still open at the end", repairs.unclosed_enters);
    run.report_repairs(Repairs { unclosed_enters: 0, ..repairs });
    run.set_messages(MessageEnds::matched(ends, Pairing::InOrder), is_damaged);
    Ok(())
}

/// What to keep of each thread.
struct Choice<'a> {
    sieve: Sieve,
    /// Empty if all are chosen.
    lanes: &'a BTreeMap<ThreadId, LaneId>,
    /// Those with a chosen lane, in the 16 bits that a message has for them.
    nodes: FxHashSet<u16>,
}

impl<'a> Choice<'a> {
    fn new(sieve: Sieve, lanes: &'a BTreeMap<ThreadId, LaneId>) -> Self {
        let chosen = lanes.iter().filter(|&(_, &lane)| sieve.lane(lane).is_chosen());
        Self { nodes: chosen.map(|(&[node, ..], _)| node as u16).collect(), sieve, lanes }
    }

    fn open(&self, id @ [node, ..]: ThreadId) -> OpenThread<'_> {
        let peers = Some(&self.nodes).filter(|nodes| !self.lanes.is_empty() && !nodes.contains(&(node as u16)));
        OpenThread::new(id, self.sieve.lane(self.lanes.get(&id).copied()), peers)
    }
}

#[derive(Default)]
struct File {
    threads: Vec<Thread>,
    records: u64,
    losses: Losses,
    skipped: Skipped,
    end: records::End,
}

impl File {
    fn read(member: &Member, outline: &Outline, choice: &Choice, progress: &Progress) -> Result<Self, LoadError> {
        let (mut file, mut open, mut indexes) = (Self::default(), Vec::new(), FxHashMap::default());
        open.extend(member.thread.map(|id| choice.open(id)));
        let parse = |records: Records, steps: &mut Vec<Step>| {
            steps.clear();
            steps.extend(
                records.iter().map(|record| Step::new(record, outline.meaning(member, record).map(|own| own.0))),
            );
        };
        let consume = |records: Records, steps: &mut Vec<Step>| {
            for (number, step) in (file.records..).zip(&*steps) {
                let Some(meaning) = step.meaning else {
                    file.skipped.senseless.add(records.offset_of(number));
                    file.losses.lose_record();
                    continue;
                };
                file.losses.keep_record(step.time);
                if let Meaning::Unknown = meaning {
                    file.skipped.unknown.add(records.offset_of(number));
                }
                let add = || {
                    open.push(choice.open(step.thread_id()));
                    open.len() - 1
                };
                let index = if member.thread.is_some() { 0 } else { *indexes.entry(step.thread).or_insert_with(add) };
                open[index].add(step, meaning);
            }
            file.records += steps.len() as u64;
            threads::check_count(&member.path, open.len())
        };
        file.end = records::read(&member.path, progress, parse, consume)?;
        file.threads = open.into_par_iter().map(OpenThread::finish).collect();
        file.threads.sort_by_key(|thread| thread.id);
        Ok(file)
    }

    fn warnings(&self, path: &Path) -> impl Iterator<Item = String> {
        let (skipped, path) = (self.skipped.warnings(path, "records"), path.display());
        // Without its definitions, the record that ends a thread means nothing.
        let is_unclosed = self.threads.iter().any(|thread| !thread.is_closed)
            && (self.losses.now.is_some() || !self.skipped.has_senseless());
        let cause = "the program was killed, or the copy is incomplete";
        let ending = match self.end {
            records::End::Missing => Some(format!("{path} is missing, so nothing is known of its thread.")),
            records::End::Whole if !is_unclosed => None,
            _ => Some(format!("{path} ends early, after {} records: {cause}.", self.records)),
        };
        ending.into_iter().chain(skipped)
    }
}
