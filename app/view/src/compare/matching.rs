//! Which layers and which routines of several runs are the same.

use std::hash::Hash;
use std::sync::Arc;

use raceway_core::{Layer, LayerId, Routine, RoutineId, Run, Unit};
use rustc_hash::FxHashMap;

use crate::names;

/// What compilers add to a function's name, differently from build to build.
const BUILD_MARKS: [&str; 7] = [" [clone ", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", "._omp_fn."];

/// A measure that all runs have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedLayer {
    pub name: String,
    /// By run.
    pub layers: Vec<LayerId>,
}

/// The runs measured different things.
#[derive(Debug)]
pub struct NothingShared(pub String);

/// The layers to compare, the most telling first, and a message if some measure is left out.
pub fn shared_layers(runs: &[Arc<Run>], names: &[String]) -> Result<(Vec<SharedLayer>, Option<String>), NothingShared> {
    let is_time = |layer: &Layer| layer.unit == Unit::Nanoseconds;
    let in_all_runs = |wanted: &Layer| {
        let is_same = |layer: &Layer| layer.info.name == wanted.info.name && is_time(layer) == is_time(wanted);
        let layers = runs.iter().map(|run| run.layers.iter().position(is_same).map(LayerId)).collect::<Option<_>>()?;
        Some(SharedLayer { name: wanted.info.name.clone(), layers })
    };
    let mut shared: Vec<_> = runs[0].layers.iter().filter_map(in_all_runs).collect();

    // Each format has its own name for the layer that covers the workers' time.
    let covers_time = |run: &Run, layer: LayerId| run.layer(layer).info.gap.is_some() && is_time(run.layer(layer));
    let has_time = shared.iter().any(|layer| covers_time(&runs[0], layer.layers[0]));
    if !has_time && runs.iter().all(|run| covers_time(run, LayerId::PRIMARY)) {
        shared.insert(0, SharedLayer { name: "Time".into(), layers: vec![LayerId::PRIMARY; runs.len()] });
    }

    let own_layers = runs.iter().zip(names).enumerate().filter_map(|(index, (run, name))| {
        let own = run.layer_ids().filter(|&id| shared.iter().all(|layer| layer.layers[index] != id));
        let own: Vec<_> = own.map(|id| names::printable(&run.layer(id).info.name)).collect();
        (!own.is_empty()).then(|| format!("{} of {name}", own.join(", ")))
    });
    let left_out = own_layers.collect::<Vec<_>>().join("; ");
    if shared.is_empty() {
        return Err(NothingShared(format!("The runs share no metric. They have {left_out}.")));
    }
    Ok((shared, (!left_out.is_empty()).then(|| format!("Left out, since not every run has it: {left_out}."))))
}

/// One routine in all runs.
#[derive(Clone, Debug)]
struct Entry {
    /// By run.
    routines: Vec<Option<RoutineId>>,
    is_guess: bool,
}

#[derive(Debug)]
pub struct Matching {
    pub runs: Vec<Arc<Run>>,
    /// By run.
    pub layers: Vec<LayerId>,
    entries: Vec<Entry>,
    /// By run and routine.
    entry_of: Vec<Vec<usize>>,
}

impl Matching {
    /// Routines match by name, and then by ever less of it, as long as that leaves one candidate on each side.
    pub fn new(runs: Vec<Arc<Run>>, layers: Vec<LayerId>) -> Self {
        let mut matching = Self { runs, layers, entries: Vec::new(), entry_of: Vec::new() };
        for run in 0..matching.runs.len() {
            let mut found = vec![None; matching.layer(run).routines.len()];
            // Formats have their own names for idle and for unrecorded time.
            for filler in [RoutineId::GAP, RoutineId::UNRECORDED].into_iter().filter(|_| run > 0) {
                found[filler.index()] = Some(filler.index());
            }
            matching.pair(run, &mut found, |routine| (routine.name.clone(), routine.group.clone()));
            matching.pair(run, &mut found, |routine| routine.name.clone());
            let certain = found.clone();
            matching.pair(run, &mut found, |routine| undecorated(&routine.name));
            matching.pair(run, &mut found, |routine| undecorated(&routine.name).0);
            matching.pair(run, &mut found, |routine| without_signature(&undecorated(&routine.name).0).to_string());

            let runs = matching.runs.len();
            let entry_of = (0..).map(RoutineId).zip(found).map(|(routine, found)| {
                let entry = found.unwrap_or_else(|| {
                    matching.entries.push(Entry { routines: vec![None; runs], is_guess: false });
                    matching.entries.len() - 1
                });
                matching.entries[entry].routines[run] = Some(routine);
                matching.entries[entry].is_guess |= found != certain[routine.index()];
                entry
            });
            let entry_of = entry_of.collect();
            matching.entry_of.push(entry_of);
        }
        matching
    }

    /// Gives an entry to each routine without one whose key is that of no other routine and of one entry.
    fn pair<K: Eq + Hash>(&self, run: usize, found: &mut [Option<usize>], key: impl Fn(&Routine) -> K) {
        let mut is_taken = vec![false; self.entries.len()];
        found.iter().flatten().for_each(|&entry| is_taken[entry] = true);
        if !is_taken.contains(&false) || !found.contains(&None) {
            return;
        }
        let only_ones = |routines: &mut dyn Iterator<Item = &Routine>| {
            let mut by_key = FxHashMap::default();
            for (index, routine) in routines.enumerate() {
                by_key.entry((key(routine), routine.is_filler)).and_modify(|only| *only = None).or_insert(Some(index));
            }
            by_key
        };
        let entries = only_ones(&mut (0..self.entries.len()).map(|entry| self.routine(entry)));
        for (key, routine) in only_ones(&mut self.layer(run).routines.iter()) {
            if let Some((routine, entry)) = routine.zip(entries.get(&key).copied().flatten()) {
                found[routine] = found[routine].or(Some(entry).filter(|&entry| !is_taken[entry]));
            }
        }
    }

    pub fn layer(&self, run: usize) -> &Layer {
        self.runs[run].layer(self.layers[run])
    }

    pub(super) fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn entry_of(&self, run: usize, routine: RoutineId) -> usize {
        self.entry_of[run][routine.index()]
    }

    pub fn routine_in(&self, entry: usize, run: usize) -> Option<RoutineId> {
        self.entries[entry].routines[run]
    }

    /// The first run that has an entry's routine, and the routine there.
    pub fn first_of(&self, entry: usize) -> (usize, RoutineId) {
        let mut routines = self.entries[entry].routines.iter().enumerate();
        routines.find_map(|(run, &routine)| Some((run, routine?))).expect("an entry is made for a routine")
    }

    pub fn routine(&self, entry: usize) -> &Routine {
        let (run, routine) = self.first_of(entry);
        self.layer(run).routine(routine)
    }

    /// Whether the entry's routines differ in their names.
    pub fn is_guess(&self, entry: usize) -> bool {
        self.entries[entry].is_guess
    }

    pub fn guesses(&self) -> impl Iterator<Item = usize> {
        (0..self.entries.len()).filter(|&entry| self.is_guess(entry))
    }
}

/// A name without its location, its addresses and the compiler's marks, and the name of the file in that location.
fn undecorated(name: &str) -> (String, String) {
    let name = names::full(name);
    let (bare, location) = name.split_once(" [{").or_else(|| name.rsplit_once(" @")).unwrap_or((&name, ""));
    let file = location.split(['}', ':']).next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let bare = BUILD_MARKS.iter().fold(bare, |bare, mark| bare.split_once(mark).map_or(bare, |(before, _)| before));
    let mut parts = bare.trim_end().trim_end_matches(" C").split("0x");
    let start = parts.next().unwrap_or_default();
    let rest = parts.map(|after| after.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    ([start].into_iter().chain(rest).collect(), file.into())
}

fn without_signature(name: &str) -> &str {
    name.split_once('(').map(|(before, _)| before.trim_end()).filter(|before| !before.is_empty()).unwrap_or(name)
}
