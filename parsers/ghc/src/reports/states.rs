//! When threads, or groups of them, ran, could have run, and were blocked.

use std::cmp::Reverse;

use raceway_core::query::LaneSet;
use raceway_core::store::{Column, ColumnBuilder};
use raceway_core::{LaneId, Nanos, Sheet, TimeRange, Value};
use rayon::prelude::*;

use crate::facts::STOP_REASONS;
use crate::source::Source;
use crate::thread_table::ThreadTable;

const LISTED_REASONS: usize = 3;
/// Put into words in parallel.
const ROWS_AT_A_TIME: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Threads,
    Processes,
    Machines,
}

impl Level {
    pub fn title(self) -> &'static str {
        ["Threads", "Processes", "Machines"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Runnable,
    /// With the status of the stop.
    Blocked(u16),
}

impl State {
    /// `None` if the thread has finished.
    pub fn after_stop(status: u16) -> Option<Self> {
        match status {
            // Its nursery or its stack is full, or it yields.
            1..=3 => Some(Self::Runnable),
            5 => None,
            _ => Some(Self::Blocked(status)),
        }
    }

    /// The scheduler's reasons to stop are few, so this and a lane mostly fit into two bytes.
    fn code(self) -> i64 {
        self.column() as i64 + if let Self::Blocked(status) = self { status.into() } else { 0 }
    }

    fn from_code(code: i64) -> Self {
        match code {
            0 => Self::Running,
            1 => Self::Runnable,
            _ => Self::Blocked((code - 2) as u16),
        }
    }

    fn column(self) -> usize {
        match self {
            Self::Running => 0,
            Self::Runnable => 1,
            Self::Blocked(_) => 2,
        }
    }
}

#[derive(Clone, Copy)]
struct Stretch {
    key: u64,
    state: State,
    /// That of the record with which it began.
    lane: LaneId,
    range: TimeRange,
}

#[derive(Default)]
struct Group {
    /// By column, the threads in each state.
    members: [u32; 3],
    /// Why the last of them blocked.
    status: u16,
    /// The state and the lane of the stretch that goes on, and its start.
    current: Option<(State, u16)>,
    since: Nanos,
}

/// Key, start, duration, and state with lane.
struct Stretches<C> {
    columns: [C; 4],
    lane_bits: u32,
}

impl Stretches<ColumnBuilder> {
    #[inline]
    fn end(&mut self, key: u64, group: &Group, time: Nanos) {
        if let Some((state, lane)) = group.current {
            let row = [
                key as i64,
                group.since,
                (time - group.since).max(0),
                state.code() << self.lane_bits | i64::from(lane),
            ];
            self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
    }
}

/// A group's key is made like a thread's.
pub struct StatesBuilder {
    stretches: Stretches<ColumnBuilder>,
    groups: ThreadTable<Group>,
}

impl StatesBuilder {
    pub fn new(sources: &[Source], highest_lane: u16) -> Self {
        let stretches = Stretches { columns: Default::default(), lane_bits: u16::BITS - highest_lane.leading_zeros() };
        Self { stretches, groups: ThreadTable::new(sources) }
    }

    /// Says that one of the threads of `key` goes from a state to another. `None` is being none of its threads.
    #[inline]
    pub fn change(&mut self, key: u64, from: Option<State>, to: Option<State>, lane: u16, time: Nanos) {
        let group = self.groups.entry(key);
        from.into_iter().for_each(|state| group.members[state.column()] -= 1);
        to.into_iter().for_each(|state| group.members[state.column()] += 1);
        if let Some(State::Blocked(status)) = to {
            group.status = status;
        }
        let state = [State::Running, State::Runnable, State::Blocked(group.status)]
            .into_iter()
            .find(|state| group.members[state.column()] > 0);
        if state != group.current.map(|(state, _)| state) {
            self.stretches.end(key, group, time);
            (group.current, group.since) = (state.map(|state| (state, lane)), time);
        }
    }

    /// A thread that still runs adds no time, as on the timeline: the log does not say until when it did.
    pub fn finish(mut self, end: Nanos) -> States {
        for (key, group) in self.groups.iter() {
            self.stretches.end(
                key,
                group,
                if let Some((State::Running, _)) = group.current { group.since } else { end },
            );
        }
        let Stretches { columns, lane_bits } = self.stretches;
        let stretches = Stretches { columns: columns.map(ColumnBuilder::finish), lane_bits };
        States { stretches, no_rows: ThreadTable::like(&self.groups) }
    }
}

pub struct States {
    /// Those of one key are in time order.
    stretches: Stretches<Column>,
    no_rows: ThreadTable<()>,
}

/// One row of the table.
#[derive(Default)]
struct Sum {
    key: u64,
    times: [Nanos; 3],
    turns: i64,
    reasons: Vec<(u16, Nanos)>,
}

impl Sum {
    fn add(&mut self, state: State, time: Nanos) {
        self.times[state.column()] += time;
        self.turns += i64::from(state == State::Running);
        if let State::Blocked(status) = state {
            match self.reasons.iter_mut().find(|reason| reason.0 == status) {
                Some(reason) => reason.1 += time,
                None => self.reasons.push((status, time)),
            }
        }
    }

    fn why_blocked(&mut self) -> String {
        self.reasons.sort_by_key(|&(_, time)| Reverse(time));
        let reasons = self.reasons.iter().take(LISTED_REASONS).filter(|reason| reason.1 > 0).map(|&(status, time)| {
            let reason = STOP_REASONS.iter().find(|reason| reason.0 == status && status != 4);
            let share = 100.0 * time as f64 / self.times[2] as f64;
            format!("{} {}%", reason.map_or("reason unknown", |reason| reason.2), share.round_ties_even() as u8)
        });
        reasons.collect::<Vec<_>>().join(", ")
    }
}

impl States {
    #[inline]
    fn for_each_within(&self, range: TimeRange, lanes: &LaneSet, mut visit: impl FnMut(Stretch)) {
        let Stretches { columns, lane_bits } = &self.stretches;
        Column::scan(columns.each_ref(), 0..columns[0].len(), |[keys, starts, durations, codes]| {
            for (((&key, &start), duration), code) in keys.iter().zip(starts).zip(durations).zip(codes) {
                let (end, lane) = (start + duration, LaneId((code % (1 << lane_bits)) as u32));
                if start < range.end && (end > range.start || start >= range.start) && lanes.contains(lane) {
                    let state = State::from_code(code >> lane_bits);
                    visit(Stretch { key: key as u64, state, lane, range: TimeRange { start, end } });
                }
            }
        });
    }

    pub fn sheet(
        &self,
        level: Level,
        range: TimeRange,
        lanes: &LaneSet,
        name: impl Fn(u64) -> String + Sync,
    ) -> (Sheet, Vec<u64>) {
        let (mut rows, mut sums) = (ThreadTable::<Option<u32>>::like(&self.no_rows), Vec::new());
        self.for_each_within(range, lanes, |stretch| {
            let row = *rows.entry(stretch.key).get_or_insert_with(|| {
                sums.push(Sum { key: stretch.key, ..Sum::default() });
                sums.len() as u32 - 1
            });
            sums[row as usize].add(stretch.state, stretch.range.clipped(range).duration());
        });
        drop(rows);
        sums.par_sort_unstable_by_key(|sum| (Reverse(sum.times[0]), sum.key));

        let mut sheet = Sheet::new([
            (["Thread", "Process", "Machine"][level as usize], "Those that ran longest come first"),
            ("Running", "On a capability"),
            ("Runnable", "Ready, but waiting for a capability or for a collection to end"),
            ("Blocked", "Waiting for something else"),
            ("Turns", "How often it came to run"),
            ("Why blocked", "With each reason's share of the blocked time"),
        ]);
        for sums in sums.chunks_mut(ROWS_AT_A_TIME) {
            let texts: Vec<_> = sums.par_iter_mut().map(|sum| (name(sum.key), sum.why_blocked())).collect();
            for (sum, (name, why)) in sums.iter().zip(texts) {
                let [running, runnable, blocked] = sum.times.map(Value::Time);
                sheet.push([name.into(), running, runnable, blocked, Value::Count(sum.turns), why.into()]);
            }
        }
        (sheet, sums.iter().map(|sum| sum.key).collect())
    }

    /// Where it ran.
    pub fn places(&self, key: u64, range: TimeRange, lanes: &LaneSet) -> Vec<(LaneId, TimeRange)> {
        let mut turns = Vec::new();
        self.for_each_within(range, lanes, |stretch| {
            turns.extend(
                (stretch.key == key && stretch.state == State::Running).then_some((stretch.lane, stretch.range)),
            );
        });
        turns
    }
}
