//! From a rank in a communicator to the process that it means.

use std::sync::Arc;

use raceway_core::build::Channel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::definitions::{Communicator, Definitions, Group, GroupKind};
use super::local::{IdKind, LocalDefinitions};

pub struct Communicators {
    /// By paradigm: the process of each world rank.
    worlds: FxHashMap<u8, Vec<Option<u32>>>,
    by_id: FxHashMap<u32, Peers>,
}

enum Peers {
    Within(Arc<Group>),
    /// An inter-communicator. Ranks name the members of the other side.
    Between {
        groups: [Arc<Group>; 2],
        first_side: FxHashSet<u32>,
    },
}

impl Communicators {
    pub fn new(definitions: &Definitions) -> Self {
        let mut this = Self { worlds: FxHashMap::default(), by_id: FxHashMap::default() };
        let mut groups = FxHashMap::default();
        for (id, group) in &definitions.groups {
            let process_of = |member: &u64| match group.kind {
                GroupKind::WorldOfLocations => definitions.locations.get(member).map(|location| location.process),
                _ => u32::try_from(*member).ok(),
            };
            if is_world(group) {
                this.worlds.entry(group.paradigm).or_insert_with(|| group.members.iter().map(process_of).collect());
                groups.entry(id).or_insert(group);
            } else {
                groups.insert(id, group);
            }
        }
        for (&id, communicator) in &definitions.communicators {
            let peers = match communicator {
                Communicator::Within { group } => groups.get(group).map(|&group| Peers::Within(group.clone())),
                Communicator::Between { groups: [first, second] } => {
                    groups.get(first).zip(groups.get(second)).map(|(&first, &second)| {
                        let processes = first.members.iter().filter_map(|&rank| this.world_process(first, rank));
                        Peers::Between { groups: [first.clone(), second.clone()], first_side: processes.collect() }
                    })
                }
            };
            this.by_id.extend(peers.map(|peers| (id, peers)));
        }
        this
    }

    /// Reads rank, communicator and tag. The inner `None` is a peer that the definitions do not resolve.
    #[inline]
    pub fn channel(
        &self,
        c: &mut Cursor,
        local: &LocalDefinitions,
        own: u32,
        is_send: bool,
    ) -> Option<Option<Channel>> {
        let (rank, communicator, tag) = (c.c32()?, local.global(IdKind::Communicator, c.c32()?), c.c32()?);
        Some(self.peer(communicator, own, rank).map(|peer| {
            let [sender, receiver] = if is_send { [own, peer] } else { [peer, own] };
            Channel([sender, receiver, communicator, tag])
        }))
    }

    fn peer(&self, communicator: u32, own_process: u32, rank: u32) -> Option<u32> {
        let group = match self.by_id.get(&communicator)? {
            Peers::Within(group) => group,
            Peers::Between { groups, first_side } => &groups[usize::from(first_side.contains(&own_process))],
        };
        match group.kind {
            GroupKind::OwnProcess => Some(own_process),
            _ if group.has_world_ranks || is_world(group) => self.world_process(group, rank.into()),
            _ => self.world_process(group, *group.members.get(rank as usize)?),
        }
    }

    fn world_process(&self, group: &Group, world_rank: u64) -> Option<u32> {
        *self.worlds.get(&group.paradigm)?.get(usize::try_from(world_rank).ok()?)?
    }
}

fn is_world(group: &Group) -> bool {
    matches!(group.kind, GroupKind::WorldOfLocations | GroupKind::WorldOfProcesses)
}
