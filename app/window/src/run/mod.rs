//! One open run: what is selected in it, and the views around that.

mod focus;
mod loaded;
mod status;
mod toolbar;

use eframe::egui::{self, CentralPanel, Ui};
use raceway_core::LayerId;
use raceway_core::query::{LaneSet, Scope};

pub use focus::Focus;
pub use loaded::{Answer, Loaded, ProfileQuery, SharedPalette};

use crate::action::{Actions, RunAction};
use crate::jobs::Jobs;
use crate::panels::{Details, Panels};
use crate::theme;
use crate::timeline::Timeline;

pub struct RunView {
    pub focus: Focus,
    jobs: Jobs,
    timeline: Timeline,
    panels: Panels,
    details: Details,
    table: ProfileQuery,
    /// Of the primary layer, for while the table shows another.
    utilization: ProfileQuery,
    /// Of all lanes, for while some are selected.
    all_lanes: ProfileQuery,
}

impl RunView {
    pub fn new(loaded: Loaded, jobs: Jobs) -> Self {
        Self {
            panels: Panels::new(&loaded.run),
            focus: Focus::new(loaded),
            jobs,
            timeline: Timeline::default(),
            details: Details::default(),
            table: ProfileQuery::default(),
            utilization: ProfileQuery::default(),
            all_lanes: ProfileQuery::default(),
        }
    }

    /// `now` is in seconds.
    pub fn apply(&mut self, action: RunAction, now: f64) {
        self.focus.apply(&action, now);
        self.timeline.apply(&action, &self.focus);
        self.panels.apply(&action);
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (focus, jobs) = (&self.focus, &self.jobs);
        let run = focus.run();
        let table = self.table.ask(jobs, focus, focus.scope());
        let primary = Scope { layer: LayerId::PRIMARY, period: focus.placed_period(), ..focus.scope() };
        let utilization =
            if primary == focus.scope() { table.clone() } else { self.utilization.ask(jobs, focus, primary.clone()) };
        let by_lane = || {
            let scope = Scope { lanes: LaneSet::all(run), ..primary.clone() };
            if scope == primary { utilization.clone() } else { self.all_lanes.ask(jobs, focus, scope) }
        };

        let bar = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(10.0, 4.0));
        let canvas = egui::Frame::new().fill(theme::colours(ui).canvas);
        egui::Panel::bottom("status").frame(bar).show(ui, |ui| status::ui(ui, focus, actions));
        if toolbar::is_needed(focus) {
            egui::Panel::top("toolbar").frame(bar).show(ui, |ui| toolbar::ui(ui, focus, &self.timeline, actions));
        }
        if !run.has_routines() {
            CentralPanel::default()
                .frame(canvas)
                .show(ui, |ui| self.panels.ui(ui, focus, jobs, table, by_lane, actions));
            return;
        }

        let room = ui.available_size();
        let lower = egui::Panel::bottom("panels").frame(canvas).resizable(true).default_size(room.y * 0.36);
        let lower = lower.size_range(110.0..=(room.y - 260.0).max(110.0));
        lower.show(ui, |ui| self.panels.ui(ui, focus, jobs, table.clone(), by_lane, actions));
        let side = egui::Panel::right("details").frame(bar).default_size(250.0).size_range(200.0..=room.x * 0.4);
        side.show(ui, |ui| self.details.ui(ui, focus, jobs, utilization.as_deref(), table.as_deref(), actions));
        CentralPanel::default().frame(canvas).show(ui, |ui| {
            if run.has_timeline() {
                self.timeline.ui(ui, focus, jobs, actions)
            } else {
                self.panels.lanes_ui(ui, focus, jobs, actions)
            }
        });
    }
}
