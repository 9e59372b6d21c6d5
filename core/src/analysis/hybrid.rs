//! Parallel efficiency of MPI with OpenMP, as the product of a factor for each.

use super::Efficiency;
use super::crews::Crews;
use super::study::{Study, total};
use crate::LaneKind;

/// Of the CPU lanes. The two multiply to their parallel efficiency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HybridFactors {
    /// The share of time in which the processes' masters are outside MPI.
    pub process: f64,
    /// How much of that time the threads put to use.
    pub thread: f64,
}

pub(super) fn factors(study: &Study, crews: &Crews, cpus: &Efficiency) -> Option<HybridFactors> {
    let in_mpi = crews.leaders.iter().map(|&lane| {
        let rows = study.sheet(lane).rows.iter().filter(|row| study.routine(row.routine).group == "MPI");
        total(rows.map(|row| row.ns)).saturating_mul(crews.team_size(lane))
    });
    let lanes = total(crews.leaders.iter().map(|&lane| crews.team_size(lane)));
    let process = 1.0 - total(in_mpi) as f64 / lanes as f64 / cpus.elapsed_ns as f64;
    let applies = cpus.kind == LaneKind::Cpu && !crews.teams.is_empty() && crews.leaders.len() > 1;
    (applies && process > 0.0 && process < 1.0).then(|| HybridFactors { process, thread: cpus.parallel / process })
}
