//! The views below and beside the timeline.

mod bars;
mod call_tree;
mod charts;
mod details;
mod durations;
mod events;
mod findings;
mod flame;
mod info;
mod lanes;
mod markers;
mod matrix;
mod messages;
mod report;
mod routines;
mod source;
mod user_events;
mod utilization;

use std::sync::Arc;

use eframe::egui::Ui;
use raceway_core::{CounterKind, LayerId, MarkerKind, Nanos};

pub use bars::{Bar, Bars};
pub use details::details;
pub use durations::{LengthChart, axis_switch};
pub use flame::{Flame, breadcrumbs};

use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Memo};
use crate::run::{Answer, Focus, Loaded};
use crate::{frames, widgets};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Routines,
    Lanes,
    Utilization,
    CallTree,
    Durations,
    Messages,
    Findings,
    /// An index in the run's reports.
    Report(usize),
    UserEvents,
    Markers,
    Events,
    Source,
    Info,
}

pub struct Panels {
    /// Those for which the layer has data, with their names.
    offered: Memo<LayerId, Vec<(Panel, &'static str)>>,
    pub shown: Panel,
    routines: routines::RoutineTable,
    pub lanes: lanes::LanesView,
    utilization: utilization::LaneCharts,
    call_tree: call_tree::CallTreeView,
    durations: durations::Durations,
    messages: messages::MessagesView,
    findings: findings::FindingsView,
    reports: Vec<report::ReportView>,
    user_events: user_events::UserEvents,
    markers: markers::MarkerTable,
    events: events::EventList,
    source: source::SourceView,
    info: info::InfoView,
}

fn offered(focus: &Focus) -> Vec<(Panel, &'static str)> {
    let (run, layer, events) = (focus.run(), focus.run().layer(focus.layer), &focus.run().events);
    let has_values = events.counters.iter().any(|counter| counter.kind != CounterKind::Accumulated);
    let has_markers =
        [MarkerKind::Bookmark, MarkerKind::Note].map(|kind| events.markers.since(kind, Nanos::MIN).len() > 0);
    let has_shares = run.has_routines() && run.layer(LayerId::PRIMARY).info.gap.is_some();
    let first = [
        (Panel::Routines, "Routines", run.has_routines()),
        (Panel::Findings, "Findings", has_shares),
        // For a profile, it takes the timeline's place.
        (Panel::Lanes, "Lanes", run.has_timeline()),
        (Panel::Utilization, "Utilization", has_shares),
        (Panel::CallTree, "Call tree", layer.has_call_tree()),
        (Panel::Durations, "Durations", layer.has_single_calls()),
        (Panel::Messages, "Messages", !events.messages.matched.is_empty()),
    ];
    let reports = events.reports.iter().enumerate().map(|(index, report)| (Panel::Report(index), report.name(), true));
    let last = [
        (Panel::UserEvents, "User events", has_values || !events.user_events.is_empty()),
        (Panel::Markers, "Markers", has_markers.contains(&true)),
        (Panel::Events, "Events", events::records(run).is_some()),
        (Panel::Source, "Source", layer.routines.iter().any(|routine| routine.source.is_some())),
        (Panel::Info, "Info", true),
    ];
    first.into_iter().chain(reports).chain(last).filter(|panel| panel.2).map(|(panel, name, _)| (panel, name)).collect()
}

impl Panels {
    pub fn new(loaded: &Loaded) -> Self {
        let (offered, routines, lanes, utilization, call_tree, durations, messages) = Default::default();
        let (findings, user_events, markers, events, source, info) = Default::default();
        Self {
            shown: if loaded.run.has_routines() { Panel::Routines } else { Panel::Info },
            reports: loaded.run.events.reports.iter().map(|_| Default::default()).collect(),
            offered,
            routines,
            lanes,
            utilization,
            call_tree,
            durations,
            messages,
            findings,
            user_events,
            markers,
            events,
            source,
            info,
        }
    }

    pub fn apply(&mut self, action: &RunAction) {
        match *action {
            RunAction::ShowPanel(panel) => self.shown = panel,
            RunAction::SelectCall(..) | RunAction::SelectRoutine(_) => self.routines.table.wants_selected_row = true,
            _ => {}
        }
    }

    pub fn menu(&mut self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        let offered = self.offered.get(focus.layer, |_| offered(focus));
        actions.extend(widgets::radios(ui, among(self.shown, offered), offered).map(RunAction::ShowPanel));
    }

    pub fn hiding_menu(&self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        self.routines.hiding_menu(ui, focus, actions);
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
        let offered = self.offered.get(focus.layer, |_| offered(focus));
        let shown = among(self.shown, offered);
        actions.extend(tabs(ui, shown, offered).map(RunAction::ShowPanel));
        frames::padded(ui, |ui| match shown {
            Panel::Routines => table.into_iter().for_each(|table| self.routines.ui(ui, focus, jobs, table, actions)),
            Panel::Lanes => self.lanes.ui(ui, focus, jobs, actions),
            Panel::Utilization => {
                by_lane().into_iter().for_each(|answer| self.utilization.ui(ui, focus, answer, actions))
            }
            Panel::CallTree => self.call_tree.ui(ui, focus, jobs, actions),
            Panel::Durations => self.durations.ui(ui, focus, jobs, actions),
            Panel::Messages => self.messages.ui(ui, focus, jobs, actions),
            Panel::Findings => self.findings.ui(ui, focus, jobs, actions),
            Panel::Report(index) => _ = ui.push_id(index, |ui| self.reports[index].ui(ui, index, focus, jobs, actions)),
            Panel::UserEvents => self.user_events.ui(ui, focus, jobs, actions),
            Panel::Markers => self.markers.ui(ui, focus, jobs, actions),
            Panel::Events => self.events.ui(ui, focus, jobs, actions),
            Panel::Source => self.source.ui(ui, focus, jobs),
            Panel::Info => self.info.ui(ui, focus.run()),
        });
    }
}

/// The wanted one if it is offered, and else the first.
pub fn among<T: Copy + PartialEq>(wanted: T, offered: &[(T, &str)]) -> T {
    offered.iter().find(|tab| tab.0 == wanted).or(offered.first()).map_or(wanted, |tab| tab.0)
}

/// Returns the one that was clicked.
pub fn tabs<T: Copy + PartialEq>(ui: &mut Ui, shown: T, offered: &[(T, &str)]) -> Option<T> {
    let mut clicked = None;
    frames::top_bar(ui, "panel tabs", |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for &(tab, name) in offered {
            clicked = clicked.or(ui.selectable_label(tab == shown, name).clicked().then_some(tab));
        }
    });
    clicked
}
