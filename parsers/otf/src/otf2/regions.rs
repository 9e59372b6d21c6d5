//! From regions to routines. Regions of one name are one routine.

use std::borrow::Cow;
use std::sync::Mutex;

use raceway_core::build::{Callee, LayerBuilder, RunBuilder};
use raceway_core::{Class, LayerInfo, Routine, RoutineId, Source};
use raceway_parsing::classes::mark_main_phase;
use rustc_hash::FxHashMap;

use super::classes;
use super::definitions::Definitions;
use super::local::{IdKind, IdTable, LocalDefinitions};

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between entering and leaving each instrumented region.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

/// Regions with lower ids are looked up in an array.
const LISTED_REGIONS: u32 = 1 << 22;

/// Fills the layer of calls with routines, and tells the decoding threads their ids.
pub struct Regions {
    defined: FxHashMap<u32, RoutineId>,
    /// The same by id, as far as ids are dense. The default stands for a region that is not defined.
    listed: Vec<Callee>,
    /// Locked only for a region that events use but nothing defines.
    layer: Mutex<LayerBuilder>,
}

impl Regions {
    pub fn new(definitions: &Definitions, run: &mut RunBuilder) -> Self {
        let mut layer = LayerBuilder::new(CALLS);
        let defined: FxHashMap<_, _> =
            definitions.regions.keys().map(|&id| (id, layer.intern(describe(definitions, id)))).collect();
        mark_main_phase(&layer, run);
        let callee = |id| defined.get(&id).map_or(Callee::default(), |&routine| Callee::new(routine, id));
        let most = (defined.len() as u32).saturating_mul(8).min(LISTED_REGIONS);
        let len = definitions.regions.range(..most).next_back().map_or(0, |(id, _)| id + 1);
        Self { listed: (0..len).map(callee).collect(), defined, layer: Mutex::new(layer) }
    }

    /// By a location's own ids, as far as that is quickly told. Other regions have the default.
    pub fn table<'a>(&'a self, local: &LocalDefinitions) -> Cow<'a, [Callee]> {
        let listed = |&id: &u32| self.listed.get(id as usize).copied().unwrap_or_default();
        match local.table(IdKind::Region) {
            None if !self.listed.is_empty() => Cow::Borrowed(&self.listed),
            Some(IdTable::Dense(ids)) => ids.iter().map(listed).collect(),
            _ => Cow::Owned(Vec::new()),
        }
    }

    /// Looks up any region, and adds it to a location's `table` if that has room for it.
    pub fn callee(&self, local: &LocalDefinitions, local_id: u32, table: &mut Cow<[Callee]>) -> Callee {
        let region = local.global(IdKind::Region, local_id);
        let callee = Callee::new(self.routine(region), region);
        if let Cow::Owned(table) = table
            && (local_id as usize) < (1 << 12).max(8 * self.defined.len())
        {
            table.resize(table.len().max(local_id as usize + 1), Callee::default());
            table[local_id as usize] = callee;
        }
        callee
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
