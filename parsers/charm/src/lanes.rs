//! A lane for each processing element (PE) that has a file.

use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind};

use crate::sts::Sts;

/// Adds a lane for each of `files`, which are in order, after dropping those that are not of this run. Numbers above
/// those of the workers are communication threads, one for each process.
pub fn add<T>(files: &mut Vec<T>, pe_of: fn(&T) -> (u32, &Path), sts: &Sts, run: &mut RunBuilder) -> Vec<LaneId> {
    let workers = sts.smp.map(|smp| smp.pes_per_process.saturating_mul(smp.processes));
    if let Some(count) = sts.pe_count.filter(|&count| files.first().is_some_and(|first| pe_of(first).0 < count)) {
        let strangers = files.split_off(files.partition_point(|file| pe_of(file).0 < count));
        run.warn_each(strangers.iter().map(|file| {
            format!(
                "{} is left out: this run has only {count} PEs. It may be of an earlier run.",
                pe_of(file).1.display()
            )
        }));
        if sts.traces_all_pes() {
            warn_of_missing(files.iter().map(|file| pe_of(file).0), workers.unwrap_or(count).min(count), run);
        }
    }

    let mut groups = BTreeMap::new();
    let add = |number: u32| {
        if let Some(process) = workers.and_then(|workers| number.checked_sub(workers)) {
            return run.add_lane(format!("Communication thread {process}"), LaneKind::Helper, None);
        }
        let process = sts.smp.filter(|smp| smp.processes > 1).map(|smp| number / smp.pes_per_process);
        let group = process.map(|id| *groups.entry(id).or_insert_with(|| run.add_group(format!("Process {id}"), None)));
        run.add_lane(format!("PE {number}"), LaneKind::Cpu, group)
    };
    files.iter().map(|file| pe_of(file).0).map(add).collect()
}

fn warn_of_missing(numbers: impl Iterator<Item = u32> + Clone, workers: u32, run: &mut RunBuilder) {
    let missing = workers - numbers.clone().filter(|&number| number < workers).count() as u32;
    let first = numbers.zip(0..).take_while(|(number, expected)| number == expected).count();
    run.warn_count(
        "PEs whose file is missing",
        missing.into(),
        &format!("They have no lane. The first is PE {first}."),
    );
}
