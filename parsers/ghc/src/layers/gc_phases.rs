use raceway_core::build::LayerBuilder;
use raceway_core::{Class, LayerInfo, Routine, RoutineId};

const GC_PHASES: LayerInfo = LayerInfo {
    id: "gc-phases",
    name: "GC phases",
    meaning: "What each capability did inside collections, from when it began to work.",
    gap: None,
    counts_calls: true,
};

/// The routines of the layer that splits up collections.
#[derive(Clone, Copy)]
pub struct GcPhases {
    pub working: RoutineId,
    pub idle: RoutineId,
    pub waiting: RoutineId,
}

impl GcPhases {
    pub fn new() -> (Self, LayerBuilder) {
        let mut layer = LayerBuilder::new(GC_PHASES);
        let mut add = |name, class| layer.add_apart(Routine::new(name, "Runtime", class));
        let phases = Self {
            working: add("GC working", Class::Overhead),
            idle: add("GC looking for work", Class::Waiting),
            waiting: add("GC done, waiting for the rest", Class::Waiting),
        };
        (phases, layer)
    }
}
