//! The views below and beside the timeline.

mod bars;
mod call_paths;
mod charts;
mod details;
mod info;
mod lanes;
mod routines;
mod user_events;
mod utilization;

use std::sync::Arc;

use eframe::egui::{self, Ui};
use raceway_core::{CounterKind, LayerId, Run};

pub use details::Details;

use crate::action::{Actions, RunAction};
use crate::jobs::Jobs;
use crate::run::{Answer, Focus};
use crate::widgets;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Routines,
    Lanes,
    Utilization,
    UserEvents,
    Info,
}

pub struct Panels {
    /// Those for which the run has data, with their names.
    offered: Vec<(Panel, &'static str)>,
    shown: Panel,
    routines: routines::RoutineTable,
    lanes: lanes::LanesView,
    utilization: utilization::LaneCharts,
    user_events: user_events::UserEvents,
    info: info::InfoView,
}

impl Panels {
    pub fn new(run: &Run) -> Self {
        let has_values = run.events.counters.iter().any(|counter| counter.kind != CounterKind::Accumulated);
        let all = [
            (Panel::Routines, "Routines", run.has_routines()),
            // For a profile, it takes the timeline's place.
            (Panel::Lanes, "Lanes", run.has_timeline()),
            (Panel::Utilization, "Utilization", run.has_routines() && run.layer(LayerId::PRIMARY).info.gap.is_some()),
            (Panel::UserEvents, "User events", has_values || !run.events.user_events.is_empty()),
            (Panel::Info, "Info", true),
        ];
        let offered =
            all.into_iter().filter(|&(.., has_data)| has_data).map(|(panel, name, _)| (panel, name)).collect();
        let (routines, lanes, utilization, user_events, info) = Default::default();
        let shown = if run.has_routines() { Panel::Routines } else { Panel::Info };
        Self { offered, shown, routines, lanes, utilization, user_events, info }
    }

    pub fn apply(&mut self, action: &RunAction) {
        match *action {
            RunAction::ShowPanel(panel) => self.shown = panel,
            RunAction::FindRoutine if self.offered[0].0 == Panel::Routines => {
                (self.shown, self.routines.wants_keyboard) = (Panel::Routines, true);
            }
            RunAction::SelectCall(..) | RunAction::SelectRoutine(_) => self.routines.wants_selected_row = true,
            _ => {}
        }
    }

    /// The Lanes view by itself.
    pub fn lanes_ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        top_bar(ui, "lane controls", |ui| self.lanes.controls.ui(ui, focus));
        padded(ui, |ui| self.lanes.ui(ui, focus, jobs, actions));
    }

    /// `by_lane` is asked only while its view is shown.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        focus: &Focus,
        jobs: &Jobs,
        table: Option<Arc<Answer>>,
        by_lane: impl FnOnce() -> Option<Arc<Answer>>,
        actions: &mut Actions,
    ) {
        ui.take_available_space();
        top_bar(ui, "panel tabs", |ui| {
            for &(panel, name) in &self.offered {
                if ui.selectable_label(self.shown == panel, name).clicked() {
                    actions.send(RunAction::ShowPanel(panel));
                }
            }
            ui.add_space(12.0);
            match self.shown {
                Panel::Routines => table.iter().for_each(|table| self.routines.controls(ui, table)),
                Panel::Lanes => self.lanes.controls.ui(ui, focus),
                Panel::Utilization => self.utilization.controls(ui, focus),
                Panel::UserEvents => self.user_events.controls(ui),
                Panel::Info => {}
            }
        });
        padded(ui, |ui| match self.shown {
            Panel::Routines => table.into_iter().for_each(|table| self.routines.ui(ui, focus, &table, actions)),
            Panel::Lanes => self.lanes.ui(ui, focus, jobs, actions),
            Panel::Utilization => {
                by_lane().into_iter().for_each(|answer| self.utilization.ui(ui, focus, answer, actions))
            }
            Panel::UserEvents => self.user_events.ui(ui, focus, jobs),
            Panel::Info => self.info.ui(ui, focus.run()),
        });
    }
}

fn top_bar(ui: &mut Ui, id: &str, contents: impl FnOnce(&mut Ui)) {
    let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(10.0, 4.0));
    egui::Panel::top(id).frame(frame).show(ui, |ui| widgets::bar_row(ui, contents));
}

fn padded(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    egui::Frame::new().inner_margin(egui::vec2(10.0, 2.0)).show(ui, contents);
}
