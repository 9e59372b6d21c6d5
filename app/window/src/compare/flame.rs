//! One run's flame graph, coloured by its difference from the baseline.

use std::sync::Arc;

use eframe::egui::Ui;
use raceway_core::RoutineId;
use raceway_core::query::Scope;
use raceway_view::compare::{DifferenceTree, Matching};
use raceway_view::palette::Colour;
use raceway_view::{sheet, tree};

use super::Shared;
use crate::jobs::{Memo, Query, Same};
use crate::panels::{Flame, breadcrumbs};
use crate::{frames, widgets};

type Subject = (Same<Matching>, usize);

/// With the baseline's scope and the run's, and the root.
type Question = (Subject, [Scope; 2], Vec<RoutineId>);

#[derive(Default)]
pub struct DifferenceFlame {
    offered: Memo<Subject, bool>,
    /// With what it is a path of.
    root: Option<(Subject, Vec<RoutineId>)>,
    tree: Query<Question, (Subject, DifferenceTree)>,
}

impl DifferenceFlame {
    pub fn is_offered(&mut self, matching: &Same<Matching>, run: usize) -> bool {
        *self.offered.get((matching.clone(), run), |_| [0, run].iter().all(|&run| matching.layer(run).has_call_tree()))
    }

    /// Returns the entry that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, shared: &Shared) -> Option<usize> {
        let (comparison, run) = (&shared.answer.comparison, shared.subject);
        let (subject, layer) = ((Same(Arc::clone(&comparison.matching)), run), comparison.matching.layer(run));
        self.root.take_if(|(of, _)| *of != subject);
        let (_, root) = self.root.get_or_insert_with(|| (subject.clone(), Vec::new()));
        let question = (subject.clone(), [0, run].map(|run| comparison.scopes[run].clone()), root.clone());
        let answer = self.tree.ask(&shared.jobs.lengthy(), question, |((matching, run), scopes, root)| {
            let tree = DifferenceTree::new(&matching, run, &scopes, root);
            ((matching, run), tree)
        });
        frames::controls(ui, |ui| {
            breadcrumbs(ui, layer, root);
            widgets::working(ui, self.tree.is_working());
            for (colour, meaning) in [(Colour::GREW, "grew"), (Colour::FELL, "fell")] {
                widgets::swatch(ui, colour);
                ui.weak(meaning);
            }
            let name = &comparison.names[run];
            widgets::note(
                ui,
                format!(
                    "·  The stronger the colour, the larger the ratio. Widths are those of {name}. Double-click to zoom."
                ),
            );
        });

        let (_, difference) = answer.as_deref().filter(|(of, _)| *of == subject)?;
        let (tree, colour) = (&difference.tree, &|node| difference.colour(node));
        let (node, response) = Flame { tree, boxes: &difference.boxes, layer, colour }.show(ui)?;
        widgets::tooltip(&response, |ui| {
            ui.heading(tree::name(layer, tree.calls.nodes[node].routine));
            ui.weak("Inclusive, per worker");
            let (before, after) = difference.values(node);
            for (run, value) in [(0, before), (run, Some(after))] {
                let value = value.map_or("not worked out".into(), |value| sheet::text(&comparison.amount(value)));
                widgets::pair(ui, Some(Colour::of_series(run)), &comparison.names[run], &value);
            }
            before.into_iter().for_each(|before| {
                _ = widgets::pair(ui, None, "Difference", &sheet::signed(&comparison.amount(after - before)))
            });
        });
        if response.double_clicked() {
            *root = tree.path(node);
        }
        response.clicked().then(|| comparison.matching.entry_of(run, tree.calls.nodes[node].routine))
    }
}
