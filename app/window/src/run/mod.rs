//! One open run: what is selected in it, and the views around that.

mod focus;
mod loaded;
mod menus;
mod search;
mod status;
mod toolbar;
mod travel;

use eframe::egui::{CentralPanel, Ui};
use raceway_core::LayerId;
use raceway_core::query::{LaneSet, Scope};
use raceway_view::message::{MessageChoice, MessageStory};

pub use focus::{Focus, Reveal};
pub use loaded::{Answer, Loaded, ProfileQuery, SharedPalette};
pub use toolbar::{colouring_switch, is_needed as has_toolbar, period_switch};

use crate::action::{Actions, RunAction, RunId};
use crate::frames;
use crate::jobs::{Jobs, Query};
use crate::panels::{Panels, details};
use crate::settings::Settings;
use crate::shell::Loading;
use crate::timeline::{Pane, Timeline};

pub struct RunView {
    pub id: RunId,
    /// What tells it from the other runs.
    pub name: String,
    /// Empty until the user renames it.
    pub given_name: String,
    pub is_compared: bool,
    pub reloading: Option<Loading>,
    /// Why the run is still that of the last load.
    pub reload_failure: Option<String>,
    pub focus: Focus,
    pub timeline: Timeline,
    pub panels: Panels,
    jobs: Jobs,
    search: search::Search,
    message: Query<(LayerId, MessageChoice), Option<MessageStory>>,
    table: ProfileQuery,
    /// Of the primary layer, for while the table shows another.
    utilization: ProfileQuery,
    /// Of all lanes, for while some are selected.
    all_lanes: ProfileQuery,
}

impl RunView {
    pub fn new(id: RunId, focus: Focus, jobs: Jobs) -> Self {
        let (name, given_name, reloading, reload_failure) = Default::default();
        let (search, message, table, utilization, all_lanes) = Default::default();
        Self {
            id,
            name,
            given_name,
            is_compared: true,
            reloading,
            reload_failure,
            timeline: Timeline::new(&focus.loaded),
            panels: Panels::new(&focus.loaded),
            focus,
            jobs,
            search,
            message,
            table,
            utilization,
            all_lanes,
        }
    }

    /// Shows the run as it was loaded again. The views start afresh, since their answers are about the old one.
    pub fn replace(&mut self, loaded: Loaded) {
        let old = std::mem::replace(self, Self::new(self.id, self.focus.carried_over(loaded), self.jobs.clone()));
        (self.name, self.given_name, self.is_compared) = (old.name, old.given_name, old.is_compared);
        self.timeline.carry_over(old.timeline, self.focus.run().lanes.len() == old.focus.run().lanes.len());
        self.panels.apply(&RunAction::ShowPanel(old.panels.shown));
        // Freeing a large run takes longer than a frame.
        self.jobs.start(move || drop(old.focus));
    }

    /// `now` is in seconds.
    pub fn apply(&mut self, action: &RunAction, now: f64) {
        let reveal = self.focus.apply(action, now);
        self.timeline.apply(action, &self.focus, reveal);
        self.panels.apply(action);
        self.search.apply(action);
    }

    /// What is in view, to be saved as a picture.
    pub fn figure_panel(&self) -> raceway_figure::Panel {
        let (focus, run) = (&self.focus, self.focus.run());
        let layer = if run.has_timeline() { focus.drawn_layer } else { focus.layer };
        raceway_figure::Panel {
            title: self.name.clone(),
            run: focus.loaded.run.clone(),
            layer,
            shades: focus.loaded.shades[layer.0].clone(),
            lit: focus.routine_in(layer),
            colouring: self.timeline.choices.colouring,
            folding: self.timeline.choices.folding.clone(),
            range: if run.has_timeline() { focus.viewport.range() } else { focus.placed_range() },
            zero: focus.origin,
            lanes: focus.scope().lanes,
        }
    }

    pub fn search_ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        self.search.ui(ui, &self.focus, &self.jobs, actions);
    }

    fn find_message(&mut self) {
        let (run, layer) = (self.focus.same_run(), self.focus.drawn_layer);
        let choice = self.focus.message_choice.filter(|_| !run.events.messages.matched.is_empty());
        let find = move |(layer, choice)| MessageStory::of(&run, layer, choice);
        self.focus.message = choice.and_then(|choice| *self.message.ask_exactly(&self.jobs, (layer, choice), find)?);
    }

    /// The timeline, or the bars that take its place, as one pane of a comparison. Returns the moment pointed at.
    pub fn pane_ui(&mut self, ui: &mut Ui, pane: Pane, actions: &mut Actions) -> Option<raceway_core::Nanos> {
        self.find_message();
        if self.focus.run().has_timeline() {
            return self.timeline.ui(ui, &self.focus, &self.jobs, Some(pane), actions);
        }
        self.panels.lanes.pane_ui(ui, &self.focus, &self.jobs, pane, actions);
        None
    }

    pub fn ui(&mut self, ui: &mut Ui, settings: &mut Settings, actions: &mut Actions) {
        self.focus.use_own_axis();
        self.find_message();
        frames::bottom_bar(ui, "status", |ui| status::ui(ui, self, actions));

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

        if toolbar::is_needed(focus) {
            frames::top_bar(ui, "toolbar", |ui| toolbar::ui(ui, focus, &self.timeline, actions));
        }
        let centre = CentralPanel::default().frame(frames::canvas(ui));
        if !run.has_routines() && focus.loaded.counters.is_empty() {
            centre.show(ui, |ui| self.panels.ui(ui, focus, jobs, table, by_lane, actions));
            return;
        }
        frames::lower_panel(ui, settings, |ui| self.panels.ui(ui, focus, jobs, table.clone(), by_lane, actions));
        frames::side_panel(ui, "details", 250.0, &mut settings.side_panel_width, |ui| {
            details(ui, focus, utilization.as_deref(), table.as_deref(), actions);
        });
        centre.show(ui, |ui| {
            if run.has_timeline() || !run.has_routines() {
                self.timeline.ui(ui, focus, jobs, None, actions);
            } else {
                frames::padded(ui, |ui| self.panels.lanes.ui(ui, focus, jobs, actions));
            }
        });
    }
}
