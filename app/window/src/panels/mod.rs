//! The views below and beside the timeline.

mod details;
mod info;
mod lanes;
mod routines;

use std::sync::Arc;

use eframe::egui::{self, Ui};

pub use details::details;

use crate::action::{Actions, RunAction};
use crate::run::{Answer, Focus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Routines,
    Lanes,
    Info,
}

pub struct Panels {
    shown: Panel,
    routines: routines::RoutineTable,
    lanes: lanes::LaneCharts,
    info: info::InfoView,
}

impl Panels {
    pub fn new(shown: Panel) -> Self {
        Self { shown, routines: Default::default(), lanes: Default::default(), info: Default::default() }
    }

    pub fn apply(&mut self, action: &RunAction) {
        match *action {
            RunAction::ShowPanel(panel) => self.shown = panel,
            RunAction::FindRoutine => (self.shown, self.routines.wants_keyboard) = (Panel::Routines, true),
            RunAction::SelectCall(..) => self.routines.wants_selected_row = true,
            _ => {}
        }
    }

    /// `by_lane` is asked only while its view is shown.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        focus: &Focus,
        table: Option<Arc<Answer>>,
        by_lane: impl FnOnce() -> Option<Arc<Answer>>,
        actions: &mut Actions,
    ) {
        ui.take_available_space();
        let has_time = !focus.run().extent.is_empty() && !focus.run().lanes.is_empty();
        let bar = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(8.0, 4.0));
        egui::Panel::top("panel tabs").frame(bar).show(ui, |ui| {
            crate::widgets::bar_row(ui, |ui| {
                for (panel, name) in [(Panel::Routines, "Routines"), (Panel::Lanes, "Lanes"), (Panel::Info, "Info")] {
                    if (has_time || panel == Panel::Info) && ui.selectable_label(self.shown == panel, name).clicked() {
                        actions.send(RunAction::ShowPanel(panel));
                    }
                }
                ui.add_space(12.0);
                match (self.shown, &table) {
                    (Panel::Routines, Some(table)) => self.routines.controls(ui, table),
                    (Panel::Lanes, _) => self.lanes.controls(ui, focus),
                    _ => {}
                }
            });
        });
        egui::Frame::new().inner_margin(egui::vec2(10.0, 2.0)).show(ui, |ui| match self.shown {
            Panel::Routines => table.into_iter().for_each(|table| self.routines.ui(ui, focus, &table, actions)),
            Panel::Lanes => by_lane().into_iter().for_each(|answer| self.lanes.ui(ui, focus, answer, actions)),
            Panel::Info => self.info.ui(ui, focus.run()),
        });
    }
}
