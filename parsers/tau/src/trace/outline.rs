//! What is known of a trace before its records are followed: its files, what their ids mean, and its lanes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{LaneId, LoadError, Progress};
use raceway_parsing::files;
use rustc_hash::FxHashSet;

use super::definitions::{self, Definitions, Events, Ids, Meaning};
use super::records::{self, Record};
use super::{defined_node, definitions_of_merged, unmerged_thread};
use crate::threads::{self, ThreadId};

pub struct Member {
    pub path: PathBuf,
    /// `None` for a merged file, whose records say which thread they are of.
    pub thread: Option<ThreadId>,
    /// An index in [`Outline::ids`].
    definitions: usize,
}

pub struct Outline {
    /// There is at least one.
    pub members: Vec<Member>,
    pub events: Events,
    ids: Vec<Ids>,
    pub warnings: Vec<String>,
}

impl Outline {
    /// Also returns the layer with the routines.
    pub fn read(path: &Path, progress: &Progress) -> Result<(Self, LayerBuilder), LoadError> {
        let (members, defining) = members_of(path)?;
        threads::check_count(path, members.len())?;
        files::expect(progress, members.iter().map(|member| &member.path).chain(&defining));
        let Definitions { events, calls, files } =
            definitions::read(&Vec::from_iter(defining.iter().map(|path| &**path)), progress)?;
        let (ids, damage): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        if ids.iter().all(Ids::is_empty) {
            let cause = "it is missing or empty, and the trace's records mean nothing without it";
            return Err(LoadError::unsupported(&defining[0], cause));
        }
        let warnings = defining.iter().zip(damage).filter_map(|(path, damage)| {
            Some(format!("{} {}. Records that it should define are skipped.", path.display(), damage?))
        });
        Ok((Self { members, events, ids, warnings: warnings.collect() }, calls))
    }

    /// `None` for a record that is undefined, or all zeros as after a crash.
    #[inline(always)]
    pub fn meaning(&self, member: &Member, record: Record) -> Option<&(Meaning, Box<str>)> {
        let is_hole = record.time == 0 && record.parameter == 0 && record.event == 0;
        self.events.get(&self.ids[member.definitions], record.event).filter(|_| !is_hole)
    }

    /// Only its records say which threads a merged file has, so it is read once for that.
    pub fn add_lanes(
        &self,
        run: &mut RunBuilder,
        progress: &Progress,
    ) -> Result<BTreeMap<ThreadId, LaneId>, LoadError> {
        let mut all = FxHashSet::from_iter(self.members.iter().filter_map(|member| member.thread));
        for member in self.members.iter().filter(|member| member.thread.is_none()) {
            let parse = |records: records::Records, own: &mut FxHashSet<ThreadId>| {
                let defined = records.iter().filter(|&record| self.meaning(member, record).is_some());
                own.extend(defined.map(Record::thread_id));
            };
            records::read(&member.path, progress, parse, |_, own| {
                all.extend(own.drain());
                threads::check_count(&member.path, all.len())
            })?;
            files::expect(progress, [&member.path]);
        }
        Ok(threads::add_lanes(all, run))
    }
}

/// Also returns the files of definitions.
fn members_of(run: &Path) -> Result<(Vec<Member>, Vec<PathBuf>), LoadError> {
    if run.file_name().and_then(|name| unmerged_thread(name.to_str()?)).is_none() {
        return Ok((vec![Member { path: run.into(), thread: None, definitions: 0 }], vec![definitions_of_merged(run)]));
    }
    let mut files = files::list(files::folder_of(run), unmerged_thread)?;
    if files.is_empty() {
        let cause = "there are no tautrace files. TAU writes them when its buffer is full and at exit";
        return Err(LoadError::unsupported(run, cause));
    }
    let has_node = FxHashSet::from_iter(files.iter().map(|&([node, ..], _)| node));
    let bare_nodes =
        files::list(files::folder_of(run), |name| defined_node(name).filter(|node| !has_node.contains(node)))?;
    let first_thread = |(node, _)| ([node, 0, 0], run.with_file_name(format!("tautrace.{node}.0.0.trc")));
    files.extend(bare_nodes.into_iter().map(first_thread));
    files.sort_by_key(|&(thread, _)| thread);

    let mut nodes = Vec::new();
    let member = |(thread @ [node, ..], path): (ThreadId, _)| {
        nodes.extend((nodes.last() != Some(&node)).then_some(node));
        Member { path, thread: Some(thread), definitions: nodes.len() - 1 }
    };
    let members = files.into_iter().map(member).collect();
    Ok((members, nodes.into_iter().map(|node| run.with_file_name(format!("events.{node}.edf"))).collect()))
}
