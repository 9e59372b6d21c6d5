//! From the stacks of states that a trace has, each a container with a state type, to lanes and layers.
//!
//! In general every stack is a lane. StarPU, though, describes a worker several times over: by its tasks, by its
//! thread's phases, and once more for each scheduling context. Those are layers of one lane.

use std::collections::BTreeSet;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{Class, GroupId, LaneId, LaneKind, LayerInfo, Routine};
use raceway_parsing::classes;
use rustc_hash::FxHashMap;

use crate::lines::Word;
use crate::things::{ContainerId, Things};

const STATES: LayerInfo = LayerInfo {
    id: "states",
    name: "States",
    meaning: "Time in each state of the trace's containers.",
    gap: Some(("No state", Class::Idle)),
    counts_calls: true,
};

/// Lanes in containers below this depth are grouped as if they were at it.
const DEEPEST_GROUP: usize = 32;

pub type Stack = (ContainerId, Word);

pub struct Lanes {
    pub layers: Vec<LayerBuilder>,
    /// For the types of state that are not in the first layer.
    pub layer_of_type: FxHashMap<Word, usize>,
    /// The layer and lane of each stack.
    pub of_stack: FxHashMap<Stack, (usize, LaneId)>,
    /// The first lane of each container that has any.
    pub of_container: FxHashMap<ContainerId, LaneId>,
}

pub fn add(things: &Things, stacks: &BTreeSet<Stack>, run: &mut RunBuilder) -> Lanes {
    let is_starpu = things.is_starpu();
    let is_of_type = |id: ContainerId, name| things.type_name(things.containers[id].of_type) == name;
    let worker_of = |id: ContainerId| {
        let own = Some(id).filter(|&id| is_of_type(id, "Worker") || is_of_type(id, "Thread"));
        things.containers[id]
            .children
            .iter()
            .copied()
            .find(|&child| is_of_type(child, "Worker") && own.is_some())
            .or(own)
    };
    let has_worker_states = stacks.iter().any(|&(_, of_type)| things.type_name(of_type) == "Worker State");
    let primary_type = if has_worker_states { "Worker State" } else { "Thread State" };

    let mut lanes = Lanes {
        layers: vec![LayerBuilder::new(STATES)],
        layer_of_type: FxHashMap::default(),
        of_stack: FxHashMap::default(),
        of_container: FxHashMap::default(),
    };
    let mut groups = FxHashMap::default();
    let mut in_tree_order: Vec<_> =
        stacks.iter().map(|&stack| (is_starpu.then(|| worker_of(stack.0)).flatten(), stack)).collect();
    in_tree_order.sort_by_cached_key(|&(worker, (container, _))| ancestry(things, worker.unwrap_or(container)));
    for &(worker, (_, of_type)) in &in_tree_order {
        let type_name = things.type_name(of_type);
        if worker.is_some() && type_name != primary_type {
            lanes.layer_of_type.entry(of_type).or_insert_with(|| {
                let meaning = "Another of StarPU's descriptions of its workers.".to_string();
                let (id, name) = (type_name.to_lowercase().replace(' ', "-"), type_name.to_string());
                lanes.layers.push(LayerBuilder::new(LayerInfo { id, name, meaning, gap: None, counts_calls: true }));
                lanes.layers.len() - 1
            });
        }
    }
    for (worker, stack @ (container, of_type)) in in_tree_order {
        let (owner, type_name) = (worker.unwrap_or(container), things.type_name(of_type));
        let lane = lanes.of_container.get(&owner).copied().filter(|_| worker.is_some()).unwrap_or_else(|| {
            let mut name = things.container_name(owner).to_string();
            if worker.is_none() && stacks.range((container, 0)..=(container, Word::MAX)).nth(1).is_some() {
                name = format!("{name} · {type_name}");
            }
            let kind = match worker {
                Some(_) if ["CUDA", "HIP", "OPENCL", "MIC"].iter().any(|device| name.starts_with(device)) => {
                    LaneKind::Accelerator
                }
                None if is_starpu => LaneKind::Helper,
                _ => LaneKind::Cpu,
            };
            let group = group_of(things, owner, worker.is_some(), &mut groups, run);
            run.add_lane(name, kind, group)
        });
        _ = [owner, container].map(|id| *lanes.of_container.entry(id).or_insert(lane));
        lanes.of_stack.insert(stack, (lanes.layer_of_type.get(&of_type).copied().unwrap_or(0), lane));
    }
    lanes
}

/// A container's ancestors from the top, and itself.
fn ancestry(things: &Things, id: ContainerId) -> Vec<ContainerId> {
    let mut chain: Vec<_> =
        std::iter::successors(Some(id), |&id| things.containers[id].parent).take(DEEPEST_GROUP).collect();
    chain.reverse();
    chain
}

/// A container's own name labels its lane, so its groups are those above it. A worker's thread is only a number.
fn group_of(
    things: &Things,
    owner: ContainerId,
    is_worker: bool,
    groups: &mut FxHashMap<ContainerId, GroupId>,
    run: &mut RunBuilder,
) -> Option<GroupId> {
    let is_thread = |id: ContainerId| is_worker && things.type_name(things.containers[id].of_type) == "Thread";
    let above = ancestry(things, owner).into_iter().filter(|&id| id != owner && !is_thread(id));
    above.fold(None, |parent, id| {
        Some(*groups.entry(id).or_insert_with(|| run.add_group(things.container_name(id).into(), parent)))
    })
}

/// States are the tracer's own words, so only StarPU's and a few common ones can be classed.
pub fn routine(name: &str, is_starpu: bool) -> Routine {
    let class = match name {
        "Idle" | "idle" | "Sleeping" | "sleep" | "free" => Class::Idle,
        "send" | "receive" | "wait" | "suspend" => Class::Waiting,
        _ if !is_starpu => Class::Useful,
        "Nothing" | "Blocked" => Class::Idle,
        "Initializing" | "Deinitializing" => Class::Startup,
        "Scheduling" | "Overhead" | "Callback" | "Progressing" | "Processing" | "Free" | "Reclaiming" => {
            Class::Overhead
        }
        "FetchingInput" | "PushingOutput" | "Unpartitioning" | "Waiting task" | "Waiting all tasks" => Class::Waiting,
        _ if ["Allocating", "Submit", "Building"].iter().any(|start| name.starts_with(start)) => Class::Overhead,
        _ if ["WritingBack", "DriverCopy", "Send", "Receive", "Testing", "UserTesting"]
            .iter()
            .any(|s| name.starts_with(s)) =>
        {
            Class::Waiting
        }
        _ => Class::Useful,
    };
    match classes::library_of(name) {
        Some(library) => Routine::new(name, library, classes::class_of(name, library)),
        None => Routine::new(name, if class == Class::Useful { "User" } else { "Runtime" }, class),
    }
}
