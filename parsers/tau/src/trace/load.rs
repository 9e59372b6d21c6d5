//! The steps of loading a trace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raceway_core::build::{LayerBuilder, MessageEnds, Pairing, Repairs, RunBuilder};
use raceway_core::store::Track;
use raceway_core::{Class, Counter, LayerInfo, LoadError, Progress, TIME_LIMIT, TimeRange};
use raceway_parsing::{Names, classes, files};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::definitions::{self, Definitions};
use super::thread::{OpenThread, Thread};
use super::{records, unmerged_thread};
use crate::threads::{self, ThreadId};

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between starting and stopping each of TAU's timers.",
    gap: Some(("Outside all timers", Class::Idle)),
    counts_calls: true,
};

/// What is known before the records are read.
pub struct Outline {
    /// Each file of records, with the file that defines its ids. There is at least one.
    pub files: Vec<(PathBuf, PathBuf)>,
    pub definitions: BTreeMap<PathBuf, Definitions>,
    calls: LayerBuilder,
    value_names: Names,
    pub warnings: Vec<String>,
}

pub fn outline(path: &Path, progress: &Progress) -> Result<Outline, LoadError> {
    let files = files_of(path)?;
    files::expect(progress, files.iter().map(|(records, _)| records));
    let (mut calls, mut value_names) = (LayerBuilder::new(CALLS), Names::default());
    let (mut definitions, mut warnings) = (BTreeMap::new(), Vec::new());
    for (_, path) in &files {
        if !definitions.contains_key(path) {
            let missing = || Ok((Definitions::default(), Some("is missing".to_string())));
            let (read, damage) = if path.exists() {
                definitions::read(path, &mut calls, &mut value_names, progress)
            } else {
                missing()
            }?;
            warnings.extend(
                damage.map(|damage| format!("{} {damage}. Records that it should define are skipped.", path.display())),
            );
            definitions.insert(path.clone(), read);
        }
    }
    if definitions.values().all(Definitions::is_empty) {
        return Err(LoadError::unsupported(
            &files[0].1,
            "it is missing or empty, and the trace's records mean nothing without it",
        ));
    }
    Ok(Outline { files, definitions, calls, value_names, warnings })
}

pub fn load(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let Outline { files, definitions, mut calls, value_names, mut warnings } = outline(path, progress)?;
    let read = files.par_iter().map(|(records, defined_by)| read(records, &definitions[defined_by], progress));
    let (mut all_threads, mut records) = (BTreeMap::new(), 0);
    for (file, (path, _)) in read.collect::<Result<Vec<_>, _>>()?.into_iter().zip(&files) {
        records += file.records;
        let is_cut = file.has_partial_record
            || file.threads.iter().any(|(_, (thread, ..))| !thread.is_closed && thread.undefined_records == 0);
        let cause = "the program was killed, or the copy is incomplete";
        warnings
            .extend(is_cut.then(|| format!("{} ends early, after {} records: {cause}.", path.display(), file.records)));
        all_threads.extend(file.threads);
    }
    let is_damaged = !warnings.is_empty();
    run.warn_each(warnings);
    run.set_records(records);

    let lanes = threads::add_lanes(all_threads.keys().copied(), run);
    let (mut ends, mut all_repairs, mut undefined) = (Vec::new(), Repairs::default(), 0);
    for (id, (mut thread, track, repairs)) in all_threads {
        let lane = lanes[&id];
        run.cover(thread.extent);
        if !thread.is_closed {
            run.mark_unrecorded(
                lane,
                TimeRange::new(if track.span_count() > 0 { thread.extent.end } else { 0 }, TIME_LIMIT),
            );
        }
        calls.set_track(lane, track);
        all_repairs.add(repairs);
        undefined += thread.undefined_records;
        thread.ends.move_to(lane);
        ends.push(thread.ends);
        for (name, values) in thread.values {
            let name = &value_names.texts()[name as usize];
            // TAU stores a run's metadata as user events, which each node raises once as it ends.
            match name.split_once(" | ").or(name.strip_suffix(" |").map(|key| (key, ""))) {
                Some((key, value)) if values.points.len() <= 1 => {
                    run.describe(key, if lane.0 == 0 { value } else { "" })
                }
                _ => {
                    let (name, unit) = (name.clone(), String::new());
                    run.events.counters.push(Counter {
                        name,
                        unit,
                        kind: values.kind,
                        lane: Some(lane),
                        points: values.points,
                    });
                }
            }
        }
    }
    classes::mark_main_phase(&calls, run);
    run.add_layer(calls);
    run.count("unclosed_spans", "Calls still open at the end", all_repairs.unclosed_enters);
    run.report_repairs(Repairs { unclosed_enters: 0, ..all_repairs });
    run.warn_count("Records with an undefined id", undefined, "They are skipped.");
    run.set_messages(MessageEnds::matched(ends, Pairing::InOrder), is_damaged);
    Ok(())
}

fn files_of(run: &Path) -> Result<Vec<(PathBuf, PathBuf)>, LoadError> {
    if run.file_name().and_then(|name| unmerged_thread(name.to_str()?)).is_none() {
        let [own, usual] = [run.with_extension("edf"), run.with_file_name("tau.edf")];
        return Ok(vec![(run.into(), if own.exists() || !usual.exists() { own } else { usual })]);
    }
    let files = files::list(files::folder_of(run), unmerged_thread)?;
    if files.is_empty() {
        return Err(LoadError::unsupported(
            run,
            "there are no tautrace files. TAU writes them when its buffer is full and at exit",
        ));
    }
    Ok(files.into_iter().map(|([node, ..], path)| (path, run.with_file_name(format!("events.{node}.edf")))).collect())
}

struct File {
    threads: Vec<(ThreadId, (Thread, Track, Repairs))>,
    records: u64,
    has_partial_record: bool,
}

fn read(path: &Path, definitions: &Definitions, progress: &Progress) -> Result<File, LoadError> {
    let mut open = FxHashMap::<(u16, u16), Box<OpenThread>>::default();
    let (records, has_partial_record) = records::read(path, progress, |record| {
        let thread = open.entry((record.node, record.thread)).or_insert_with(|| Box::new(OpenThread::new(record.time)));
        thread.add(record, definitions.get(&record.event).map(|&(meaning, _)| meaning));
    })?;
    let threads = open.into_iter().map(|((node, thread), open)| ([node.into(), 0, thread.into()], open.finish()));
    Ok(File { threads: threads.collect(), records, has_partial_record })
}
