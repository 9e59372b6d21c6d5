//! A trace's records, file by file.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use raceway_core::build::{Channel, RunBuilder};
use raceway_core::{LaneId, LoadError, Progress, Run};
use raceway_parsing::records::words::Words;
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};

use super::definitions::{Meaning, open_if_there};
use super::outline::{Member, Outline};
use super::records::{self, Layout, Record};
use super::thread::message;
use crate::threads::ThreadId;

pub struct File {
    trace: Arc<(Outline, BTreeMap<ThreadId, LaneId>)>,
    /// An index in the outline's members.
    member: usize,
    only_lane: Option<LaneId>,
}

pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<File>, LoadError> {
    let (mut outline, _) = Outline::read(&run.path, progress)?;
    builder.warn_each(outline.warnings.drain(..));
    let lanes = outline.add_lanes(builder, progress)?;
    let trace = Arc::new((outline, lanes));
    let file = |(member, own): (usize, &Member)| File {
        trace: trace.clone(),
        member,
        only_lane: own.thread.map(|thread| trace.1[&thread]),
    };
    Ok(trace.0.members.iter().enumerate().map(file).collect())
}

impl File {
    fn member(&self) -> &Member {
        &self.trace.0.members[self.member]
    }

    #[inline]
    fn meaning(&self, record: Record) -> Option<&(Meaning, Box<str>)> {
        self.trace.0.meaning(self.member(), record)
    }
}

impl Stream for File {
    type State = Layout;
    type Kind = Layout;

    fn content(&self) -> Content<'_> {
        Content::File(&self.member().path)
    }

    fn only_lane(&self) -> Option<LaneId> {
        self.only_lane
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<Layout>) -> Result<Damage, LoadError> {
        let Some(input) = open_if_there(&self.member().path, progress)? else { return Ok(Some("is missing".into())) };
        let (layout, mut count) = (OnceLock::new(), 0);
        let ending = input.for_each_records(records::cut(&layout), |offset, bytes| {
            if let Some(&Some(mut layout)) = layout.get() {
                count += bytes.len() / layout.len();
                visit(offset, bytes, &mut layout);
            }
        })?;
        Ok((count == 0 || !ending.tail.is_empty()).then(|| format!("is cut off after {count} records")))
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], &mut layout: &mut Layout) -> Option<Raw<'a, Layout>> {
        let bytes = rest.split_off(..layout.len())?;
        let record = layout.decode(bytes);
        let lane = self.only_lane.or_else(|| self.trace.1.get(&record.thread_id()).copied());
        Some(Raw { time: record.time, lane, kind: layout, bytes })
    }

    fn describe(&self, raw: Raw<Layout>, text: &mut String) {
        let record @ Record { event, parameter, .. } = raw.kind.decode(raw.bytes);
        let Some((meaning, name)) = self.meaning(record) else {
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
            Meaning::Close | Meaning::Bookkeeping | Meaning::Unknown => text.show(format_args!("{name} {parameter}")),
        }
    }
}

impl Checked for File {
    #[inline]
    fn step(&self, raw: Raw<Layout>) -> Step {
        let record @ Record { node, thread, parameter, .. } = raw.kind.decode(raw.bytes);
        let (stack, (peer, tag, _)) = (u64::from(node) << 16 | u64::from(thread), message(parameter));
        match self.meaning(record).map(|&(meaning, _)| meaning) {
            Some(Meaning::Routine(routine)) if parameter > 0 => Step::Enter { stack, routine: routine.0 },
            Some(Meaning::Routine(routine)) => Step::Leave { stack, routine: Some(routine.0) },
            Some(Meaning::Send) => Step::Send(Some(Channel([node.into(), peer, tag, 0]))),
            Some(Meaning::Receive) => Step::Receive(Some(Channel([peer, node.into(), tag, 0]))),
            Some(_) => Step::Other,
            None => Step::Senseless,
        }
    }
}
