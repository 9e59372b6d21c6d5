//! What part of a run is shown, and how.

use eframe::egui::Ui;
use raceway_core::Nanos;
use raceway_core::query::Period;
use raceway_view::scene::Colouring;
use raceway_view::{info, names, units};

use super::Focus;
use crate::action::{Action, Actions, RunAction};
use crate::timeline::Timeline;
use crate::widgets::{self, list, switch};

const TIME_UNITS: [(Nanos, &str); 4] =
    [(1_000_000_000, "seconds"), (1_000_000, "milliseconds"), (1000, "microseconds"), (1, "nanoseconds")];

/// Whether a run has anything for the bar to hold.
pub fn is_needed(focus: &Focus) -> bool {
    let run = focus.run();
    let has_choices = run.layers.len() > 1 || run.main_phase.is_some() || !run.layers[0].phases.is_empty();
    run.has_timeline() || has_choices || run.assumed_time_unit.is_some()
}

pub fn ui(ui: &mut Ui, focus: &Focus, timeline: &Timeline, actions: &mut Actions) {
    let run = focus.run();
    widgets::bar_row(ui, |ui| {
        main_phase(ui, focus, actions);
        phases(ui, focus, actions);
        if run.layers.len() > 1 {
            let layers: Vec<_> = run.layer_ids().map(|id| (id, names::printable(&run.layer(id).info.name))).collect();
            list(ui, "Layer", focus.layer, &layers)
                .into_iter()
                .for_each(|layer| actions.send(RunAction::SetLayer(layer)));
        }
        if let Some(unit) = run.assumed_time_unit {
            let picked =
                list(ui, "The file's times are taken as", unit, &TIME_UNITS.map(|(unit, name)| (unit, name.into())));
            picked
                .into_iter()
                .filter(|&picked| picked != unit)
                .for_each(|unit| actions.send(Action::SetTimeUnit(unit)));
        }
        if run.has_timeline() {
            timeline_choices(ui, timeline, actions);
        }
    });
}

fn timeline_choices(ui: &mut Ui, timeline: &Timeline, actions: &mut Actions) {
    ui.weak("Colour by");
    if let Some(colouring) =
        switch(ui, timeline.colouring, &[(Colouring::ByRoutine, "Routine"), (Colouring::ByClass, "Class")])
    {
        actions.send(RunAction::SetColouring(colouring));
    }
    ui.add_space(12.0);
    let layout = timeline.layout();
    let (mut stacks, mut fits) = (layout.shows_stacks, timeline.fits_all_lanes());
    if layout.has_stacks && ui.checkbox(&mut stacks, "Call stacks").changed() {
        actions.send(RunAction::ShowStacks(stacks));
    }
    let meaning = "Squeeze the lanes into a heat map rather than scroll them";
    if layout.is_crowded && ui.checkbox(&mut fits, "Fit all lanes").on_hover_text(meaning).changed() {
        actions.send(RunAction::FitAllLanes(fits));
    }
}

fn main_phase(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    let Some(main_phase) = run.main_phase else { return };
    let switch =
        ui.scope(|ui| switch(ui, focus.period, &[(Period::MainPhase, "Main phase"), (Period::Whole, "Whole run")]));
    switch.inner.into_iter().for_each(|period| actions.send(RunAction::SetPeriod(period)));
    let left_out = units::percent(1.0 - main_phase.duration() as f64 / run.extent.duration() as f64);
    let length = info::period(run, main_phase);
    switch.response.on_hover_text(format!(
        "The main phase lasts {length}. Start-up and shutdown are the other {left_out} of the run."
    ));
    ui.add_space(12.0);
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
