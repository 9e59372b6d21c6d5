//! Messages and collective operations, as MPI's.

use std::collections::BTreeMap;

use raceway_core::{Collective, Message};
use raceway_writing::Cut;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunks::Fields;
use super::events::{Others, Turn};
use crate::vocabulary::OPERATIONS;

const SEND: u8 = 14;
const RECEIVE: u8 = 18;
const COLLECTIVE_BEGIN: u8 = 22;
const COLLECTIVE_END: u8 = 23;
const COLLECTIVE_REQUEST: u8 = 85;
const COLLECTIVE_COMPLETE: u8 = 86;
const WORLD: u32 = 0;

/// Readers pair the messages of two ranks and one tag in order. Where that could go wrong, the next tag begins.
pub fn add_messages(others: &mut Others, cut: &Cut) {
    let machine = others.machine;
    let ranks = |message: &Message| [message.from, message.to].map(|lane| machine.rank_of(lane));
    let mut messages: Vec<_> = cut.whole_messages().collect();
    messages.par_sort_by_key(|message| (ranks(message), message.sent, message.received));
    for messages in messages.chunk_by(|one, next| ranks(one) == ranks(next)) {
        let (mut tag, mut previous) = (0u32, messages[0]);
        for &message in messages {
            let is_sent_later = previous.sent < message.sent || previous.from == message.from;
            let arrives_later = previous.received < message.received
                || (previous.received, previous.to) == (message.received, message.to);
            tag += u32::from(!(is_sent_later && arrives_later));
            let [sender, receiver] = ranks(message);
            let record = |peer, id| Fields::default().numbers([peer, WORLD, tag]).number(message.bytes).record(id);
            others.add(Some(message.from), message.sent, Turn::After, &record(receiver, SEND));
            others.add(Some(message.to), message.received, Turn::Before, &record(sender, RECEIVE));
            previous = message;
        }
    }
}

pub fn add_collectives(others: &mut Others, cut: &Cut) {
    let (machine, kept) = (others.machine, whole_collectives(cut));
    let mut members = BTreeMap::<_, Vec<_>>::new();
    kept.iter().for_each(|part| members.entry(part.communicator).or_default().push(machine.rank_of(part.lane)));
    let communicators: FxHashMap<_, _> = members.keys().copied().zip(WORLD + 1..).collect();
    others.communicators = members.into_values().collect();
    others.communicators.iter_mut().for_each(Vec::dedup);

    for (index, part) in kept.iter().enumerate() {
        // The number after the last is that of making a handle, which stands for all others.
        let operation = OPERATIONS.into_iter().take_while(|&name| name != part.operation).count() as u8;
        let fields = Fields::default().u8(operation).number(communicators[&part.communicator]).undefined();
        let fields = fields.numbers([part.sent_bytes, part.received_bytes]);
        // Only one that does not block can go on when the next begins.
        let (begin, end) = if kept.get(index + 1).is_some_and(|next| next.lane == part.lane && next.start < part.end) {
            let request = index as u32;
            (
                Fields::default().number(request).record(COLLECTIVE_REQUEST),
                fields.number(request).record(COLLECTIVE_COMPLETE),
            )
        } else {
            (Fields::default().record(COLLECTIVE_BEGIN), fields.record(COLLECTIVE_END))
        };
        others.add(Some(part.lane), part.start, if part.start < part.end { Turn::After } else { Turn::Before }, &begin);
        others.add(Some(part.lane), part.end, Turn::Before, &end);
    }
}

/// The parts of those operations that lie in the cut on all of its lanes. The n-th is then still the same for each.
fn whole_collectives<'a>(cut: &Cut<'a>) -> Vec<&'a Collective> {
    let mut counts = FxHashMap::<_, u32>::default();
    let parts = cut.run.events.collectives.iter().filter(|part| cut.lanes.contains(part.lane)).map(|part| {
        let count = counts.entry((part.lane, part.communicator)).or_default();
        *count += 1;
        ((part.communicator, *count), part)
    });
    let parts: Vec<_> = parts.collect();
    let is_cut = |part: &Collective| !(cut.holds(part.start) && cut.holds(part.end));
    let broken: FxHashSet<_> = parts.iter().filter(|(_, part)| is_cut(part)).map(|&(operation, _)| operation).collect();
    parts.into_iter().filter(|(operation, _)| !broken.contains(operation)).map(|(_, part)| part).collect()
}
