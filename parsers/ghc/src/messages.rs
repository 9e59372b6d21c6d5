//! Eden's messages between machines. A send has no size, and some kinds are never logged on receipt.

use raceway_core::build::{Channel, MessageEnds, Pairing, RunBuilder};
use raceway_core::{LaneId, Nanos};
use rustc_hash::FxHashMap;

use crate::payload::Payload;

/// A send or a receive.
pub struct MessageRecord {
    is_send: bool,
    time: Nanos,
    /// Sends are in the global block, so this is the machine's first.
    lane: LaneId,
    tag: u8,
    /// A sender's process and thread, or a receiver's process and port.
    own: [u32; 2],
    other_machine: u16,
    other: [u32; 2],
}

impl MessageRecord {
    pub fn read(is_send: bool, time: Nanos, lane: LaneId, mut p: Payload) -> Option<Self> {
        Some(Self {
            is_send,
            time,
            lane,
            tag: p.u8()?,
            own: [p.u32()?, p.u32()?],
            other_machine: p.u16()?,
            other: [p.u32()?, p.u32()?],
        })
    }
}

/// Pairs messages first in, first out on each route. `machine_of` gives the number of a lane's machine.
pub fn add(records: &[MessageRecord], machine_of: impl Fn(LaneId) -> u16, run: &mut RunBuilder) {
    let (mut routes, mut ends) = (FxHashMap::default(), MessageEnds::default());
    for &MessageRecord { is_send, time, lane, tag, own, other_machine, other } in records {
        let (own, other) = ((machine_of(lane), own), (other_machine, other));
        let next = Channel([routes.len() as u32, 0, 0, 0]);
        let channel = Some(*routes.entry(if is_send { (tag, own, other) } else { (tag, other, own) }).or_insert(next));
        if is_send { ends.send(channel, lane, time, 0) } else { ends.receive(channel, lane, time, time) }
    }
    let messages = MessageEnds::matched(vec![ends], Pairing::InOrder);
    let backwards = messages.matched.iter().filter(|message| message.received < message.sent).count() as u64;
    run.count("messages_matched", "Messages with both ends", messages.matched.len() as u64);
    run.count("messages_backwards", "Messages that arrive before they are sent", backwards);
    let cause = "The machines' clocks disagree, and a send is logged only once it is over.";
    run.warn_count("Messages that arrive before they are sent", backwards, cause);
    run.events.messages = messages;
}
