//! What one capability did, as slices of time that follow each other without overlap.

use std::ops::Range;

use raceway_core::build::TrackBuilder;
use raceway_core::store::{Column, ColumnBuilder, Track};
use raceway_core::{Nanos, TimeRange};

use crate::layers::GcPhases;
use crate::source::{Placement, ThreadKey};

/// A record that changes what a capability is doing.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Run(u32),
    Stop,
    GcStart,
    GcEnd,
    GcWork,
    GcIdle,
    GcDone,
    ReceiveStart,
    ReceiveEnd,
    /// A START message, with the number of its label.
    Start(u32),
    /// A STOP message.
    Finish(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Running(ThreadKey),
    /// A thread ran, but the log does not say until when. Only its START and STOP messages count.
    RunningUnfinished(ThreadKey),
    /// START and STOP messages came while no thread was known to run, as they do when scheduler events are off.
    Unscheduled,
    Collecting,
    /// An Eden machine reads its inbox.
    Receiving,
}

impl Activity {
    fn code(self) -> i64 {
        match self {
            Self::Running(thread) => (thread as i64) << 3,
            Self::RunningUnfinished(thread) => (thread as i64) << 3 | 1,
            Self::Unscheduled => 2,
            Self::Collecting => 3,
            Self::Receiving => 4,
        }
    }

    fn from_code(code: i64) -> Self {
        match code & 7 {
            0 => Self::Running((code >> 3) as ThreadKey),
            1 => Self::RunningUnfinished((code >> 3) as ThreadKey),
            2 => Self::Unscheduled,
            3 => Self::Collecting,
            _ => Self::Receiving,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Slice {
    pub activity: Activity,
    pub range: TimeRange,
    /// The START and STOP messages in it.
    pub brackets: Range<usize>,
}

/// A START or STOP message.
#[derive(Clone, Copy, Debug)]
pub struct Bracket {
    pub time: Nanos,
    pub label: u32,
    pub is_start: bool,
}

/// The number and total length of spans.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanSum {
    pub count: u64,
    pub ns: Nanos,
}

impl SpanSum {
    fn add(&mut self, start: Option<Nanos>, end: Nanos) {
        self.count += u64::from(start.is_some());
        self.ns += end - start.unwrap_or(end);
    }
}

#[derive(Debug)]
pub struct Schedule {
    /// Start, duration, activity and the end of its brackets.
    slices: [Column; 4],
    /// Time, and label with a flag for START.
    brackets: [Column; 2],
    /// What turns the code of a thread's slice into that of its key.
    machine_bits: i64,
    pub running: SpanSum,
    pub collecting: SpanSum,
}

impl Schedule {
    pub fn slices(&self) -> impl Iterator<Item = Slice> {
        let mut first_bracket = 0;
        (0..self.slices[0].len()).map(move |row| {
            let [starts, durations, codes, bracket_ends] = &self.slices;
            let (start, duration, code, bracket_end) =
                (starts.get(row), durations.get(row), codes.get(row), bracket_ends.get(row));
            let brackets = std::mem::replace(&mut first_bracket, bracket_end as usize)..bracket_end as usize;
            Slice {
                activity: Activity::from_code(code | self.machine_bits),
                range: TimeRange { start, end: start + duration },
                brackets,
            }
        })
    }

    pub fn bracket_count(&self) -> usize {
        self.brackets[0].len()
    }

    #[inline(always)]
    pub fn bracket(&self, index: usize) -> Bracket {
        let code = self.brackets[1].get(index);
        Bracket { time: self.brackets[0].get(index), label: (code >> 1) as u32, is_start: code & 1 == 1 }
    }
}

/// Follows a capability's actions from block to block.
///
/// A run span lasts from "run" to the next "stop". A collection lasts from its start to its end, or to the next "run".
/// A span that never ends adds no time. Collecting comes first where the two overlap.
#[derive(Debug, Default)]
pub struct ScheduleBuilder {
    slices: [ColumnBuilder; 4],
    brackets: [ColumnBuilder; 2],
    bracket_count: i64,
    now: Nanos,

    /// The slice in the making, and its start.
    current: Option<(Activity, Nanos)>,
    /// What goes on when the collection ends.
    interrupted: Option<Activity>,
    running_since: Option<Nanos>,
    collecting_since: Option<Nanos>,
    running: SpanSum,
    collecting: SpanSum,
    /// Made when first needed: a damaged log can claim 65,535 capabilities.
    phases: Option<Box<TrackBuilder>>,
}

impl ScheduleBuilder {
    /// `labels` turns the block's label numbers into the log's.
    pub fn add(&mut self, actions: &[(Nanos, Action)], labels: &[u32], phases: GcPhases) {
        for &(time, action) in actions {
            match action {
                Action::Start(label) => self.add_bracket(time, labels[label as usize], true),
                Action::Finish(label) => self.add_bracket(time, labels[label as usize], false),
                _ => self.change(time, action, phases),
            }
        }
    }

    #[inline]
    fn add_bracket(&mut self, time: Nanos, label: u32, is_start: bool) {
        self.now = self.now.max(time);
        self.current.get_or_insert((Activity::Unscheduled, self.now));
        self.brackets[0].push(self.now);
        self.brackets[1].push(i64::from(label) << 1 | i64::from(is_start));
        self.bracket_count += 1;
    }

    fn change(&mut self, time: Nanos, action: Action, phases: GcPhases) {
        let is_collecting = self.collecting_since.is_some();
        let phase = match action {
            Action::GcWork => Some(phases.working),
            Action::GcIdle => Some(phases.idle),
            Action::GcDone => Some(phases.waiting),
            _ => None,
        };
        if let Some(phase) = phase {
            if is_collecting {
                let track = self.phases.get_or_insert_default();
                track.leave_to(time, 0);
                track.enter(time, phase);
            }
            return;
        }

        self.now = self.now.max(time);
        match action {
            Action::Run(thread) => {
                self.end_collection();
                self.abandon_thread();
                self.begin(Some(Activity::Running(thread.into())));
                self.running_since = Some(self.now);
            }
            Action::Stop => {
                self.running.add(self.running_since.take(), self.now);
                if is_collecting { self.interrupted = None } else { self.begin(None) }
            }
            Action::GcStart if !is_collecting => {
                self.interrupted = self.current.map(|(activity, _)| activity);
                self.begin(Some(Activity::Collecting));
                self.collecting_since = Some(self.now);
            }
            Action::GcEnd => self.end_collection(),
            Action::ReceiveStart if self.current.is_none() => self.begin(Some(Activity::Receiving)),
            Action::ReceiveEnd if matches!(self.current, Some((Activity::Receiving, _))) => self.begin(None),
            _ => {}
        }
    }

    fn end_collection(&mut self) {
        if self.collecting_since.is_some() {
            self.collecting.add(self.collecting_since.take(), self.now);
            self.phases.iter_mut().for_each(|track| track.leave_to(self.now, 0));
            self.begin(self.interrupted);
        }
    }

    fn abandon_thread(&mut self) {
        if let Some((activity @ Activity::Running(_), _)) = &mut self.current {
            *activity = Activity::from_code(activity.code() | 1);
        }
    }

    /// Ends the current slice now.
    fn begin(&mut self, next: Option<Activity>) {
        if let Some((activity, start)) = std::mem::replace(&mut self.current, next.map(|next| (next, self.now))) {
            let row = [start, self.now - start, activity.code(), self.bracket_count];
            self.slices.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
    }

    /// Forgets what is going on, because the records that follow are lost. Returns since when nothing is known.
    pub fn interrupt(&mut self) -> Option<Nanos> {
        self.abandon_thread();
        self.phases.iter_mut().for_each(|track| track.leave_to(self.now, 0));
        if self.collecting_since.is_some() {
            self.current = None;
        }
        self.begin(None);
        self.running_since.take().into_iter().chain(self.collecting_since.take()).min()
    }

    /// Also returns the phases of its collections.
    pub fn finish(mut self, placement: Placement) -> (Schedule, Track) {
        self.interrupt();
        let (slices, brackets) = (self.slices.map(ColumnBuilder::finish), self.brackets.map(ColumnBuilder::finish));
        let phases = self.phases.map(|mut track| track.finish()).unwrap_or_default();
        let machine_bits = Activity::Running(placement.thread(0)).code();
        (Schedule { slices, brackets, machine_bits, running: self.running, collecting: self.collecting }, phases)
    }
}
