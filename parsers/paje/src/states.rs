//! The changes of one stack of states, from when they are read until they become a track.
//!
//! Lines need not be in time order, and which lane and layer a stack is shows only at the end of the file. Until
//! then a change takes about five bytes.

use raceway_core::build::TrackBuilder;
use raceway_core::{Nanos, RoutineId, TimeRange};

/// A value, as numbered among those of all states, and in the lowest two bits what is done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change(u32);

impl Change {
    pub const POP: Self = Self(0);
    pub const RESET: Self = Self(Self::ENDS_ALL);
    const BEGINS: u32 = 1;
    const ENDS_ALL: u32 = 2;

    pub fn push(value: u32) -> Self {
        Self(value << 2 | Self::BEGINS)
    }

    pub fn set(value: u32) -> Self {
        Self(Self::push(value).0 | Self::ENDS_ALL)
    }
}

#[derive(Default)]
pub struct Changes {
    /// For each: a byte with the lengths of the change and of the step in time, then those two.
    bytes: Vec<u8>,
    /// The time before the first in `bytes`, and that of the last.
    base: Nanos,
    last: Nanos,
    pub latest: Option<Nanos>,
    pub is_unordered: bool,
    pub has_states: bool,
}

impl Changes {
    pub fn restarted(&self) -> Self {
        Self { is_unordered: self.is_unordered, ..Self::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, time: Nanos, change: Change) {
        let latest = self.latest.get_or_insert(time);
        (self.is_unordered, *latest) = (self.is_unordered | (time < *latest), time.max(*latest));
        self.has_states |= change.0 & Change::BEGINS != 0;
        let step = time - std::mem::replace(&mut self.last, time);
        let step = (step << 1 ^ step >> 63).cast_unsigned();
        let [change_len, step_len] = [change.0.into(), step].map(|n: u64| (u64::BITS - n.leading_zeros()).div_ceil(8));
        let rest = u128::from(change.0) | u128::from(step) << (8 * change_len);
        let len = self.bytes.len() + (1 + change_len + step_len) as usize;
        self.bytes.extend_from_slice(&(rest << 8 | u128::from(change_len | step_len << 4)).to_le_bytes());
        self.bytes.truncate(len);
    }

    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.base = self.last;
    }

    /// In the file's order.
    #[inline(always)]
    fn drain(&mut self, mut visit: impl FnMut(Nanos, Change)) {
        let (len, mut next, mut time) = (self.bytes.len(), 0, self.base);
        self.bytes.extend([0; 16]);
        let field = |start: usize, len: usize| {
            u64::from_le_bytes(self.bytes[start..].as_chunks().0[0]) & u64::MAX.unbounded_shr(64 - 8 * len as u32)
        };
        while next < len {
            let [change_len, step_len] = [self.bytes[next] & 15, self.bytes[next] >> 4].map(usize::from);
            let step = field(next + 1 + change_len, step_len);
            time += (step >> 1).cast_signed() ^ -(step & 1).cast_signed();
            visit(time, Change(field(next + 1, change_len) as u32));
            next += 1 + change_len + step_len;
        }
        self.clear();
    }

    pub fn count_pops(&mut self) -> u64 {
        let mut pops = 0;
        self.drain(|_, change| pops += u64::from(change == Change::POP));
        pops
    }

    /// Moves the changes into `track`. `routines` is by value. A time outside `credible` says nothing, so its change
    /// keeps its place among its neighbours.
    pub fn replay(&mut self, track: &mut TrackBuilder, routines: &[RoutineId], credible: TimeRange) {
        let mut previous = self.base.clamp(credible.start, credible.end);
        let mut mended = |time| {
            previous = if (credible.start..=credible.end).contains(&time) { time } else { previous };
            previous
        };
        let mut follow = |time, Change(change)| {
            if change & Change::ENDS_ALL != 0 {
                track.leave_to(time, 0);
            }
            if change & Change::BEGINS != 0 {
                // The value is new if the file has changed since its first reading.
                track.enter(time, routines.get(change as usize >> 2).copied().unwrap_or(RoutineId::UNRECORDED));
            } else if change == Change::POP.0 {
                track.leave_innermost(time);
            }
        };
        if self.is_unordered {
            let mut changes = Vec::new();
            self.drain(|time, change| changes.push((mended(time), change)));
            changes.sort_by_key(|&(time, _)| time);
            changes.into_iter().for_each(|(time, change)| follow(time, change));
        } else {
            self.drain(|time, change| follow(mended(time), change));
        }
    }
}

#[cfg(test)]
mod tests {
    use raceway_core::TIME_LIMIT;

    use super::*;

    #[test]
    fn changes_of_every_size_come_back() {
        let times = (0..62).flat_map(|bits| [TIME_LIMIT >> bits, -TIME_LIMIT >> bits]);
        let all = Vec::from_iter(times.zip((0..30).map(|bits| Change::set(1 << bits)).chain([Change::POP]).cycle()));
        let (mut changes, mut drained) = (Changes::default(), Vec::new());
        for some in all.chunks(50) {
            some.iter().for_each(|&(time, change)| changes.add(time, change));
            changes.drain(|time, change| drained.push((time, change)));
        }
        assert_eq!(drained, all);
    }
}
