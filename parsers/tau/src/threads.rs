use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind, LoadError};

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

/// Whether only some lanes are to be loaded.
pub fn are_chosen(run: &RunBuilder) -> bool {
    run.part().lanes.is_some() || run.part().share.is_some()
}

pub fn check_count(path: &Path, threads: usize) -> Result<(), LoadError> {
    if threads > 4_000_000 { Err(LoadError::unsupported(path, "it has too many threads")) } else { Ok(()) }
}

/// A warning if there is a gap in the numbers of the nodes, which are MPI ranks.
pub fn missing_nodes(path: &Path, lanes: &BTreeMap<ThreadId, LaneId>) -> Option<String> {
    let mut nodes = Vec::from_iter(lanes.keys().map(|&[node, ..]| node));
    nodes.dedup();
    let (&first, &last) = nodes.first().zip(nodes.last())?;
    // A program without MPI can have any number, such as that of its process.
    let first = if (first as usize) < nodes.len() { 0 } else { first };
    let (example, _) = (first..=last).zip(&nodes).find(|(expected, node)| expected != *node)?;
    let missing = (last - first) as usize + 1 - nodes.len();
    let (path, nodes) = (path.display(), format!("nodes {first} to {last}"));
    Some(format!("The run of {path} lacks {missing} of its {nodes}, such as node {example}. They are in no total."))
}
