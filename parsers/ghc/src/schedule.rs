//! What one capability did, as slices of time that follow each other without overlap.

use std::ops::Range;

use raceway_core::store::{BLOCK_LEN, Column, ColumnBuilder};
use raceway_core::{Nanos, TimeRange};

use crate::source::ThreadKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Running(ThreadKey),
    /// The log does not say until when a thread ran or a collection lasted.
    Unfinished,
    /// START and STOP messages came while no thread was known to run, as they do when scheduler events are off.
    Unscheduled,
    Collecting,
    /// An Eden machine reads its inbox.
    Receiving,
}

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub activity: Activity,
    pub range: TimeRange,
}

/// The number and total length of spans.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanSum {
    pub count: u64,
    pub ns: Nanos,
}

impl SpanSum {
    pub fn add(&mut self, start: Option<Nanos>, end: Nanos) {
        self.count += u64::from(start.is_some());
        self.ns += end - start.unwrap_or(end);
    }
}

#[derive(Debug, Default)]
pub struct SlicesBuilder {
    columns: [ColumnBuilder; 3],
    len: u32,
}

impl SlicesBuilder {
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline]
    pub fn push(&mut self, Slice { activity, range }: Slice) {
        let code = match activity {
            // A thread's log is the capability's, and would only make the column wider.
            Activity::Running(thread) => (thread as u32).into(),
            Activity::Unfinished => -1,
            Activity::Unscheduled => -2,
            Activity::Collecting => -3,
            Activity::Receiving => -4,
        };
        self.columns
            .iter_mut()
            .zip([range.start, range.duration(), code])
            .for_each(|(column, value)| column.push(value));
        self.len += 1;
    }

    pub fn finish(self) -> [Column; 3] {
        self.columns.map(ColumnBuilder::finish)
    }
}

#[derive(Debug)]
pub struct Schedule {
    /// Start, duration and activity.
    pub slices: [Column; 3],
    /// The key of thread 0 of its log.
    pub first_thread: ThreadKey,
    /// These are of all its slices, with those outside the part that is loaded.
    pub extent: Option<TimeRange>,
    pub has_spans: bool,
    pub running: SpanSum,
    pub collecting: SpanSum,
}

impl Schedule {
    pub fn len(&self) -> usize {
        self.slices[0].len()
    }

    pub fn slices(&self) -> Slices<'_> {
        Slices { schedule: self, unpacked: Vec::new(), next: 0 }
    }

    fn unpack(&self, rows: Range<usize>, slices: &mut Vec<Slice>) {
        Column::scan(self.slices.each_ref(), rows, |[starts, durations, codes]| {
            slices.extend(starts.iter().zip(durations).zip(codes).map(|((&start, duration), &code)| {
                let activity = match code {
                    0.. => Activity::Running(self.first_thread | code as ThreadKey),
                    -1 => Activity::Unfinished,
                    -2 => Activity::Unscheduled,
                    -3 => Activity::Collecting,
                    _ => Activity::Receiving,
                };
                Slice { activity, range: TimeRange { start, end: start + duration } }
            }));
        });
    }
}

pub struct Slices<'a> {
    schedule: &'a Schedule,
    /// The block of rows that the latest slice is in.
    unpacked: Vec<Slice>,
    next: usize,
}

impl Slices<'_> {
    pub fn taken(&self) -> usize {
        self.next
    }
}

impl Iterator for Slices<'_> {
    type Item = Slice;

    #[inline]
    fn next(&mut self) -> Option<Slice> {
        if self.next.is_multiple_of(BLOCK_LEN) {
            self.unpacked.clear();
            self.schedule.unpack(self.next..self.schedule.len().min(self.next + BLOCK_LEN), &mut self.unpacked);
        }
        self.unpacked.get(self.next % BLOCK_LEN).copied().inspect(|_| self.next += 1)
    }
}
