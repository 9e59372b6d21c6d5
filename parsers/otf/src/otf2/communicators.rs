//! From a rank in a communicator to the process that it means.

use std::sync::Arc;

use raceway_core::build::Channel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::definitions::{Communicator, Definitions, Group, GroupKind};
use super::local::{IdKind, LocalDefinitions};

pub struct Communicators(FxHashMap<u32, Peers>);

enum Peers {
    Within(Ranks),
    /// An inter-communicator. Ranks name the members of the other side.
    Between {
        sides: [Ranks; 2],
        first_side: FxHashSet<u32>,
    },
}

/// The process of each world rank.
type World = Arc<[Option<u32>]>;

struct Ranks {
    group: Arc<Group>,
    world: World,
}

impl Ranks {
    #[inline(always)]
    fn process(&self, own_process: u32, rank: u32) -> Option<u32> {
        match self.group.kind {
            GroupKind::OwnProcess => Some(own_process),
            _ if self.group.has_world_ranks || is_world(&self.group) => self.world_process(rank.into()),
            _ => self.world_process(*self.group.members.get(rank as usize)?),
        }
    }

    #[inline(always)]
    fn world_process(&self, world_rank: u64) -> Option<u32> {
        *self.world.get(usize::try_from(world_rank).ok()?)?
    }
}

impl Communicators {
    pub fn new(definitions: &Definitions) -> Self {
        let (mut worlds, mut groups) = (FxHashMap::<u8, World>::default(), FxHashMap::default());
        for (id, group) in &definitions.groups {
            let process_of = |member: &u64| match group.kind {
                GroupKind::WorldOfLocations => definitions.locations.get(member).map(|location| location.process),
                _ => u32::try_from(*member).ok(),
            };
            if is_world(group) {
                worlds.entry(group.paradigm).or_insert_with(|| group.members.iter().map(process_of).collect());
                groups.entry(id).or_insert(group);
            } else {
                groups.insert(id, group);
            }
        }
        let ranks = |id| {
            let group = Arc::clone(groups.get(id)?);
            Some(Ranks { world: worlds.get(&group.paradigm).cloned().unwrap_or_default(), group })
        };
        let peers = definitions.communicators.iter().filter_map(|(&id, communicator)| match communicator {
            Communicator::Within { group } => Some((id, Peers::Within(ranks(group)?))),
            Communicator::Between { groups: [first, second] } => {
                let sides = [ranks(first)?, ranks(second)?];
                let first_side = sides[0].group.members.iter().filter_map(|&rank| sides[0].world_process(rank));
                Some((id, Peers::Between { first_side: first_side.collect(), sides }))
            }
        });
        Self(peers.collect())
    }

    /// Reads rank, communicator and tag. The inner `None` is a peer that the definitions do not resolve.
    #[inline(always)]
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

    #[inline(always)]
    fn peer(&self, communicator: u32, own_process: u32, rank: u32) -> Option<u32> {
        let ranks = match self.0.get(&communicator)? {
            Peers::Within(ranks) => ranks,
            Peers::Between { sides, first_side } => &sides[usize::from(first_side.contains(&own_process))],
        };
        ranks.process(own_process, rank)
    }
}

fn is_world(group: &Group) -> bool {
    matches!(group.kind, GroupKind::WorldOfLocations | GroupKind::WorldOfProcesses)
}
