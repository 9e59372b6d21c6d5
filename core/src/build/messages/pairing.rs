//! Pairs sends with receives, as a hash join: both are dealt into buckets by channel, and each bucket is then paired
//! within the cache.

use std::hash::BuildHasher;
use std::mem::take;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Dropped, End, Pairing, Side};
use crate::{LaneId, Message};

const BUCKET_LEN: usize = 8 << 10;
const PIECE_LEN: usize = 4 * BUCKET_LEN;

pub(super) fn paired(mut sends: Vec<&mut Side>, mut receives: Vec<&mut Side>, pairing: Pairing) -> Vec<Message> {
    let dropped = [dropped(&mut sends), dropped(&mut receives)];
    let (sends, receives) = (pieces(sends), pieces(receives));
    // Each bucket looks into each piece, and should find several ends there.
    let bucket_len = BUCKET_LEN.max(16 * (sends.len() + receives.len()));
    let bucket_count = receives.iter().map(|piece| piece.len()).sum::<usize>() / bucket_len + 1;
    let [sends, receives] = [sends, receives].map(|pieces| Buckets::deal(pieces, bucket_count, pairing));

    // A message takes the place of its receive.
    let lens = Vec::from_par_iter((0..bucket_count).into_par_iter().map(|at| receives.get(at).map(<[_]>::len).sum()));
    let unused = Message { from: LaneId(0), to: LaneId(0), sent: 0, received: 0, bytes: 0 };
    let mut messages = Vec::from_par_iter(rayon::iter::repeat_n(unused, lens.iter().sum()));
    let mut rest = messages.as_mut_slice();
    let rooms = Vec::from_iter(lens.iter().filter_map(|&len| rest.split_off_mut(..len)));
    let used = rooms.into_par_iter().enumerate().map_init(Join::default, |join, (bucket, room)| {
        join.group(sends.get(bucket), receives.get(bucket));
        join.pair(&dropped, pairing, room)
    });
    let (mut from, mut to) = (0, 0);
    for (used, len) in Vec::from_par_iter(used).into_iter().zip(lens) {
        if from > to {
            messages.copy_within(from..from + used, to);
        }
        (from, to) = (from + len, to + used);
    }
    messages.truncate(to);
    messages
}

fn dropped(sides: &mut [&mut Side]) -> FxHashMap<u128, Dropped> {
    let mut all = FxHashMap::default();
    for (channel, more) in sides.iter_mut().filter_map(|side| side.dropped.take()).flatten() {
        all.entry(channel).or_insert(Dropped::NONE).add(more);
    }
    all
}

/// The ends of small lanes are joined, and those of large ones cut up.
fn pieces(sides: Vec<&mut Side>) -> Vec<&mut [End]> {
    let mut lists: Vec<_> = sides.into_iter().map(|side| side.kept.items_mut()).collect();
    lists.retain(|list| !list.is_empty());
    lists.dedup_by(|list, earlier| {
        let are_small = earlier.len() + list.len() <= PIECE_LEN / 16;
        earlier.extend(if are_small { take(*list) } else { Vec::new() });
        are_small
    });
    lists.into_iter().flat_map(|list| list.chunks_mut(PIECE_LEN)).collect()
}

/// A stable counting sort, which keeps its memory from one use to the next.
#[derive(Default)]
struct Grouped {
    /// By input.
    keys: Vec<u32>,
    /// By key: where its ends start. One more says where the last end.
    starts: Vec<u32>,
    ends: Vec<End>,
}

impl Grouped {
    /// By `keys`, which are all below `key_count`.
    fn sort<'a>(&mut self, pieces: impl Iterator<Item = &'a [End]>, key_count: usize) {
        self.starts.clear();
        self.starts.resize(key_count + 2, 0);
        self.keys.iter().for_each(|&key| self.starts[key as usize + 2] += 1);
        (2..self.starts.len()).for_each(|key| self.starts[key] += self.starts[key - 1]);
        self.ends.resize(self.keys.len(), End { channel: [0; 2], lane: LaneId(0), since: 0, value: 0 });
        let mut keys = self.keys.iter();
        for piece in pieces {
            for (end, &key) in piece.iter().zip(&mut keys) {
                let next = &mut self.starts[key as usize + 1];
                self.ends[*next as usize] = *end;
                *next += 1;
            }
        }
    }

    fn get(&mut self, key: usize) -> &mut [End] {
        &mut self.ends[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// One side's pieces, each in the order of the buckets and with where those start. A channel's ends stay as recorded.
struct Buckets<'a>(Vec<(&'a [End], Vec<u32>)>);

impl<'a> Buckets<'a> {
    fn deal(pieces: Vec<&'a mut [End]>, count: usize, pairing: Pairing) -> Self {
        // Neighbouring ids are neighbours in time, and stay together for the sake of whatever reads the messages.
        let ignored_bits = if pairing == Pairing::ById { 6 } else { 0 };
        let bucket = |&End { channel: [high, low], .. }: &End| {
            let hash = FxBuildHasher.hash_one((high >> ignored_bits, low)) as u32;
            ((u64::from(hash) * count as u64) >> 32) as u32
        };
        let dealt = pieces.into_par_iter().map_init(Grouped::default, |grouped, piece| {
            grouped.keys.clear();
            grouped.keys.extend(piece.iter().map(bucket));
            grouped.sort([&*piece].into_iter(), count);
            piece.copy_from_slice(&grouped.ends);
            (&*piece, grouped.starts.clone())
        });
        Self(dealt.collect())
    }

    fn get(&self, bucket: usize) -> impl Iterator<Item = &[End]> + Clone {
        self.0.iter().map(move |(ends, starts)| &ends[starts[bucket] as usize..starts[bucket + 1] as usize])
    }
}

/// One bucket by channel.
#[derive(Default)]
struct Join {
    /// The number of each channel that has a send.
    channels: FxHashMap<u128, u32>,
    sends: Grouped,
    receives: Grouped,
}

impl Join {
    fn group<'a, Pieces: Iterator<Item = &'a [End]> + Clone>(&mut self, sends: Pieces, receives: Pieces) {
        self.channels.clear();
        self.sends.keys.clear();
        self.receives.keys.clear();
        for piece in sends.clone() {
            self.sends.keys.extend(piece.iter().map(|send| {
                let next = self.channels.len() as u32;
                *self.channels.entry(send.channel()).or_insert(next)
            }));
        }
        let unsent = self.channels.len() as u32;
        for piece in receives.clone() {
            let key = |receive: &End| self.channels.get(&receive.channel()).copied().unwrap_or(unsent);
            self.receives.keys.extend(piece.iter().map(key));
        }
        self.sends.sort(sends, self.channels.len());
        self.receives.sort(receives, self.channels.len() + 1);
    }

    /// Returns how many messages it put in `room`.
    fn pair(&mut self, dropped: &[FxHashMap<u128, Dropped>; 2], pairing: Pairing, room: &mut [Message]) -> usize {
        let mut count = 0;
        let mut add = |send: &End, receive: &End| {
            let (from, to, bytes) = (send.lane, receive.lane, send.value.cast_unsigned());
            room[count] = Message { from, to, sent: send.since, received: receive.value, bytes };
            count += 1;
        };
        for channel in 0..self.channels.len() {
            let (sends, receives) = (self.sends.get(channel), self.receives.get(channel));
            // Stable, so that ends with equal times stay in the order they were recorded.
            sends.sort_by_key(|send| send.since);
            if pairing == Pairing::InOrder {
                receives.sort_by_key(|receive| receive.since);
                let id = sends[0].channel();
                let [(sends, first_send), (receives, first_receive)] = [(&*sends, 0), (&*receives, 1)]
                    .map(|(ends, side)| dropped[side].get(&id).map_or((ends, 0), |dropped| dropped.placed(ends)));
                let sends = sends.iter().skip(first_receive.saturating_sub(first_send));
                let receives = receives.iter().skip(first_send.saturating_sub(first_receive));
                sends.zip(receives).for_each(|(send, receive)| add(send, receive));
            } else {
                receives.sort_by_key(|receive| (receive.lane, receive.since));
                let mut last_lane = None;
                let later = receives.iter().filter(|receive| receive.value >= sends[0].since);
                let firsts = later.filter(|next| last_lane.replace(next.lane) != Some(next.lane));
                firsts.for_each(|receive| add(&sends[0], receive));
            }
        }
        count
    }
}
