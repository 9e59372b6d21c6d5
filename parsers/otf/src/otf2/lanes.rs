//! From locations to the lane tree.

use raceway_core::build::RunBuilder;
use raceway_core::{GroupId, LaneId, LaneKind};
use rustc_hash::FxHashMap;

use super::definitions::{Definitions, LocationKind};

/// Real trees have three or four levels. This ends a chain of parents that runs in a circle.
const DEEPEST_TREE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Node(u32),
    Process(u32),
}

/// Adds a lane for every location but the sources of metrics, and returns them by location.
///
/// Lanes are in rank order. A node whose ranks are not neighbours therefore appears more than once.
pub fn add(definitions: &Definitions, run: &mut RunBuilder) -> FxHashMap<u64, LaneId> {
    let mut locations: Vec<_> = definitions.locations.iter().filter(|(_, l)| l.kind != LocationKind::Metrics).collect();
    locations.sort_by_key(|(_, location)| location.process);

    let mut open: Vec<(Owner, GroupId)> = Vec::new();
    let mut lanes = FxHashMap::default();
    for (&id, location) in locations {
        let owners = owners(definitions, location.process);
        let shared = open.iter().zip(&owners).take_while(|((open, _), owner)| open == *owner).count();
        open.truncate(shared);
        for &owner in &owners[shared..] {
            let group = run.add_group(name_of(definitions, owner), open.last().map(|&(_, group)| group));
            open.push((owner, group));
        }
        let on_device = definitions.processes.get(&location.process).is_some_and(|process| process.is_accelerator);
        let kind =
            if on_device || location.kind == LocationKind::Stream { LaneKind::Accelerator } else { LaneKind::Cpu };
        let name = definitions.text(location.name).map_or_else(|| format!("location {id}"), String::from);
        lanes.insert(id, run.add_lane(name, kind, open.last().map(|&(_, group)| group)));
    }
    lanes
}

/// Outermost first.
fn owners(definitions: &Definitions, process: u32) -> Vec<Owner> {
    let Some(node) = definitions.processes.get(&process).map(|process| process.node) else { return Vec::new() };
    let nodes = std::iter::successors(Some(node), |node| Some(definitions.nodes.get(node)?.parent));
    let nodes = nodes.take(DEEPEST_TREE).filter(|node| definitions.nodes.contains_key(node)).map(Owner::Node);
    let mut owners: Vec<_> = [Owner::Process(process)].into_iter().chain(nodes).collect();
    owners.reverse();
    owners
}

fn name_of(definitions: &Definitions, owner: Owner) -> String {
    match owner {
        Owner::Process(id) => {
            definitions.text(definitions.processes[&id].name).map_or_else(|| format!("process {id}"), String::from)
        }
        Owner::Node(id) => {
            let node = &definitions.nodes[&id];
            let class = definitions.text(node.class).unwrap_or("node");
            match definitions.text(node.name) {
                Some(name) if name.parse::<u64>().is_ok() => format!("{class} {name}"),
                Some(name) => name.into(),
                None => format!("{class} {id}"),
            }
        }
    }
}
