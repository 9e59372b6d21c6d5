//! From a rank in a communicator to the process that it means.

use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::{Communicator, Definitions, Group, GroupKind};

pub struct Communicators<'a> {
    /// By paradigm: the process of each world rank.
    worlds: FxHashMap<u8, Vec<Option<u32>>>,
    by_id: FxHashMap<u32, Peers<'a>>,
}

enum Peers<'a> {
    Within(&'a Group),
    /// An inter-communicator. Ranks name the members of the other side.
    Between {
        groups: [&'a Group; 2],
        first_side: FxHashSet<u32>,
    },
}

impl<'a> Communicators<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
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
                Communicator::Within { group } => groups.get(group).map(|group| Peers::Within(group)),
                Communicator::Between { groups: [first, second] } => {
                    groups.get(first).zip(groups.get(second)).map(|(&first, &second)| {
                        let processes = first.members.iter().filter_map(|&rank| this.world_process(first, rank));
                        Peers::Between { groups: [first, second], first_side: processes.collect() }
                    })
                }
            };
            this.by_id.extend(peers.map(|peers| (id, peers)));
        }
        this
    }

    pub fn peer(&self, communicator: u32, own_process: u32, rank: u32) -> Option<u32> {
        let group = match self.by_id.get(&communicator)? {
            Peers::Within(group) => group,
            Peers::Between { groups, first_side } => groups[usize::from(first_side.contains(&own_process))],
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
