//! The messages of one Eden machine. Only those that it sends to itself have both ends in its log.

use raceway_core::build::{Channel, MessageEnds};
use raceway_core::{LaneId, Messages, Nanos};
use rustc_hash::FxHashMap;

use crate::ids;
use crate::payload::Payload;

/// What a send and its receive have in common, apart from the machines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    tag: u8,
    from_process: u32,
    from_thread: u32,
    to_process: u32,
    inport: u32,
}

pub enum MessageRecord {
    OwnMachine(u16),
    Send { time: Nanos, to_machine: u16, route: Route },
    Receive { time: Nanos, from_machine: u16, route: Route },
}

impl MessageRecord {
    pub fn read(id: u16, time: Nanos, mut p: Payload) -> Option<Self> {
        if id == ids::CREATE_MACHINE {
            return p.u16().map(Self::OwnMachine);
        }
        let (tag, own, machine, other) = (p.u8()?, [p.u32()?, p.u32()?], p.u16()?, [p.u32()?, p.u32()?]);
        let route = |[from_process, from_thread]: [u32; 2], [to_process, inport]: [u32; 2]| Route {
            tag,
            from_process,
            from_thread,
            to_process,
            inport,
        };
        Some(if id == ids::SEND_MESSAGE {
            Self::Send { time, to_machine: machine, route: route(own, other) }
        } else {
            Self::Receive { time, from_machine: machine, route: route(other, own) }
        })
    }
}

/// A machine has one capability, and its sends have no size.
pub fn messages(records: &[MessageRecord]) -> Messages {
    let is_own = |record: &MessageRecord| if let MessageRecord::OwnMachine(id) = record { Some(*id) } else { None };
    let own_machine = records.iter().find_map(is_own);
    let mut routes = FxHashMap::default();
    let mut channel = |machine: u16, route: Route| {
        let next = Channel([routes.len() as u32, 0, 0, 0]);
        (Some(machine) == own_machine).then(|| *routes.entry(route).or_insert(next))
    };
    let mut ends = MessageEnds::default();
    for record in records {
        match *record {
            MessageRecord::OwnMachine(_) => {}
            MessageRecord::Send { time, to_machine, route } => {
                ends.send(channel(to_machine, route), LaneId(0), time, 0)
            }
            MessageRecord::Receive { time, from_machine, route } => {
                ends.receive(channel(from_machine, route), LaneId(0), time, time);
            }
        }
    }
    MessageEnds::matched(vec![ends])
}
