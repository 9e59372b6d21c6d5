//! How the user wants a timeline drawn and its lanes arranged.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use eframe::egui::Ui;
use raceway_core::query::{LaneSet, Scope};
use raceway_core::{CounterKind, GroupId, LaneId};
use raceway_view::lane_order::LaneOrder;
use raceway_view::layout::{Folding, Layout};
use raceway_view::scene::Colouring;

use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query};
use crate::run::{Focus, Loaded};

/// With more lanes than this, arrows start out off: the marks that stand for them would cover the thin rows.
const MOST_LANES_WITH_ARROWS: usize = 64;

pub struct Choices {
    pub colouring: Colouring,
    pub shows_arrows: bool,
    /// The names of those that have a track.
    pub counters: BTreeSet<String>,
    pub folding: Folding,
    pub pinned: LaneSet,
    /// With what was selected when it was chosen, so that lanes do not move while a range is dragged out.
    order: Option<(LaneOrder, Scope)>,
}

impl Choices {
    pub fn new(Loaded { run, counters, .. }: &Loaded) -> Self {
        let first = counters.iter().filter(|family| !run.has_timeline() || family.kind == CounterKind::Part).take(6);
        Self {
            colouring: Colouring::ByRoutine,
            shows_arrows: !run.events.messages.matched.is_empty() && LaneSet::all(run).len() <= MOST_LANES_WITH_ARROWS,
            counters: first.chain(counters.first()).map(|family| family.name.clone()).collect(),
            folding: Folding::default(),
            pinned: LaneSet::default(),
            order: None,
        }
    }

    pub fn carry_over(&mut self, old: Self, has_same_lanes: bool) {
        (self.colouring, self.shows_arrows, self.counters) = (old.colouring, old.shows_arrows, old.counters);
        if has_same_lanes {
            (self.folding, self.pinned) = (old.folding, old.pinned);
        }
    }

    pub fn apply(&mut self, action: &RunAction, focus: &Focus, layout: &Layout) {
        fn toggle<T: Copy + Eq + std::hash::Hash>(set: &mut HashSet<T>, member: T) {
            _ = set.remove(&member) || set.insert(member);
        }
        let folding = &mut self.folding;
        match *action {
            RunAction::SetColouring(colouring) => self.colouring = colouring,
            RunAction::ShowArrows(shown) => self.shows_arrows = shown,
            RunAction::ShowCounter(ref name, true) => _ = self.counters.insert(name.clone()),
            RunAction::ShowCounter(ref name, false) => _ = self.counters.remove(name),
            RunAction::FitAllLanes(fits) => folding.fits_all_lanes = fits,
            RunAction::ShowStacks(shown) => {
                (folding.shows_stacks, folding.exceptions) = (Some(shown), HashSet::new());
                folding.fits_all_lanes &= !(shown && layout.is_crowded);
            }
            RunAction::ToggleStack(lane) => toggle(&mut folding.exceptions, lane),
            RunAction::ToggleGroup(group) => toggle(&mut folding.collapsed, group),
            RunAction::CollapseGroups(collapses) => {
                folding.collapsed = (0..focus.run().groups.len() as u32).map(GroupId).filter(|_| collapses).collect();
            }
            RunAction::PinLanes(ref lanes) => self.pinned = lanes.clone(),
            RunAction::SetHiddenLanes(ref lanes) => folding.hidden = lanes.clone(),
            RunAction::SortLanes(order) => {
                let scope = Scope { period: focus.placed_period(), ..Scope::whole(focus.run(), focus.drawn_layer) };
                (self.order, folding.listed) = (order.map(|order| (order, scope)), None);
            }
            _ => {}
        }
    }

    /// Gives a lane a row that can be seen.
    pub fn reveal(&mut self, lane: LaneId, focus: &Focus, layout: &Layout) {
        let folding = &mut self.folding;
        folding.fits_all_lanes &= !layout.is_crowded;
        focus.run().ancestors(lane).for_each(|group| _ = folding.collapsed.remove(&group));
        if folding.hidden.contains(lane) {
            folding.hidden = folding.hidden.toggled(lane.0..lane.0 + 1);
        }
    }

    pub(super) fn of_pinned(&self, shows_stacks: bool) -> Folding {
        let (listed, exceptions) = (Some(self.pinned.iter().collect()), self.folding.exceptions.clone());
        Folding { listed, exceptions, shows_stacks: Some(shows_stacks), ..Folding::default() }
    }
}

#[derive(Default)]
pub(super) struct Sorting(Query<(LaneOrder, Scope), Arc<[LaneId]>>);

impl Sorting {
    pub fn update(&mut self, choices: &mut Choices, focus: &Focus, jobs: &Jobs) {
        if let Some(question) = choices.order.clone() {
            let run = focus.same_run();
            let sorted = self.0.ask_exactly(jobs, question, move |(order, scope)| order.sorted(&run, &scope).into());
            choices.folding.listed = sorted.as_deref().cloned();
        }
    }
}

/// What can be done with `lanes`, and with all.
pub fn lane_menu(ui: &mut Ui, focus: &Focus, choices: &Choices, lanes: &LaneSet, actions: &mut Actions) {
    let (run, hidden) = (focus.run(), &choices.folding.hidden);
    let mut item = |ui: &mut Ui, is_enabled: bool, text: &str, action: &dyn Fn() -> RunAction| {
        if ui.add_enabled(is_enabled, eframe::egui::Button::new(text)).clicked() {
            actions.send(action());
            ui.close();
        }
    };
    let with = |others: &LaneSet| others.iter().chain(lanes.iter()).collect();
    let these = if lanes.len() == 1 { "this lane" } else { "the selected lanes" };
    item(ui, !lanes.is_empty(), &format!("Pin {these} to the top"), &|| RunAction::PinLanes(with(&choices.pinned)));
    item(ui, !choices.pinned.is_empty(), "Unpin all", &|| RunAction::PinLanes(LaneSet::default()));
    ui.separator();
    item(ui, !lanes.is_empty(), &format!("Hide {these}"), &|| RunAction::SetHiddenLanes(with(hidden)));
    let others = || RunAction::SetHiddenLanes(LaneSet::all(run).without(lanes));
    item(ui, !lanes.is_empty(), &format!("Show only {these}"), &others);
    item(ui, !hidden.is_empty(), "Show all lanes", &|| RunAction::SetHiddenLanes(LaneSet::default()));
    if !run.groups.is_empty() {
        ui.separator();
        item(ui, true, "Collapse all groups", &|| RunAction::CollapseGroups(true));
        item(ui, !choices.folding.collapsed.is_empty(), "Expand all groups", &|| RunAction::CollapseGroups(false));
    }
    ui.separator();
    let routine = focus.routine_in(focus.drawn_layer);
    item(ui, true, "Sort by name", &|| RunAction::SortLanes(Some(LaneOrder::Name)));
    item(ui, true, "Sort by busy share", &|| RunAction::SortLanes(Some(LaneOrder::Busy)));
    item(ui, routine.is_some(), "Sort by time in the selected routine", &|| {
        RunAction::SortLanes(routine.map(LaneOrder::TimeIn))
    });
    item(ui, choices.folding.listed.is_some(), "Back to the trace's order", &|| RunAction::SortLanes(None));
}
