//! Efficiencies with their labels.

use raceway_core::LaneKind;
use raceway_core::analysis::{Efficiency, HybridFactors};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// The stable name in JSON output.
    pub key: &'static str,
    pub label: &'static str,
    pub meaning: &'static str,
    /// 1 is ideal.
    pub value: f64,
}

fn figure([key, label, meaning]: [&'static str; 3], value: f64) -> Figure {
    Figure { key, label, meaning, value }
}

/// Parallel efficiency, then its factors. `hybrid` counts only for CPU lanes.
pub fn figures(efficiency: &Efficiency, hybrid: Option<HybridFactors>) -> Vec<Figure> {
    let mut figures = vec![
        figure(["parallel", "Parallel efficiency", "The share of all time that is useful work"], efficiency.parallel),
        figure(
            ["load_balance", "Load balance", "The mean lane's useful time over the busiest lane's"],
            efficiency.load_balance,
        ),
        figure(
            ["communication", "Communication", "The busiest lane's useful time over the elapsed time"],
            efficiency.communication,
        ),
    ];
    if let Some(HybridFactors { process, thread }) = hybrid.filter(|_| efficiency.kind == LaneKind::Cpu) {
        figures
            .push(figure(["process", "Process factor", "The share of time that processes are outside MPI"], process));
        figures.push(figure(
            ["thread", "Thread factor", "How much of the time outside MPI the threads put to use"],
            thread,
        ));
    }
    figures
}
