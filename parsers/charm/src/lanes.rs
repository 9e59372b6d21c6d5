use std::collections::BTreeMap;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind};

use crate::sts::Sts;

/// Adds a lane for each processing element. Numbers above those of the workers are communication threads, one for
/// each process.
pub fn add(numbers: impl Iterator<Item = u32>, Sts { smp, .. }: &Sts, run: &mut RunBuilder) -> Vec<LaneId> {
    let workers = smp.map_or(u32::MAX, |smp| smp.pes_per_process.saturating_mul(smp.processes));
    let mut groups = BTreeMap::new();
    let add = |number: u32| {
        if let Some(process) = number.checked_sub(workers) {
            return run.add_lane(format!("Communication thread {process}"), LaneKind::Helper, None);
        }
        let process = smp.filter(|smp| smp.processes > 1).map(|smp| number / smp.pes_per_process);
        let group = process.map(|id| *groups.entry(id).or_insert_with(|| run.add_group(format!("Process {id}"), None)));
        run.add_lane(format!("PE {number}"), LaneKind::Cpu, group)
    };
    numbers.map(add).collect()
}
