//! What a comparison works out in the background, and whether that is still about the runs in view.

use std::sync::Arc;

use raceway_core::Run;
use raceway_core::query::{LaneSet, Period};
use raceway_view::compare::{
    Anchor, Comparison, Matching, NothingShared, Options, SharedLayer, metadata, shared_layers,
};

use crate::jobs::Same;
use crate::run::RunView;
use crate::table::Listed;

/// The runs, their names, and the name of the layer that the user chose.
pub type Runs = (Vec<Same<Run>>, Vec<String>, Option<String>);

/// With the runs' names, and the part of each that counts.
pub type Question = (Same<Matching>, Vec<String>, Vec<(Period, LaneSet)>, Options);

/// What follows from the runs alone, whatever is selected in them.
pub struct Pairing {
    /// With a message if any measure is left out.
    pub layers: Result<(Vec<SharedLayer>, Option<String>), NothingShared>,
    pub matching: Option<Same<Matching>>,
    pub markers: Vec<String>,
    /// Each row is whether it differs.
    pub metadata: Same<Listed<bool>>,
}

pub struct Answer {
    pub comparison: Comparison,
    /// By run, from the second.
    pub sentences: Vec<String>,
}

pub fn pair((runs, names, layer): Runs) -> Pairing {
    let runs: Vec<_> = runs.into_iter().map(|run| run.0).collect();
    let (layers, (sheet, differing)) = (shared_layers(&runs, &names), metadata(&runs, &names));
    let differs = (0..sheet.row_count()).map(|row| row < differing).collect();
    let matching = layers.as_ref().ok().map(|(shared, _)| {
        let chosen = shared.iter().find(|shared| Some(&shared.name) == layer.as_ref()).unwrap_or(&shared[0]);
        Same::new(Matching::new(runs, chosen.layers.clone()))
    });
    let markers = matching.as_deref().map(Anchor::shared_markers).unwrap_or_default();
    Pairing { layers, matching, markers, metadata: Same::new(Listed::new(sheet, differs)) }
}

pub fn compare((matching, names, parts, options): Question) -> Answer {
    let comparison = Comparison::new(matching.0, names, parts, options);
    Answer { sentences: (1..comparison.names.len()).map(|run| comparison.sentence(run)).collect(), comparison }
}

pub fn have_runs_of(matching: &Matching, views: &[&mut RunView]) -> bool {
    matching.runs.len() == views.len()
        && matching.runs.iter().zip(views).all(|(run, view)| Arc::ptr_eq(run, &view.focus.loaded.run))
}

/// An answer can be a moment behind, and must not be read with other runs or layers than it is about.
pub fn is_of(matching: &Matching, views: &[&mut RunView]) -> bool {
    have_runs_of(matching, views) && matching.layers.iter().zip(views).all(|(&layer, view)| view.focus.layer == layer)
}

pub fn selected_entry(matching: &Matching, views: &[&mut RunView]) -> Option<usize> {
    views
        .iter()
        .enumerate()
        .find_map(|(run, view)| Some(matching.entry_of(run, view.focus.routine_in(matching.layers[run])?)))
}
