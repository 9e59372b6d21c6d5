//! Several runs side by side, and what changed between them.

mod changes;
mod flame;
mod link;
mod routine;
mod scaling;
mod toolbar;

use std::sync::Arc;

use eframe::egui::{CentralPanel, FontId, Label, Rect, RichText, Ui, vec2};
use raceway_core::query::{LaneSet, Period};
use raceway_core::{Nanos, Run};
use raceway_view::compare::{Comparison, Matching, NothingShared, Options, SharedLayer, metadata, shared_layers};
use raceway_view::palette::Colour;

use crate::action::{Actions, RunAction, RunId};
use crate::jobs::{Jobs, Query, Same};
use crate::run::RunView;
use crate::settings::Settings;
use crate::table::{Listed, Table};
use crate::timeline::Pane;
use crate::{frames, panels, theme, widgets};

/// With more other runs than this, only the one that the table is about gets its sentence.
const MOST_SENTENCES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Panel {
    Changes,
    Scaling,
    Flame,
    Metadata,
}

/// What follows from the runs alone, whatever is selected in them.
struct Pairing {
    /// With a message if any measure is left out.
    layers: Result<(Vec<SharedLayer>, Option<String>), NothingShared>,
    matching: Option<Same<Matching>>,
    markers: Vec<String>,
    /// Each row is whether it differs.
    metadata: Same<Listed<bool>>,
}

struct Answer {
    comparison: Comparison,
    /// By run, from the second.
    sentences: Vec<String>,
}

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
    pairing: Query<(Vec<Same<Run>>, Vec<String>, Option<String>), Pairing>,
    /// What the runs' layers, colours and selected routine were last brought in line with.
    matching: Option<Same<Matching>>,
    answer: Query<(Same<Matching>, Vec<String>, Vec<(Period, LaneSet)>, Options), Answer>,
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
        let subject = views.iter().position(|view| Some(view.id) == self.subject).unwrap_or(1).max(1);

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
        frames::top_bar(ui, "toolbar", |ui| self.toolbar(ui, views, pairing.as_deref(), subject, actions));
        frames::lower_panel(ui, settings, |ui| {
            self.panels(ui, views, pairing.as_deref(), answer.as_ref(), subject, jobs, actions)
        });
        if let Some(answer) = &answer {
            let entry =
                selected_entry(&answer.comparison.matching, views).or(self.changes.first_entry(answer, subject, jobs));
            frames::side_panel(ui, "compared routine", 330.0, &mut None, |ui| {
                self.routine.ui(ui, &answer.comparison, entry, jobs)
            });
        }
        let longest_bar = answer.map_or(0.0, |answer| longest_lane(&answer.comparison));
        CentralPanel::default().frame(frames::canvas(ui)).show(ui, |ui| self.panes(ui, views, longest_bar, actions));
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

    #[expect(clippy::too_many_arguments, reason = "each panel needs some of them")]
    fn panels(
        &mut self,
        ui: &mut Ui,
        views: &[&mut RunView],
        pairing: Option<&Pairing>,
        answer: Option<&Same<Answer>>,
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
        let offered: Vec<_> =
            offered.into_iter().filter(|panel| panel.2).map(|(panel, name, _)| (panel, name)).collect();
        let shown =
            Some(self.shown).filter(|&shown| offered.iter().any(|panel| panel.0 == shown)).unwrap_or(offered[0].0);
        self.shown = panels::tabs(ui, shown, &offered).unwrap_or(self.shown);

        frames::padded(ui, |ui| {
            let Some(answer) = answer.filter(|_| shown != Panel::Metadata) else {
                if shown == Panel::Metadata {
                    frames::controls(ui, |ui| self.metadata.controls(ui, jobs, actions));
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
                let routine = Some((matching.layers[run], routine)).filter(|_| shared.selected != Some(entry));
                actions.in_run(views[run].id, |actions| actions.send(RunAction::SelectRoutine(routine)));
            }
        });
    }

    fn panes(&mut self, ui: &mut Ui, views: &mut [&mut RunView], longest_bar: f64, actions: &mut Actions) {
        let (room, count) = (ui.max_rect(), views.len());
        let columns = if self.is_side_by_side { count.div_ceil(count.div_ceil(3)) } else { count.div_ceil(3) };
        let size = room.size() / vec2(columns as f32, count.div_ceil(columns) as f32);
        let pointed = self.pointed.filter(|&id| views.iter().any(|view| view.id == id)).unwrap_or(views[0].id);
        let pointer = self.pointer.take().filter(|_| self.link.is_linked);
        for (index, view) in views.iter_mut().enumerate() {
            let rect = Rect::from_min_size(
                (room.min + size * vec2((index % columns) as f32, (index / columns) as f32)).round(),
                size.round(),
            );
            let pane = Pane {
                id: view.id,
                title: view.name.clone(),
                colour: Colour::of_series(index),
                pointer: pointer.map(|time| time.saturating_add(view.focus.origin)),
                takes_keys: view.id == pointed,
                shift_ns: (self.link.is_linked && index > 0).then(|| self.link.shift_of(view.id)),
                longest_bar,
            };
            let ui = &mut widgets::child(ui, view.id, rect);
            let time = actions.in_run(view.id, |actions| view.pane_ui(ui, pane, actions));
            self.pointer = self.pointer.or(time.map(|time| time - view.focus.origin));
            if ui.rect_contains_pointer(rect) {
                self.pointed = Some(view.id);
            }
            ui.painter().rect_stroke(rect, 0, (1.0, theme::colours(ui).line), eframe::egui::StrokeKind::Middle);
        }
        if self.link.is_linked && self.pointer != pointer {
            ui.request_repaint();
        }
    }
}

/// What each panel draws from in one frame.
struct Shared<'a> {
    answer: &'a Same<Answer>,
    /// The run that is held against the baseline.
    subject: usize,
    jobs: &'a Jobs,
    /// An entry of the matching.
    selected: Option<usize>,
    colour: &'a dyn Fn(usize) -> Colour,
}

fn pair((runs, names, layer): (Vec<Same<Run>>, Vec<String>, Option<String>)) -> Pairing {
    let runs: Vec<_> = runs.into_iter().map(|run| run.0).collect();
    let (layers, (sheet, differing)) = (shared_layers(&runs, &names), metadata(&runs, &names));
    let differs = (0..sheet.row_count()).map(|row| row < differing).collect();
    let matching = layers.as_ref().ok().map(|(shared, _)| {
        let chosen = shared.iter().find(|shared| Some(&shared.name) == layer.as_ref()).unwrap_or(&shared[0]);
        Same::new(Matching::new(runs, chosen.layers.clone()))
    });
    let markers = matching.as_deref().map(raceway_view::compare::Anchor::shared_markers).unwrap_or_default();
    Pairing { layers, matching, markers, metadata: Same::new(Listed::new(sheet, differs)) }
}

fn compare(
    (matching, names, parts, options): (Same<Matching>, Vec<String>, Vec<(Period, LaneSet)>, Options),
) -> Answer {
    let comparison = Comparison::new(matching.0, names, parts, options);
    Answer { sentences: (1..comparison.names.len()).map(|run| comparison.sentence(run)).collect(), comparison }
}

fn have_runs_of(matching: &Matching, views: &[&mut RunView]) -> bool {
    matching.runs.len() == views.len()
        && matching.runs.iter().zip(views).all(|(run, view)| Arc::ptr_eq(run, &view.focus.loaded.run))
}

/// An answer can be a moment behind, and must not be read with other runs or layers than it is about.
fn is_of(matching: &Matching, views: &[&mut RunView]) -> bool {
    have_runs_of(matching, views) && matching.layers.iter().zip(views).all(|(&layer, view)| view.focus.layer == layer)
}

fn selected_entry(matching: &Matching, views: &[&mut RunView]) -> Option<usize> {
    views
        .iter()
        .enumerate()
        .find_map(|(run, view)| Some(matching.entry_of(run, view.focus.routine_in(matching.layers[run])?)))
}

/// A damaged run can pass for a faster one.
fn warnings(views: &[&mut RunView]) -> Vec<String> {
    let first = |view: &&mut RunView| Some(format!("{}: {}", view.name, view.first_warning()?));
    views.iter().filter_map(first).take(MOST_SENTENCES + 1).collect()
}

/// The most time that any lane of any run spent in routines.
fn longest_lane(comparison: &Comparison) -> f64 {
    let lanes = comparison.profiles.iter().flat_map(|profile| &profile.lanes);
    let classes = || raceway_core::Class::ALL.into_iter().filter(|&class| class != raceway_core::Class::Idle);
    lanes.map(|lane| classes().map(|class| lane.times[class] as f64).sum()).fold(0.0, f64::max)
}
