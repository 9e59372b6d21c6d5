//! One lane's messages and collective operations, with the requests that are still open.

use raceway_core::build::{Channel, Collectives, MessageEnds, Pairing};
use raceway_core::{Collective, LaneId, Nanos};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::events::Archive;
use super::local::{IdKind, LocalDefinitions};
use crate::vocabulary::OPERATIONS;

pub fn operation(code: u8) -> &'static str {
    OPERATIONS.get(usize::from(code)).unwrap_or(&"handle management")
}

/// A receive that a matched probe has posted.
#[derive(Clone, Copy)]
struct Probed {
    channel: Option<Channel>,
    posted: Nanos,
}

pub struct Traffic<'a> {
    archive: &'a Archive<'a>,
    local: &'a LocalDefinitions,
    lane: LaneId,
    is_chosen: bool,
    /// Any thread of a process may send or receive, so messages are matched between processes.
    process: u32,
    /// When each open receive or non-blocking collective was requested.
    requests: FxHashMap<u64, Nanos>,
    probed_messages: FxHashMap<u64, Probed>,
    probed_requests: FxHashMap<u64, Probed>,
    collective_start: Option<Nanos>,
    pub ends: MessageEnds,
    pub collectives: Collectives,
    pub peers: FxHashSet<u32>,
}

impl<'a> Traffic<'a> {
    pub fn new(archive: &'a Archive<'a>, local: &'a LocalDefinitions, lane: LaneId, process: u32) -> Self {
        let sieve = archive.sieve.lane(lane);
        Self {
            archive,
            is_chosen: sieve.is_chosen(),
            local,
            lane,
            process,
            requests: FxHashMap::default(),
            probed_messages: FxHashMap::default(),
            probed_requests: FxHashMap::default(),
            collective_start: None,
            ends: MessageEnds::sifted(&sieve, Pairing::InOrder),
            collectives: Collectives::sifted(&sieve),
            peers: FxHashSet::default(),
        }
    }

    pub fn request(&mut self, now: Nanos, request: u64) {
        self.requests.insert(request, now);
    }

    /// Takes a record with a length. Those that are not about traffic are ignored.
    pub fn add(&mut self, record: u8, now: Nanos, mut c: Cursor) -> Option<()> {
        match record {
            // MpiSend, MpiIsend
            14 | 15 => {
                let channel = self.channel(&mut c, true)?;
                self.ends.send(channel, self.lane, now, c.c64()?);
            }
            // MpiRecv, MpiIrecv
            18 | 19 => {
                let (channel, _bytes) = (self.channel(&mut c, false)?, c.c64()?);
                let posted = if record == 19 { self.requests.remove(&c.c64()?) } else { None };
                self.ends.receive(channel, self.lane, posted.unwrap_or(now), now);
            }
            // MpiCollectiveBegin, MpiCollectiveEnd
            22 => self.collective_start = Some(now),
            23 => {
                let collective = self.collective(&mut c, now)?;
                self.collectives.push(Collective { start: self.collective_start.take().unwrap_or(now), ..collective });
            }
            // NonBlockingCollectiveRequest, NonBlockingCollectiveComplete
            85 => self.request(now, c.c64()?),
            86 => {
                let collective = self.collective(&mut c, now)?;
                let start = self.requests.remove(&c.c64()?).unwrap_or(now);
                self.collectives.push(Collective { start, ..collective });
            }
            // MpiProbe
            89 => {
                let probed = Probed { channel: self.channel(&mut c, false)?, posted: now };
                self.probed_messages.insert(c.c64()?, probed);
            }
            // MpiImrecvRequest
            91 => {
                let (probed, request) = (self.probed_messages.remove(&c.c64()?), c.c64()?);
                self.probed_requests.extend(probed.map(|probed| (request, probed)));
            }
            // MpiMrecv, MpiImrecv
            90 | 92 => {
                let open = if record == 90 { &mut self.probed_messages } else { &mut self.probed_requests };
                let Probed { channel, posted } =
                    open.remove(&c.c64()?).unwrap_or(Probed { channel: None, posted: now });
                self.ends.receive(channel, self.lane, posted, now);
            }
            _ => {}
        }
        Some(())
    }

    /// The inner `None` is a channel that cannot be told, or that no chosen lane can share.
    #[inline(always)]
    fn channel(&mut self, c: &mut Cursor, is_send: bool) -> Option<Option<Channel>> {
        let channel = self.archive.communicators.channel(c, self.local, self.process, is_send)?;
        let (Some(Channel([sender, receiver, ..])), Some(chosen)) = (channel, &self.archive.chosen_processes) else {
            return Some(channel);
        };
        if self.is_chosen {
            self.peers.extend([sender, receiver]);
        }
        Some(channel.filter(|_| chosen.contains(&sender) || chosen.contains(&receiver)))
    }

    fn collective(&self, c: &mut Cursor, now: Nanos) -> Option<Collective> {
        let operation = operation(c.u8()?);
        let (communicator, _root) = (self.local.global(IdKind::Communicator, c.c32()?), c.c32()?);
        let (sent_bytes, received_bytes) = (c.c64()?, c.c64()?);
        Some(Collective { lane: self.lane, communicator, operation, start: now, end: now, sent_bytes, received_bytes })
    }
}
