//! A run's entries in the window's menus.

use eframe::egui::Ui;
use raceway_core::Class;
use raceway_view::names;

use super::{RunView, toolbar};
use crate::action::{Actions, RunAction};
use crate::widgets;

impl RunView {
    /// What the toolbar holds.
    pub fn show_menu(&self, ui: &mut Ui, actions: &mut Actions) {
        toolbar::ui(ui, &self.focus, &self.timeline, actions);
    }

    pub fn routine_menu(&self, ui: &mut Ui, actions: &mut Actions) {
        let routine = self.focus.shown_routine().map(|(layer, id)| self.focus.run().layer(layer).routine(id));
        ui.add_enabled_ui(routine.is_some(), |ui| {
            let classes = Class::ALL.map(|class| (Some(class), class.name().into()));
            let class = widgets::list(ui, "Counts as", routine.map(|routine| routine.class), &classes);
            actions.extend(class.flatten().map(RunAction::Reclassify));
            let place = routine.and_then(names::location);
            if ui.add_enabled_ui(place.is_some(), |ui| ui.button("Copy its location").clicked()).inner {
                ui.copy_text(place.unwrap_or_default());
            }
            widgets::item(ui, "Deselect it", RunAction::SelectRoutine(None), actions);
        });
        ui.separator();
        self.panels.hiding_menu(ui, &self.focus, actions);
    }
}
