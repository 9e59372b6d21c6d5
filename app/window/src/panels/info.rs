//! A run's warnings, metadata and facts.

use std::cell::OnceCell;

use eframe::egui::{Label, RichText, ScrollArea, Ui};
use raceway_core::Run;
use raceway_view::info::{self, Pairs};
use raceway_view::names;

use crate::{theme, widgets};

/// A heap profile can have thousands of bands, each a counter.
const MOST_LINES: usize = 100;

#[derive(Default)]
pub struct InfoView {
    sections: OnceCell<Vec<(&'static str, Pairs)>>,
}

impl InfoView {
    pub fn ui(&self, ui: &mut Ui, run: &Run) {
        let sections = self.sections.get_or_init(|| {
            let all = [("Run", info::overview(run)), ("Facts", info::facts(run)), ("Counters", info::counters(run))];
            all.into_iter().filter(|(_, pairs)| !pairs.is_empty()).collect()
        });
        ui.style_mut().interaction.selectable_labels = true;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space(6.0);
            if !run.warnings.is_empty() {
                ui.heading("Warnings");
                run.warnings
                    .iter()
                    .for_each(|text| _ = ui.colored_label(theme::colours(ui).warning, names::printable(text)));
                ui.add_space(8.0);
            }
            ui.spacing_mut().item_spacing.x = 24.0;
            ui.columns(sections.len(), |columns| {
                columns.iter_mut().zip(sections).for_each(|(ui, (title, pairs))| section(ui, title, pairs));
            });
        });
    }
}

fn section(ui: &mut Ui, title: &str, pairs: &Pairs) {
    ui.heading(title);
    ui.spacing_mut().item_spacing = [10.0, 2.0].into();
    let longest_label = pairs.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let longest_text = pairs.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
    let room = ui.available_width() - (7.5 * longest_text as f32).min(ui.available_width() * 0.6);
    let label_width = (7.0 * longest_label as f32 + 10.0).min(room);
    for (label, text) in pairs.iter().take(MOST_LINES) {
        ui.horizontal_top(|ui| {
            ui.vertical(|ui| {
                ui.set_width(label_width);
                ui.add(Label::new(RichText::new(label).weak()).truncate());
            });
            ui.add(Label::new(text).wrap());
        });
    }
    widgets::and_more(ui, pairs.len().saturating_sub(MOST_LINES));
}
