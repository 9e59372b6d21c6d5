//! When threads, or groups of them, ran, could have run, and were blocked.

use std::cmp::Reverse;

use raceway_core::query::LaneSet;
use raceway_core::{LaneId, Nanos, Sheet, TimeRange, Value};
use rustc_hash::FxHashMap;

use crate::facts::STOP_REASONS;

const LISTED_REASONS: usize = 3;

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
    /// An index in the stretches.
    current: Option<usize>,
}

#[derive(Default)]
pub struct States {
    /// By their starts.
    stretches: Vec<Stretch>,
    /// Those with any thread left.
    groups: FxHashMap<u64, Group>,
}

impl States {
    /// Says that one of the threads of `key` goes from a state to another. `None` is being none of its threads.
    pub fn change(&mut self, key: u64, from: Option<State>, to: Option<State>, lane: LaneId, time: Nanos) {
        let group = self.groups.entry(key).or_default();
        from.into_iter().for_each(|state| group.members[state.column()] -= 1);
        to.into_iter().for_each(|state| group.members[state.column()] += 1);
        if let Some(State::Blocked(status)) = to {
            group.status = status;
        }
        let state = [State::Running, State::Runnable, State::Blocked(group.status)]
            .into_iter()
            .find(|state| group.members[state.column()] > 0);
        if state != group.current.map(|current| self.stretches[current].state) {
            group.current.into_iter().for_each(|current| self.stretches[current].range.end = time);
            group.current = state.map(|_| self.stretches.len());
            self.stretches.extend(state.map(|state| Stretch { key, state, lane, range: TimeRange::at(time) }));
        }
        if state.is_none() {
            self.groups.remove(&key);
        }
    }

    /// A thread that still runs adds no time, as on the timeline: the log does not say until when it did.
    pub fn finish(&mut self, end: Nanos) {
        for current in std::mem::take(&mut self.groups).into_values().filter_map(|group| group.current) {
            let stretch = &mut self.stretches[current];
            stretch.range.end = if stretch.state == State::Running { stretch.range.start } else { end };
        }
    }

    fn within(&self, range: TimeRange, lanes: &LaneSet) -> impl Iterator<Item = &Stretch> {
        let begun = self.stretches.iter().take_while(move |stretch| stretch.range.start < range.end);
        begun.filter(move |own| {
            (own.range.end > range.start || own.range.start >= range.start) && lanes.contains(own.lane)
        })
    }

    pub fn sheet(
        &self,
        level: Level,
        range: TimeRange,
        lanes: &LaneSet,
        name: impl Fn(u64) -> String,
    ) -> (Sheet, Vec<u64>) {
        let mut sums = FxHashMap::<u64, ([Nanos; 3], i64, Vec<(u16, Nanos)>)>::default();
        for stretch in self.within(range, lanes) {
            let ((times, turns, reasons), time) =
                (sums.entry(stretch.key).or_default(), stretch.range.clipped(range).duration());
            times[stretch.state.column()] += time;
            *turns += i64::from(stretch.state == State::Running);
            if let State::Blocked(status) = stretch.state {
                match reasons.iter_mut().find(|reason| reason.0 == status) {
                    Some(reason) => reason.1 += time,
                    None => reasons.push((status, time)),
                }
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by_key(|(key, (times, ..))| (Reverse(times[0]), *key));

        let mut sheet = Sheet::new([
            (["Thread", "Process", "Machine"][level as usize], "Those that ran longest come first"),
            ("Running", "On a capability"),
            ("Runnable", "Ready, but waiting for a capability or for a collection to end"),
            ("Blocked", "Waiting for something else"),
            ("Turns", "How often it came to run"),
            ("Why blocked", "With each reason's share of the blocked time"),
        ]);
        for (key, (times, turns, reasons)) in &mut sums {
            reasons.sort_by_key(|&(_, time)| Reverse(time));
            let reasons = reasons.iter().take(LISTED_REASONS).filter(|reason| reason.1 > 0).map(|&(status, time)| {
                let reason = STOP_REASONS.iter().find(|reason| reason.0 == status && status != 4);
                format!(
                    "{} {:.0}%",
                    reason.map_or("reason unknown", |reason| reason.2),
                    100.0 * time as f64 / times[2] as f64
                )
            });
            let rest = [Value::Count(*turns), reasons.collect::<Vec<_>>().join(", ").into()];
            sheet.push([name(*key).into()].into_iter().chain(times.map(Value::Time)).chain(rest));
        }
        (sheet, sums.into_iter().map(|(key, _)| key).collect())
    }

    /// Where it ran.
    pub fn places(&self, key: u64, range: TimeRange, lanes: &LaneSet) -> Vec<(LaneId, TimeRange)> {
        let turns = self.within(range, lanes).filter(|stretch| stretch.key == key && stretch.state == State::Running);
        turns.map(|stretch| (stretch.lane, stretch.range)).collect()
    }
}
