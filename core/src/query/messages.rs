//! Who sent how much to whom, and when.

use std::ops::Range;

use rayon::prelude::*;

use super::{Buckets, LaneSet, Span};
use crate::{Class, LaneId, Layer, Message, Nanos, Run, TimeRange};

/// A matrix has at most this many rows and columns. With more lanes, neighbours share one.
const MATRIX_SIDE: usize = 64;
const VOLUME_STEPS: Nanos = 120;

impl Message {
    /// Negative where the two lanes' clocks disagree.
    pub fn latency(&self) -> Nanos {
        self.received - self.sent
    }
}

/// Sums over some messages.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flow {
    pub count: u64,
    pub bytes: u64,
    latency_ns: f64,
    pub slowest: Option<Message>,
}

impl Flow {
    pub fn mean_latency(&self) -> Nanos {
        (self.latency_ns / self.count.max(1) as f64).round() as Nanos
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.latency_ns += other.latency_ns;
        if other.slowest.map(|message| message.latency()) > self.slowest.map(|message| message.latency()) {
            self.slowest = other.slowest;
        }
    }
}

/// Consecutive lanes in blocks of equal size: the rows or the columns of a matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaneBlocks(pub Range<u32>);

impl LaneBlocks {
    pub fn lanes_per_block(&self) -> usize {
        self.0.len().div_ceil(MATRIX_SIDE).max(1)
    }

    pub fn count(&self) -> usize {
        self.0.len().div_ceil(self.lanes_per_block())
    }

    pub fn lanes(&self, block: usize) -> Range<u32> {
        let edge = |block: usize| (self.0.start + (block * self.lanes_per_block()) as u32).min(self.0.end);
        edge(block)..edge(block + 1)
    }
}

/// The messages with both ends that were sent in a range, from or to some lanes.
#[derive(Clone, Debug, PartialEq)]
pub struct Traffic {
    pub senders: LaneBlocks,
    pub receivers: LaneBlocks,
    /// Sender by sender.
    pub matrix: Vec<Flow>,
    /// By the number of bits in the size: 0 bytes, 1, 2 to 3, 4 to 7 and so on.
    pub by_size: Vec<Flow>,
    pub buckets: Buckets,
    /// By the bucket in which they were sent.
    pub over_time: Vec<Flow>,
}

impl Traffic {
    /// Only messages from `senders` to `receivers` count.
    pub fn of(run: &Run, range: TimeRange, lanes: &LaneSet, [senders, receivers]: [LaneBlocks; 2]) -> Self {
        let buckets = Buckets::covering(TimeRange::new(range.start, range.end + 1), range.duration() / VOLUME_STEPS);
        let ([per_row, per_column], columns) =
            ([&senders, &receivers].map(LaneBlocks::lanes_per_block), receivers.count());
        let lengths = [senders.count() * columns, 65, buckets.count()];
        let empty = || lengths.map(|length| vec![Flow::default(); length]);
        let sent = range.with_end_of(run.extent);
        let is_wanted = |message: &&Message| {
            let is_between = senders.0.contains(&message.from.0) && receivers.0.contains(&message.to.0);
            sent.contains(message.sent) && is_between && (lanes.contains(message.from) || lanes.contains(message.to))
        };
        let messages = &run.events.messages.matched;
        let pieces =
            messages.par_chunks(messages.len().div_ceil(rayon::current_num_threads()).max(1)).map(|messages| {
                let mut flows = empty();
                for &message in messages.iter().filter(is_wanted) {
                    let row = (message.from.0 - senders.0.start) as usize / per_row;
                    let cell = row * columns + (message.to.0 - receivers.0.start) as usize / per_column;
                    let places =
                        [cell, (u64::BITS - message.bytes.leading_zeros()) as usize, buckets.index_of(message.sent)];
                    let latency_ns = message.latency() as f64;
                    let one = Flow { count: 1, bytes: message.bytes, latency_ns, slowest: Some(message) };
                    flows.iter_mut().zip(places).for_each(|(flows, place)| flows[place].add(&one));
                }
                flows
            });
        let [matrix, by_size, over_time] = pieces.reduce(empty, |mut sums, piece| {
            sums.iter_mut().flatten().zip(piece.iter().flatten()).for_each(|(sum, flow)| sum.add(flow));
            sums
        });
        Self { senders, receivers, matrix, by_size, buckets, over_time }
    }

    pub fn total(&self) -> Flow {
        let mut total = Flow::default();
        self.by_size.iter().for_each(|flow| total.add(flow));
        total
    }
}

/// The innermost calls in which a message was sent and received. A tracer may give either the time at which its call
/// ends, so at the edge between two calls, the one that communicates is meant.
pub fn calls_of(layer: &Layer, message: &Message) -> [Option<Span>; 2] {
    // A send is sooner part of the call that begins, and a receive of the one that ends.
    [(message.from, message.sent, [0, 1]), (message.to, message.received, [1, 0])].map(|(lane, time, leads)| {
        let track = layer.track(lane)?;
        let around = leads.map(|lead| track.stack_at(time - lead).pop());
        let communicates = |call: &Span| layer.routine(call.routine).class == Class::Waiting;
        around.into_iter().flatten().find(communicates).or(around[leads[0] as usize])
    })
}

/// Of the messages that arrive during a call, and not in one inside it, the last to be sent: what it waited for.
pub fn awaited_message(run: &Run, layer: &Layer, lane: LaneId, call: Span) -> Option<Message> {
    let messages = run.events.messages.matched.par_iter();
    let during = messages.filter(|m| m.to == lane && (call.range.start..=call.range.end).contains(&m.received));
    during.filter(|message| calls_of(layer, message)[1] == Some(call)).max_by_key(|message| message.sent).copied()
}

/// The last message to reach a lane up to `time`.
pub fn last_message(run: &Run, lane: LaneId, time: Nanos) -> Option<Message> {
    let arrived = run.events.messages.matched.par_iter().filter(|m| m.to == lane && m.received <= time);
    arrived.max_by_key(|message| (message.received, message.sent)).copied()
}
