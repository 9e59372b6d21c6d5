//! Eden's messages between machines. A send has no size, and some kinds are never logged on receipt.

use raceway_core::build::{Channel, MessageEnds, Pairing, RunBuilder, Sieve};
use raceway_core::{LaneId, Messages, Nanos};
use rustc_hash::FxHashMap;

use crate::payload::Payload;
use crate::source::Source;

/// A machine, a process, and a sender's thread or a receiver's port.
type Address = [u32; 3];

/// A send or a receive.
pub struct MessageRecord {
    is_send: bool,
    time: Nanos,
    tag: u8,
    /// Without its machine.
    own: [u32; 2],
    other: Address,
}

impl MessageRecord {
    pub fn read(is_send: bool, time: Nanos, mut p: Payload) -> Option<Self> {
        Some(Self {
            is_send,
            time,
            tag: p.u8()?,
            own: [p.u32()?, p.u32()?],
            other: [p.u16()?.into(), p.u32()?, p.u32()?],
        })
    }
}

/// Messages pair first in, first out on each route.
#[derive(Default)]
pub struct Routes {
    /// By tag, sender and receiver.
    numbers: FxHashMap<(u8, Address, Address), u32>,
    /// By log.
    ends: std::collections::BTreeMap<u32, MessageEnds>,
}

impl Routes {
    pub fn add(&mut self, records: &[MessageRecord], source: &Source, sieve: &Sieve) {
        if records.is_empty() {
            return;
        }
        // Sends are in the global block, so all go to the machine's first lane.
        let (placement, lane) = (source.placement, LaneId(source.placement.first_cap.into()));
        let machine = placement.machine.or(source.setup.machine.map(|(number, _)| number)).unwrap_or(0);
        let ends = self
            .ends
            .entry(placement.index)
            .or_insert_with(|| MessageEnds::sifted(&sieve.lane(lane), Pairing::InOrder));
        for &MessageRecord { is_send, time, tag, own: [process, end], other } in records {
            let (own, next) = ([machine.into(), process, end], self.numbers.len() as u32);
            let route =
                *self.numbers.entry(if is_send { (tag, own, other) } else { (tag, other, own) }).or_insert(next);
            let channel = Some(Channel([route, 0, 0, 0]));
            if is_send { ends.send(channel, lane, time, 0) } else { ends.receive(channel, lane, time, time) }
        }
    }

    pub fn matched(self) -> Messages {
        MessageEnds::matched(self.ends.into_values().collect(), Pairing::InOrder)
    }
}

pub fn add(messages: Messages, run: &mut RunBuilder) {
    let backwards = messages.matched.iter().filter(|message| message.received < message.sent).count() as u64;
    run.count("messages_matched", "Messages with both ends", messages.matched.len() as u64);
    run.count("messages_backwards", "Messages that arrive before they are sent", backwards);
    let cause = "The machines' clocks disagree, and a send is logged only once it is over.";
    run.warn_count("Messages that arrive before they are sent", backwards, cause);
    run.events.messages = messages;
}
