//! A picture's tasks as records, each at its start.

use std::collections::BTreeMap;
use std::path::PathBuf;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LoadError, Nanos, Progress, Run};
use raceway_parsing::records::words::{Words, senseless};
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use raceway_parsing::{Compression, Input, text};

use crate::LATEST_START_NS;
use crate::lines::{self, Line, Task};
use crate::picture::Picture;

/// Start and width are rounded apart.
const ROUNDING_NS: Nanos = 1000;

pub struct Tasks {
    path: PathBuf,
    /// Only for its legend.
    picture: Picture,
    lanes: BTreeMap<i64, LaneId>,
}

pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<Tasks>, LoadError> {
    let mut picture = Picture::read(&run.path, builder, progress)?;
    let lanes = std::mem::take(&mut picture.threads).into_keys().zip(run.lane_ids()).collect();
    Ok(vec![Tasks { path: run.path.clone(), picture, lanes }])
}

impl Stream for Tasks {
    /// The time of the latest task.
    type State = Nanos;
    /// `None` for a line that makes no sense.
    type Kind = Option<Task>;

    fn content(&self) -> Content<'_> {
        Content::File(&self.path)
    }

    /// Whether the file is whole was seen when its legend was read.
    fn scan(&self, progress: &Progress, visit: impl Visit<Nanos>) -> Result<Damage, LoadError> {
        Input::open(&self.path, Compression::None, progress)?.scan(0, visit).map(|_| None)
    }

    fn take<'a>(&self, rest: &mut &'a [u8], now: &mut Nanos) -> Option<Raw<'a, Option<Task>>> {
        std::iter::from_fn(|| text::take_line(rest)).find_map(|bytes| match lines::parse(bytes) {
            Some(Line::Task(thread, task)) => {
                *now = task.start.unwrap_or(LATEST_START_NS);
                Some(Raw { time: *now, lane: self.lanes.get(&thread).copied(), kind: Some(task), bytes })
            }
            Some(_) => None,
            None => Some(Raw { time: *now, lane: None, kind: None, bytes }),
        })
    }

    fn describe(&self, record: Raw<Option<Task>>, text: &mut String) {
        let Some(Task { fill, start, duration }) = record.kind else { return senseless(record.bytes, text) };
        text.extend(["task ", &self.picture.name_of(&fill)]);
        match duration {
            Some(duration) => text.show(format_args!(" for {duration} ns")),
            None => text.push_str(" for over 1000 s"),
        }
        text.push_str(if start.is_none() { ", at some time from now on" } else { "" });
    }
}

impl Checked for Tasks {
    const PAIRS_MESSAGES: bool = false;

    fn step(&self, record: Raw<Option<Task>>) -> Step {
        match record.kind {
            Some(Task { start: Some(start), duration, .. }) => {
                Step::BusyUntil(start + duration.unwrap_or(0) - ROUNDING_NS)
            }
            Some(_) => Step::Late,
            None => Step::Senseless,
        }
    }
}
