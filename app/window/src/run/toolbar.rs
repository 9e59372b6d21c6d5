//! What part of a run is shown, and how.

use eframe::egui::{Response, ScrollArea, Ui};
use raceway_core::Nanos;
use raceway_core::query::Period;
use raceway_view::scene::Colouring;
use raceway_view::{info, names, units};

use super::Focus;
use crate::action::{Action, Actions, RunAction};
use crate::timeline::{Timeline, lane_menu};
use crate::widgets::{self, list, switch};

const TIME_UNITS: [(Nanos, &str); 4] =
    [(1_000_000_000, "seconds"), (1_000_000, "milliseconds"), (1000, "microseconds"), (1, "nanoseconds")];

/// Whether a run has anything for the bar to hold.
pub fn is_needed(focus: &Focus) -> bool {
    let run = focus.run();
    let has_choices = run.layers.len() > 1 || run.main_phase.is_some() || !run.layers[0].phases.is_empty();
    let has_extras = !focus.loaded.counters.is_empty() || !focus.loaded.hidden.is_empty();
    run.has_timeline() || has_choices || has_extras || run.assumed_time_unit.is_some()
}

pub fn ui(ui: &mut Ui, focus: &Focus, timeline: &Timeline, actions: &mut Actions) {
    let run = focus.run();
    main_phase(ui, focus, actions);
    phases(ui, focus, actions);
    if run.layers.len() > 1 {
        let layers: Vec<_> = run.layer_ids().map(|id| (id, names::printable(&run.layer(id).info.name))).collect();
        actions.extend(list(ui, "Layer", focus.layer, &layers).map(RunAction::SetLayer));
    }
    if let Some(unit) = run.assumed_time_unit {
        let picked =
            list(ui, "The file's times are taken as", unit, &TIME_UNITS.map(|(unit, name)| (unit, name.into())));
        actions.extend(picked.filter(|&picked| picked != unit).map(Action::SetTimeUnit));
    }
    if run.has_timeline() {
        colouring_switch(ui, timeline, actions);
        timeline_choices(ui, focus, timeline, actions);
    }
    counters(ui, focus, timeline, actions);
}

pub fn colouring_switch(ui: &mut Ui, timeline: &Timeline, actions: &mut Actions) {
    ui.weak("Colour by");
    let choices = [(Colouring::ByRoutine, "Routine"), (Colouring::ByClass, "Class")];
    actions.extend(switch(ui, timeline.choices.colouring, &choices).map(RunAction::SetColouring));
    widgets::gap(ui);
}

fn timeline_choices(ui: &mut Ui, focus: &Focus, timeline: &Timeline, actions: &mut Actions) {
    let (layout, choices, events) = (timeline.layout(), &timeline.choices, &focus.run().events);
    let mut check = |is_offered: bool, mut is_on, name, meaning, action: fn(bool) -> RunAction| {
        let is_changed = is_offered && ui.checkbox(&mut is_on, name).on_hover_text(meaning).changed();
        actions.extend(is_changed.then(|| action(is_on)));
    };
    check(layout.has_stacks, layout.shows_stacks, "Call stacks", "Show the calls inside calls", RunAction::ShowStacks);
    let meaning = "Squeeze the lanes into a heat map rather than scroll them";
    check(layout.is_crowded, choices.folding.fits_all_lanes, "Fit all lanes", meaning, RunAction::FitAllLanes);
    let has_messages = !events.messages.matched.is_empty();
    let meaning = match has_messages {
        true => "Draw messages as arrows, or where they are crowded, as marks at the top of each lane",
        false => "Draw the scheduler's wake-ups, migrations and steals as arrows",
    };
    check(has_messages || !events.links.is_empty(), choices.shows_arrows, "Arrows", meaning, RunAction::ShowArrows);
    ui.add_space(4.0);
    ui.menu_button("Arrange lanes", |ui| lane_menu(ui, focus, choices, &focus.lanes, actions));
    if !choices.folding.hidden.is_empty() {
        let text = format!("Show {}", units::counted(choices.folding.hidden.len(), "hidden lane"));
        widgets::item(ui, &text, RunAction::SetHiddenLanes(Default::default()), actions);
    }
}

fn counters(ui: &mut Ui, focus: &Focus, timeline: &Timeline, actions: &mut Actions) {
    let (families, shown) = (&focus.loaded.counters, &timeline.choices.counters);
    if !families.is_empty() {
        widgets::lasting_menu(ui, format!("Counters ({} of {})", shown.len(), families.len()), |ui| {
            ScrollArea::vertical().max_height(420.0).show_rows(ui, 18.0, families.len(), |ui, rows| {
                for family in &families[rows] {
                    let mut is_shown = shown.contains(&family.name);
                    let is_changed =
                        ui.checkbox(&mut is_shown, names::cut(&names::printable(&family.name), 70)).changed();
                    actions.extend(is_changed.then(|| RunAction::ShowCounter(family.name.clone(), is_shown)));
                }
            });
        });
    }
    if !focus.loaded.hidden.is_empty() {
        let text = format!("Show {}", units::counted(focus.loaded.hidden.len(), "hidden routine"));
        widgets::item(ui, &text, RunAction::ShowAllRoutines, actions);
    }
}

pub fn period_switch(ui: &mut Ui, period: Period, actions: &mut Actions) -> Response {
    let switch = ui.scope(|ui| switch(ui, period, &[(Period::MainPhase, "Main phase"), (Period::Whole, "Whole run")]));
    actions.extend(switch.inner.map(RunAction::SetPeriod));
    widgets::gap(ui);
    switch.response
}

fn main_phase(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    let Some(main_phase) = run.main_phase else { return };
    let left_out = units::percent(1.0 - main_phase.duration() as f64 / run.extent.duration() as f64);
    let length = info::period(run, main_phase);
    period_switch(ui, focus.period, actions).on_hover_text(format!(
        "The main phase lasts {length}. Start-up and shutdown are the other {left_out} of the run."
    ));
}

/// A program's own phases, whether the trace has their totals or their times.
fn phases(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    let recorded =
        run.layer(focus.layer).phases.iter().zip(0..).map(|(phase, index)| (Period::Phase(index), &phase.name));
    let placed = run.intervals.iter().map(|(name, range)| (Period::Range(*range), name));
    let mut choices: Vec<_> =
        recorded.chain(placed).map(|(period, name)| (Some(period), names::short(name).into())).collect();
    if choices.is_empty() {
        return;
    }
    choices.insert(0, (None, "all".into()));
    let current = Some(focus.period).filter(|period| matches!(period, Period::Phase(_) | Period::Range(_)));
    if let Some(period) = list(ui, "Phase", current, &choices) {
        actions.send(RunAction::SetPeriod(period.unwrap_or(Period::Whole)));
    }
}
