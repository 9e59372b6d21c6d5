//! Gathering sends and receives.

mod pairing;

use std::mem::take;

use rustc_hash::FxHashMap;

use super::{Excerpt, LaneSieve};
use crate::query::LaneSet;
use crate::{EndCounts, LaneId, Message, Messages, Nanos, TimeRange};

/// A part keeps this many of a lane's sends and receives on either side of it, for the messages that cross its ends.
const MARGIN: usize = 1024;

/// Whatever a format matches on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel(pub [u32; 4]);

/// How the ends within a channel pair up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// The n-th send with the n-th receive to be posted.
    InOrder,
    /// A channel is the id of one send, which pairs with the first later receive on each lane.
    ById,
}

/// Packed, since a run can have as many of these as of spans.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct End {
    channel: [u64; 2],
    lane: LaneId,
    /// When it was sent, or when the receive was posted.
    since: Nanos,
    /// The bytes of a send, or the time of a receive.
    value: i64,
}

impl End {
    #[inline]
    fn new(Channel([a, b, c, d]): Channel, lane: LaneId, since: Nanos, value: i64) -> Self {
        let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        Self { channel: [join(a, b), join(c, d)], lane, since, value }
    }

    #[inline]
    fn channel(&self) -> u128 {
        let [high, low] = self.channel;
        u128::from(high) << 64 | u128::from(low)
    }
}

/// The ends of one channel that lie outside the part. Those between them have a known place in the channel's order.
#[derive(Clone, Copy, Debug)]
struct Dropped {
    earlier: usize,
    between: TimeRange,
}

impl Dropped {
    const NONE: Self = Self { earlier: 0, between: TimeRange { start: Nanos::MIN, end: Nanos::MAX } };

    fn add(&mut self, other: Self) {
        let (own, more) = (self.between, other.between);
        self.between = TimeRange { start: own.start.max(more.start), end: own.end.min(more.end) };
        self.earlier += other.earlier;
    }

    /// The ends with a known place, and the place of the first.
    fn placed(self, ends: &[End]) -> (&[End], usize) {
        let [first, end] = [self.between.start, self.between.end].map(|time| ends.partition_point(|e| e.since < time));
        (&ends[first..end.max(first)], self.earlier + first)
    }
}

/// The sends, or the receives.
#[derive(Debug, Default)]
struct Side {
    kept: Excerpt<End>,
    /// `None` if their order does not matter, or none are dropped.
    dropped: Option<FxHashMap<u128, Dropped>>,
}

impl Side {
    #[inline(always)]
    fn push(&mut self, time: Nanos, end: End, range: TimeRange) {
        // A receive that was posted in time is kept, however late it completes.
        let time = if time > range.end { range.end.max(end.since) } else { time };
        self.kept.push_noting(time, end, |end| {
            let Some(dropped) = &mut self.dropped else { return };
            // Of ends with equal times, one that is dropped is further out.
            dropped.entry(end.channel()).or_insert(Dropped::NONE).add(match time < range.start {
                true => Dropped { earlier: 1, between: TimeRange { start: end.since, end: Nanos::MAX } },
                false => Dropped { earlier: 0, between: TimeRange { start: Nanos::MIN, end: end.since + 1 } },
            });
        });
    }
}

/// Sends and receives that are yet to be matched. An end with no channel (its peer is unknown) is only counted.
#[derive(Debug, Default)]
pub struct MessageEnds {
    sieve: LaneSieve,
    sends: Side,
    receives: Side,
    /// Of the lane that had the latest end, and of all others.
    latest_counts: Option<(LaneId, EndCounts)>,
    counts: FxHashMap<LaneId, EndCounts>,
}

impl MessageEnds {
    /// For the ends of one lane. Those of a lane that is not chosen are kept too, to be paired with the chosen lanes'. So
    /// leave out any that cannot be.
    pub fn sifted(sieve: &LaneSieve, pairing: Pairing) -> Self {
        let side = || Side {
            kept: Excerpt::new(sieve.range, MARGIN),
            dropped: (pairing == Pairing::InOrder).then(FxHashMap::default),
        };
        Self { sieve: sieve.clone(), sends: side(), receives: side(), ..Self::default() }
    }

    #[inline]
    pub fn send(&mut self, channel: Option<Channel>, lane: LaneId, time: Nanos, bytes: u64) {
        let sends_in_part = self.sieve.holds(TimeRange::at(time)).into();
        self.counts_of(lane).add(EndCounts { sends: 1, sends_in_part, sent_bytes: bytes, receives: 0 });
        channel.into_iter().for_each(|channel| self.broadcast(channel, lane, time, bytes));
    }

    /// A send to many, which a format does not count among its messages.
    #[inline]
    pub fn broadcast(&mut self, channel: Channel, lane: LaneId, time: Nanos, bytes: u64) {
        self.sends.push(time, End::new(channel, lane, time, bytes.cast_signed()), self.sieve.range);
    }

    /// Gives every end this lane, for a parser that knows its lanes only once it has read them all.
    pub fn move_to(&mut self, lane: LaneId) {
        let sides = [&mut self.sends, &mut self.receives];
        sides.into_iter().flat_map(|side| side.kept.items_mut()).for_each(|end| end.lane = lane);
        self.take_counts().for_each(|(_, counts)| self.counts_of(lane).add(counts));
    }

    #[inline]
    pub fn receive(&mut self, channel: Option<Channel>, lane: LaneId, posted: Nanos, time: Nanos) {
        self.counts_of(lane).receives += 1;
        if let Some(channel) = channel {
            self.receives.push(time, End::new(channel, lane, posted, time), self.sieve.range);
        }
    }

    #[inline]
    fn counts_of(&mut self, lane: LaneId) -> &mut EndCounts {
        if let Some((other, counts)) = self.latest_counts.take_if(|(latest, _)| *latest != lane) {
            self.counts.entry(other).or_default().add(counts);
        }
        &mut self.latest_counts.get_or_insert((lane, EndCounts::default())).1
    }

    fn take_counts(&mut self) -> impl Iterator<Item = (LaneId, EndCounts)> + use<> {
        take(&mut self.counts).into_iter().chain(self.latest_counts.take())
    }

    /// For a format that pairs its messages itself, and has only counted their ends here.
    pub fn with_pairs(mut self, matched: Vec<Message>) -> Messages {
        Messages::counted(self.take_counts().collect(), matched)
    }

    /// Pairs the ends from all lanes.
    pub fn matched(mut parts: Vec<Self>, pairing: Pairing) -> Messages {
        let by_lane = parts.iter_mut().flat_map(Self::take_counts).collect();
        let (sends, receives) = parts.iter_mut().map(|part| (&mut part.sends, &mut part.receives)).unzip();
        Messages::counted(by_lane, pairing::paired(sends, receives, pairing))
    }
}

impl Messages {
    fn counted(by_lane: Vec<(LaneId, EndCounts)>, matched: Vec<Message>) -> Self {
        let mut messages = Self { by_lane, matched, ..Self::default() };
        messages.count(messages.matched.len());
        messages
    }

    /// Keeps those that reach into `range` and have an end on one of `lanes`.
    pub(in crate::build) fn keep_only(&mut self, lanes: &LaneSet, range: TimeRange) {
        let is_near = |m: &Message| m.sent.min(m.received) <= range.end && m.sent.max(m.received) >= range.start;
        self.matched.retain(|m| is_near(m) && (lanes.contains(m.from) || lanes.contains(m.to)));
        self.matched.shrink_to_fit();
        self.by_lane.retain(|&(lane, _)| lanes.contains(lane));
        let is_sent = |m: &&Message| lanes.contains(m.from) && (range.start..=range.end).contains(&m.sent);
        self.count(self.matched.iter().filter(is_sent).count());
    }

    fn count(&mut self, matched_sends: usize) {
        let mut all = EndCounts::default();
        self.by_lane.iter().for_each(|&(_, counts)| all.add(counts));
        (self.sends, self.sent_bytes, self.receives) = (all.sends, all.sent_bytes, all.receives);
        self.unmatched_sends = all.sends_in_part.saturating_sub(matched_sends as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receives_pair_in_the_order_they_were_posted() {
        let [one, other, unanswered] = [1, 2, 0].map(|tag| Some(Channel([0, 0, 1, tag])));
        let (mut sender, mut receiver) = (MessageEnds::default(), MessageEnds::default());
        sender.send(one, LaneId(0), 10, 100);
        sender.send(one, LaneId(0), 20, 200);
        sender.send(unanswered, LaneId(0), 25, 1);
        sender.send(None, LaneId(0), 26, 2);
        receiver.receive(one, LaneId(1), 5, 30);
        receiver.receive(one, LaneId(1), 4, 40);
        receiver.receive(other, LaneId(1), 50, 50);

        let messages = MessageEnds::matched(vec![receiver, sender], Pairing::InOrder);
        let pairs: Vec<_> = messages.matched.iter().map(|m| (m.sent, m.received, m.bytes)).collect();
        assert_eq!(pairs, [(10, 40, 100), (20, 30, 200)]);
        assert_eq!((messages.sends, messages.sent_bytes, messages.receives), (4, 303, 3));
    }

    #[test]
    fn many_buckets_give_the_planted_pairs() {
        for (pairing, channels) in [(Pairing::InOrder, 700), (Pairing::ById, u32::MAX)] {
            let mut lanes = Vec::from_iter((0..40).map(|_| MessageEnds::default()));
            let planted = Vec::from_iter((0..100_000).map(|number: u32| {
                // Half go to one large lane.
                let (id, sent) = (number % channels, Nanos::from(number));
                let (from, to) = (LaneId(id % 40), LaneId(id % 2 * (id / 3 % 40)));
                let channel = Some(Channel([from.0, id, 0, 0]));
                lanes[from.index()].send(channel, from, sent, number.into());
                lanes[to.index()].receive(channel, to, sent + 5, sent + 9);
                (sent, sent + 9, from, to, u64::from(number))
            }));
            let matched = MessageEnds::matched(lanes, pairing).matched;
            let mut pairs = Vec::from_iter(matched.iter().map(|m| (m.sent, m.received, m.from, m.to, m.bytes)));
            pairs.sort();
            assert!(pairs == planted, "{pairing:?}");
        }
    }

    #[test]
    fn a_broadcast_reaches_each_lane_once_and_never_before_it_is_sent() {
        let (id, mut ends) = (Channel([7; 4]), MessageEnds::default());
        ends.broadcast(id, LaneId(0), 10, 8);
        [(1, 5), (1, 20), (2, 30), (1, 40)]
            .into_iter()
            .for_each(|(lane, time)| ends.receive(Some(id), LaneId(lane), time, time));
        let messages = MessageEnds::matched(vec![ends], Pairing::ById);
        assert_eq!(messages.matched.iter().map(|m| (m.to.0, m.received)).collect::<Vec<_>>(), [(1, 20), (2, 30)]);
    }
}
