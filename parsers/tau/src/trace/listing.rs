//! A trace's records, file by file.

use std::path::PathBuf;
use std::sync::Arc;

use raceway_core::build::{Channel, RunBuilder};
use raceway_core::{LaneId, LoadError, Progress, Run};
use raceway_parsing::records::words::Words;
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::{Definitions, Meaning};
use super::load::{self, Outline};
use super::records::{self, Layout, Record};
use super::thread::message;
use crate::threads;

pub struct File {
    path: PathBuf,
    definitions: Arc<Definitions>,
    /// By node and thread.
    lanes: FxHashMap<(u16, u16), LaneId>,
}

/// Only the records say which threads there are, so they are read once for that.
pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<File>, LoadError> {
    let Outline { files, definitions, warnings, .. } = load::outline(&run.path, progress)?;
    builder.warn_each(warnings);
    let definitions: FxHashMap<_, _> = definitions.into_iter().map(|(path, own)| (path, Arc::new(own))).collect();
    let threads = files.par_iter().map(|(path, _)| {
        let mut threads = FxHashSet::default();
        records::read(path, progress, |record| _ = threads.insert((record.node, record.thread))).map(|_| threads)
    });
    let threads = threads.collect::<Result<Vec<_>, _>>()?;
    let id = |&(node, thread): &(u16, u16)| [node.into(), 0, thread.into()];
    let lanes = threads::add_lanes(threads.iter().flatten().map(id), builder);
    let file = |((path, defined_by), threads): (_, FxHashSet<_>)| File {
        path,
        definitions: definitions[&defined_by].clone(),
        lanes: threads.iter().map(|thread| (*thread, lanes[&id(thread)])).collect(),
    };
    Ok(files.into_iter().zip(threads).map(file).collect())
}

impl Stream for File {
    type State = Layout;
    type Kind = Layout;

    fn content(&self) -> Content<'_> {
        Content::File(&self.path)
    }

    fn only_lane(&self) -> Option<LaneId> {
        self.lanes.values().next().copied().filter(|_| self.lanes.len() == 1)
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<Layout>) -> Result<Damage, LoadError> {
        let piece = |offset, bytes: &[u8], mut layout| visit(offset, bytes, &mut layout);
        let (count, is_cut) = records::for_each_piece(&self.path, progress, piece)?;
        Ok(is_cut.then(|| format!("is cut off after {count} records")))
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], &mut layout: &mut Layout) -> Option<Raw<'a, Layout>> {
        let bytes = rest.split_off(..layout.len())?;
        let Record { node, thread, time, .. } = layout.decode(bytes);
        Some(Raw { time, lane: self.lanes.get(&(node, thread)).copied(), kind: layout, bytes })
    }

    fn describe(&self, raw: Raw<Layout>, text: &mut String) {
        let Record { event, parameter, .. } = raw.kind.decode(raw.bytes);
        let Some((meaning, name)) = self.definitions.get(&event) else {
            return text.show(format_args!("the undefined event {event} = {parameter}"));
        };
        match meaning {
            Meaning::Routine(_) => text.extend([if parameter > 0 { "enter " } else { "leave " }, name]),
            Meaning::Send | Meaning::Receive => {
                let action = if matches!(meaning, Meaning::Send) { "send to" } else { "receive from" };
                let (peer, tag, bytes) = message(parameter);
                text.show(format_args!("{action} node {peer}, tag {tag}, {bytes} bytes"));
            }
            Meaning::UserEvent(_) => text.show(format_args!("user event {name} = {parameter}")),
            Meaning::Counter(_) => text.show(format_args!("counter {name} = {parameter}")),
            Meaning::Close | Meaning::Bookkeeping => text.show(format_args!("{name} {parameter}")),
        }
    }
}

impl Checked for File {
    #[inline]
    fn step(&self, raw: Raw<Layout>) -> Step {
        let Record { event, node, thread, parameter, .. } = raw.kind.decode(raw.bytes);
        let (stack, (peer, tag, _)) = (u64::from(node) << 16 | u64::from(thread), message(parameter));
        match self.definitions.get(&event).map(|&(meaning, _)| meaning) {
            Some(Meaning::Routine(routine)) if parameter > 0 => Step::Enter { stack, routine: routine.0 },
            Some(Meaning::Routine(routine)) => Step::Leave { stack, routine: Some(routine.0) },
            Some(Meaning::Send) => Step::Send(Some(Channel([node.into(), peer, tag, 0]))),
            Some(Meaning::Receive) => Step::Receive(Some(Channel([peer, node.into(), tag, 0]))),
            Some(_) => Step::Other,
            None => Step::Senseless,
        }
    }
}
