use std::collections::BTreeMap;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind};

/// Node (the MPI rank), context (0 in practice) and thread.
pub type ThreadId = [u32; 3];

/// Reads the `N.C.T` that ends a file's name, and returns it with what comes before.
pub fn split_name(name: &str) -> Option<(&str, ThreadId)> {
    let mut parts = name.rsplitn(4, '.');
    let [thread, context, node] = [(); 3].map(|()| parts.next()?.parse().ok());
    Some((parts.next()?, [node?, context?, thread?]))
}

pub fn add_lanes(threads: impl IntoIterator<Item = ThreadId>, run: &mut RunBuilder) -> BTreeMap<ThreadId, LaneId> {
    let mut groups = BTreeMap::new();
    let add = |id @ [node, context, thread]: ThreadId| {
        let name = if context == 0 { format!("Node {node}") } else { format!("Node {node}, context {context}") };
        let group = *groups.entry((node, context)).or_insert_with(|| run.add_group(name, None));
        (id, run.add_lane(format!("Thread {thread}"), LaneKind::Cpu, Some(group)))
    };
    std::collections::BTreeSet::from_iter(threads).into_iter().map(add).collect()
}
