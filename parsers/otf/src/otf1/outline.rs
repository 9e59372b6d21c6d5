//! What a trace's master file and definitions say.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind, LoadError, Progress};
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::files::{Folder, Kind, Member, master_line};
use crate::clock::GlobalClock;

const USUAL_CLOCK: GlobalClock = GlobalClock::new(1_000_000, 0).unwrap();

pub struct StreamFiles {
    pub number: u32,
    pub events: Member,
    definitions: Member,
}

pub struct Outline {
    pub streams: Vec<StreamFiles>,
    pub markers: Vec<Member>,
    pub definitions: Definitions,
    pub clock: GlobalClock,
    /// Both by process. The master file gives each its stream.
    pub lanes: FxHashMap<u32, LaneId>,
    pub homes: FxHashMap<u32, u32>,
}

impl Outline {
    pub fn read(path: &Path, run: &mut RunBuilder) -> Result<Self, LoadError> {
        let (folder, mut definitions) = (Folder::beside(path)?, Definitions::default());
        let listed = read_master(path, &folder, run)?;
        // The definitions are a small part of the work, so they do not count as progress.
        let damage = definitions.read(&folder.member(0, Kind::Definitions), &Progress::default())?;
        run.warn_each(damage);
        definitions.metadata.iter().for_each(|(name, value)| run.describe(*name, value));
        let clock = definitions.ticks_per_second.and_then(|rate| GlobalClock::new(rate, 0)).unwrap_or(USUAL_CLOCK);

        let homes = listed.iter().flat_map(|(&stream, processes)| processes.iter().map(move |&id| (id, stream)));
        let homes: FxHashMap<_, _> = homes.collect();
        homes.keys().for_each(|&process| _ = definitions.processes.entry(process).or_default());
        if definitions.processes.is_empty() {
            return Err(LoadError::damaged(path, "neither it nor the definitions beside it name a process"));
        }
        let stream = |&number: &u32| {
            let [events, definitions] = [Kind::Events, Kind::Definitions].map(|kind| folder.member(number, kind));
            StreamFiles { number, events, definitions }
        };
        let marker_streams = folder.streams(Kind::Markers).filter(|stream| *stream == 0 || listed.contains_key(stream));
        Ok(Self {
            streams: listed.keys().map(stream).collect(),
            markers: marker_streams.map(|stream| folder.member(stream, Kind::Markers)).collect(),
            lanes: add_lanes(&definitions, run),
            definitions,
            clock,
            homes,
        })
    }

    /// The definitions that a stream sees, and warnings about those of its own.
    pub fn definitions_of(
        &self,
        stream: &StreamFiles,
        progress: &Progress,
    ) -> Result<(Cow<'_, Definitions>, Vec<String>), LoadError> {
        let mut definitions = Cow::Borrowed(&self.definitions);
        let own = stream.definitions.exists().then(|| definitions.to_mut().read(&stream.definitions, progress));
        Ok((definitions, own.transpose()?.unwrap_or_default()))
    }
}

/// By stream, its processes. The master file is written last, so without it the streams are those that have files.
fn read_master(path: &Path, folder: &Folder, run: &mut RunBuilder) -> Result<BTreeMap<u32, Vec<u32>>, LoadError> {
    let (mut streams, mut is_packed, mut is_senseless) = (BTreeMap::new(), false, false);
    let damage = Member::master(path).for_each_line(&Progress::default(), |_, line| {
        is_packed |= line.starts_with(b"i");
        match master_line(line) {
            Some((stream, processes)) => _ = streams.insert(stream, processes),
            None => is_senseless |= !line.is_empty(),
        }
    })?;
    if is_packed {
        return Err(LoadError::unsupported(path, "its streams are packed with IOFSL"));
    }
    if let Some(damage) = damage.or((is_senseless || streams.is_empty()).then(|| "is empty or damaged".into())) {
        run.warn(format!("{} {damage}. All event files of its name are read.", path.display()));
        folder.streams(Kind::Events).for_each(|stream| _ = streams.entry(stream).or_default());
    }
    let unlisted = folder.streams(Kind::Events).filter(|stream| !streams.contains_key(stream));
    run.warn_each(unlisted.map(|stream| {
        let file = folder.member(stream, Kind::Events).path;
        format!("{} is left out, since {} does not list it.", file.display(), path.display())
    }));
    Ok(streams)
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
