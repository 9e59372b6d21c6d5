//! Several runs side by side, and what changed between them.

mod answers;
mod changes;
mod flame;
mod link;
mod panels;
mod panes;
mod routine;
mod scaling;
mod toolbar;

use eframe::egui::{CentralPanel, FontId, Label, RichText, Ui};
use raceway_core::Nanos;
use raceway_view::compare::{Matching, Options};

use self::answers::{Answer, Pairing, compare, have_runs_of, is_of, pair, selected_entry};
use self::panels::{Panel, Shared};
use crate::action::{Actions, RunAction, RunId};
use crate::jobs::{Jobs, Query, Same};
use crate::run::RunView;
use crate::settings::Settings;
use crate::table::Table;
use crate::{frames, theme};

/// With more other runs than this, only the one that the table is about gets its sentence.
const MOST_SENTENCES: usize = 2;

pub struct CompareView {
    /// The run that keys go to.
    pub pointed: Option<RunId>,
    /// The moment under the pointer, on the shared axis.
    pointer: Option<Nanos>,
    link: link::Link,
    is_side_by_side: bool,
    layer: Option<String>,
    /// The run that the table holds against the baseline.
    subject: Option<RunId>,
    options: Options,
    pairing: Query<answers::Runs, Pairing>,
    /// What the runs' layers, colours and selected routine were last brought in line with.
    matching: Option<Same<Matching>>,
    answer: Query<answers::Question, Answer>,
    /// As of the last frame.
    offered: Vec<(Panel, &'static str)>,
    shown: Panel,
    changes: changes::Changes,
    routine: routine::RoutineCharts,
    scaling: scaling::ScalingView,
    flame: flame::DifferenceFlame,
    metadata: Table<bool>,
}

impl Default for CompareView {
    fn default() -> Self {
        let (pointed, pointer, link, is_side_by_side, layer, subject, options, pairing, matching, answer) =
            Default::default();
        let (changes, routine, scaling, flame) = Default::default();
        Self {
            pointed,
            pointer,
            link,
            is_side_by_side,
            layer,
            subject,
            options,
            pairing,
            matching,
            answer,
            offered: Vec::new(),
            shown: Panel::Changes,
            changes,
            routine,
            scaling,
            flame,
            metadata: Table::new("metadata"),
        }
    }
}

impl CompareView {
    pub fn shift(&mut self, id: RunId, by_ns: Nanos) {
        self.link.shift(id, by_ns);
    }

    /// Does an action in one run, and what it means for the others.
    pub fn apply(&mut self, views: &mut [&mut RunView], id: RunId, action: RunAction, now: f64) {
        let Some(own) = views.iter().position(|view| view.id == id) else { return };
        if action == RunAction::Search {
            (self.shown, self.changes.table.wants_keyboard) = (Panel::Changes, true);
            return;
        }
        let routine_of = |view: &RunView| view.focus.routine_in(view.focus.layer);
        let before = routine_of(views[own]);
        self.link.apply(views, own, &action, now);

        let (after, matching) =
            (routine_of(views[own]), self.matching.as_ref().filter(|matching| is_of(matching, views)));
        if let Some(matching) = matching.filter(|_| before != after || matches!(action, RunAction::SelectRoutine(_))) {
            let entry = after.map(|routine| matching.entry_of(own, routine));
            for (run, view) in views.iter_mut().enumerate().filter(|&(run, _)| run != own) {
                let routine = entry.and_then(|entry| Some((matching.layers[run], matching.routine_in(entry, run)?)));
                view.apply(&RunAction::SelectRoutine(routine), now);
            }
            self.changes.table.wants_selected_row = true;
        }
    }

    /// `views` has the baseline first. `failures` are of runs that did not open.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        views: &mut [&mut RunView],
        failures: &[String],
        jobs: &Jobs,
        settings: &mut Settings,
        actions: &mut Actions,
    ) {
        let names: Vec<_> = views.iter().map(|view| view.name.clone()).collect();
        let pairing = self.pairing.ask(
            jobs,
            (views.iter().map(|view| view.focus.same_run()).collect(), names.clone(), self.layer.clone()),
            pair,
        );
        let matching = pairing
            .as_ref()
            .and_then(|pairing| pairing.matching.clone())
            .filter(|matching| have_runs_of(matching, views));
        self.adopt(views, matching.clone());
        self.link.frame(views, matching.as_ref(), jobs);
        let parts = views.iter().map(|view| view.focus.scope()).map(|scope| (scope.period, scope.lanes)).collect();
        let answer =
            matching.and_then(|matching| self.answer.ask(jobs, (matching, names, parts, self.options), compare));
        let answer = answer.filter(|answer| is_of(&answer.comparison.matching, views)).map(Same);
        let subject = self.subject_in(views);

        frames::banner(ui, "sentence", |ui| {
            for (run, sentence) in answer.iter().flat_map(|answer| (1..).zip(&answer.sentences)) {
                if run == subject || views.len() <= MOST_SENTENCES + 1 {
                    ui.add(
                        Label::new(RichText::new(sentence).font(FontId::proportional(14.5))).wrap().selectable(true),
                    );
                }
            }
            let note = pairing.iter().filter_map(|pairing| {
                pairing.layers.as_ref().map_or_else(|error| Some(&error.0), |layers| layers.1.as_ref())
            });
            for text in note.chain(failures).cloned().chain(self.link.complaint(views)).chain(warnings(views)) {
                ui.add(Label::new(RichText::new(text).small().color(theme::colours(ui).warning)).truncate());
            }
            views.iter().for_each(|view| view.reload_ui(ui));
        });
        frames::top_bar(ui, "toolbar", |ui| self.toolbar(ui, views, actions));
        frames::lower_panel(ui, settings, |ui| {
            self.panels(ui, views, (pairing.as_deref(), answer.as_ref()), subject, jobs, actions)
        });
        if let Some(answer) = &answer {
            let entry =
                selected_entry(&answer.comparison.matching, views).or(self.changes.first_entry(answer, subject, jobs));
            frames::side_panel(ui, "compared routine", 330.0, &mut None, |ui| {
                self.routine.ui(ui, &answer.comparison, entry, jobs)
            });
        }
        let longest_bar = answer.map_or(0.0, |answer| panes::longest_lane(&answer.comparison));
        CentralPanel::default().frame(frames::canvas(ui)).show(ui, |ui| self.panes(ui, views, longest_bar, actions));
    }

    fn subject_in(&self, views: &[&mut RunView]) -> usize {
        views.iter().position(|view| Some(view.id) == self.subject).unwrap_or(1).max(1)
    }

    /// Shows the matched layers, and gives routines that are taken to be one the same colour.
    fn adopt(&mut self, views: &mut [&mut RunView], matching: Option<Same<Matching>>) {
        let is_new = self.matching != matching;
        self.matching = matching;
        let Some(matching) = &self.matching else { return };
        for (run, view) in views.iter_mut().enumerate() {
            if view.focus.layer != matching.layers[run] {
                view.apply(&RunAction::SetLayer(matching.layers[run]), 0.0);
            }
            if is_new && run > 0 {
                let routines = |entry| {
                    Some([matching.layer(run).routine(matching.routine_in(entry, run)?), matching.routine(entry)])
                };
                let recoloured = view.focus.loaded.with_colours_of(matching.guesses().filter_map(routines));
                recoloured.into_iter().for_each(|loaded| view.focus.loaded = Same::new(loaded));
            }
        }
    }
}

/// A damaged run can pass for a faster one.
fn warnings(views: &[&mut RunView]) -> Vec<String> {
    let first = |view: &&mut RunView| Some(format!("{}: {}", view.name, view.first_warning()?));
    views.iter().filter_map(first).take(MOST_SENTENCES + 1).collect()
}
