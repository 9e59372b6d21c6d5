//! What part of a run is shown, and how.

use eframe::egui::{ComboBox, Ui};
use raceway_core::query::Period;
use raceway_view::info;
use raceway_view::scene::Colouring;

use super::Focus;
use crate::action::{Actions, RunAction};
use crate::timeline::Timeline;
use crate::widgets::{self, switch};

pub fn ui(ui: &mut Ui, focus: &Focus, timeline: Option<&Timeline>, actions: &mut Actions) {
    widgets::bar_row(ui, |ui| {
        periods(ui, focus, actions);
        layers(ui, focus, actions);
        let Some(timeline) = timeline else { return };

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
    });
}

fn periods(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    if let Some(main_phase) = run.main_phase {
        let choices = [(Period::MainPhase, "Main phase"), (Period::Whole, "Whole run")];
        let switch = ui.scope(|ui| switch(ui, focus.period, &choices));
        switch.inner.into_iter().for_each(|period| actions.send(RunAction::SetPeriod(period)));
        let left_out = 1.0 - main_phase.duration() as f64 / run.extent.duration() as f64;
        switch.response.on_hover_text(format!(
            "The main phase lasts {}. Start-up and shutdown are the other {} of the run.",
            info::period(run, main_phase),
            raceway_view::units::percent(left_out)
        ));
        ui.add_space(12.0);
    }

    let phases = &run.layer(focus.layer).phases;
    if !phases.is_empty() {
        let label = ui.weak("Recorded phase");
        let current = if let Period::Phase(index) = focus.period { Some(index) } else { None };
        let name = |phase: Option<usize>| phase.map_or("All", |index| &phases[index].name);
        let list = ComboBox::from_id_salt("phase").selected_text(name(current)).show_ui(ui, |ui| {
            for phase in [None].into_iter().chain((0..phases.len()).map(Some)) {
                if ui.selectable_label(phase == current, name(phase)).clicked() {
                    actions.send(RunAction::SetPeriod(phase.map_or(Period::Whole, Period::Phase)));
                }
            }
        });
        list.response.labelled_by(label.id);
        ui.add_space(12.0);
    }
}

fn layers(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    if run.layers.len() < 2 {
        return;
    }
    let (label, current) = (ui.weak("Layer"), run.layer(focus.layer).info);
    let list = ComboBox::from_id_salt("layer").selected_text(current.name).width(130.0).show_ui(ui, |ui| {
        for (id, layer) in run.layer_ids().zip(&run.layers) {
            if ui.selectable_label(id == focus.layer, layer.info.name).on_hover_text(layer.info.meaning).clicked() {
                actions.send(RunAction::SetLayer(id));
            }
        }
    });
    list.response.labelled_by(label.id).on_hover_text("Layers are different views of the same time.");
    ui.add_space(12.0);
}
