//! The views under a comparison's timelines.

use eframe::egui::Ui;
use raceway_view::compare::Comparison;
use raceway_view::palette::Colour;

use super::answers::{Answer, Pairing, selected_entry};
use super::{CompareView, changes};
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Same};
use crate::panels::{among, tabs};
use crate::run::RunView;
use crate::{frames, widgets};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Panel {
    Changes,
    Scaling,
    Flame,
    Metadata,
}

/// What each panel draws from in one frame.
pub struct Shared<'a> {
    pub answer: &'a Same<Answer>,
    /// The run that is held against the baseline.
    pub subject: usize,
    pub jobs: &'a Jobs,
    /// An entry of the matching.
    pub selected: Option<usize>,
    pub colour: &'a dyn Fn(usize) -> Colour,
}

impl CompareView {
    pub fn panel_menu(&mut self, ui: &mut Ui) {
        self.shown = widgets::radios(ui, among(self.shown, &self.offered), &self.offered).unwrap_or(self.shown);
    }

    pub(super) fn panels(
        &mut self,
        ui: &mut Ui,
        views: &[&mut RunView],
        (pairing, answer): (Option<&Pairing>, Option<&Same<Answer>>),
        subject: usize,
        jobs: &Jobs,
        actions: &mut Actions,
    ) {
        let Some(pairing) = pairing else { return };
        let comparison = answer.map(|answer| &answer.comparison);
        let has_trees = self.matching.as_ref().is_some_and(|matching| self.flame.is_offered(matching, subject));
        let offered = [
            (Panel::Changes, "Changes", pairing.matching.is_some()),
            (
                Panel::Scaling,
                if comparison.is_some_and(Comparison::has_equal_lanes) { "Efficiency" } else { "Scaling" },
                pairing.matching.is_some(),
            ),
            (Panel::Flame, "Flame graph", has_trees),
            (Panel::Metadata, "Metadata", true),
        ];
        self.offered = offered.into_iter().filter(|panel| panel.2).map(|(panel, name, _)| (panel, name)).collect();
        let shown = among(self.shown, &self.offered);
        self.shown = tabs(ui, shown, &self.offered).unwrap_or(self.shown);

        frames::padded(ui, |ui| {
            let Some(answer) = answer.filter(|_| shown != Panel::Metadata) else {
                if shown == Panel::Metadata {
                    frames::controls(ui, |ui| self.metadata.controls(ui, actions));
                    self.metadata.show(ui, jobs, pairing.metadata.clone(), changes::DifferingFirst);
                }
                return;
            };
            let matching = &answer.comparison.matching;
            let colour = |entry| {
                let (run, routine) = matching.first_of(entry);
                views[run].focus.loaded.colour(matching.layers[run], routine)
            };
            let shared = Shared { answer, subject, jobs, selected: selected_entry(matching, views), colour: &colour };
            let clicked = match shown {
                Panel::Changes => self.changes.ui(ui, &shared, &mut self.options, actions),
                Panel::Scaling => self.scaling.ui(ui, &shared, actions),
                _ => self.flame.ui(ui, &shared),
            };
            if let Some(entry) = clicked {
                let (run, routine) = matching.first_of(entry);
                let routine = (shared.selected != Some(entry)).then_some((matching.layers[run], routine));
                actions.in_run(views[run].id, |actions| actions.send(RunAction::SelectRoutine(routine)));
            }
        });
    }
}
