//! From regions to routines. Regions of one name are one routine.

use std::sync::Mutex;

use raceway_core::build::LayerBuilder;
use raceway_core::{Class, LayerInfo, Routine, RoutineId, Source};
use rustc_hash::FxHashMap;

use super::classes;
use super::definitions::Definitions;

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between entering and leaving each instrumented region.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

/// Fills the layer of calls with routines, and tells the decoding threads their ids.
pub struct Regions {
    defined: FxHashMap<u32, RoutineId>,
    /// Locked only for a region that events use but nothing defines.
    layer: Mutex<LayerBuilder>,
}

impl Regions {
    pub fn new(definitions: &Definitions) -> Self {
        let mut layer = LayerBuilder::new(CALLS);
        let defined = definitions.regions.keys().map(|&id| (id, layer.intern(describe(definitions, id)))).collect();
        Self { defined, layer: Mutex::new(layer) }
    }

    pub fn routine(&self, region: u32) -> RoutineId {
        let add_placeholder = || self.layer.lock().expect("interning does not panic").intern(placeholder(region));
        self.defined.get(&region).copied().unwrap_or_else(add_placeholder)
    }

    pub fn into_layer(self) -> LayerBuilder {
        self.layer.into_inner().expect("interning does not panic")
    }
}

pub fn describe(definitions: &Definitions, id: u32) -> Routine {
    let Some(region) = definitions.regions.get(&id) else { return placeholder(id) };
    let Some(name) = definitions.string(region.name) else { return placeholder(id) };
    let (group, class) = classes::classify(name, region.paradigm, region.role);
    let noted = definitions.text(region.description).and_then(|text| text.strip_prefix(crate::vocabulary::CLASS));
    let class = Class::ALL.into_iter().find(|class| Some(class.id()) == noted).unwrap_or(class);
    // Score-P gives a library's name, such as "MPI", as the file of its routines.
    let file = definitions.text(region.file).filter(|file| region.line > 0 || file.contains('.'));
    let source = file.map(|file| Source { file: file.into(), line: Some(region.line).filter(|&line| line > 0) });
    Routine { source, ..Routine::new(name, group, class) }
}

fn placeholder(region: u32) -> Routine {
    Routine::new(format!("region {region}"), "Undefined", Class::Unattributed)
}
