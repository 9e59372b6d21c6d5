//! The selected routine's source file, if it is at hand.

use eframe::egui::{Label, RichText, ScrollArea, Sense, TextStyle, Ui, vec2};
use raceway_core::Source;
use raceway_view::names;
use raceway_view::source::SourceFile;

use crate::jobs::{Jobs, Query};
use crate::run::Focus;
use crate::{frames, widgets};

#[derive(Default)]
pub struct SourceView {
    file: Query<String, Option<SourceFile>>,
    /// What the view last scrolled to.
    shown: Option<Source>,
}

impl SourceView {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs) {
        let routine = focus.routine_in(focus.layer).map(|routine| focus.run().layer(focus.layer).routine(routine));
        let Some(source) = routine.and_then(|routine| routine.source.as_ref()) else {
            let text = if routine.is_some() {
                "The trace does not say where this routine is."
            } else {
                "Select a routine to see its source."
            };
            return widgets::placeholder(ui, text);
        };
        let trace = focus.run().path.clone();
        let Some(found) = self.file.ask_exactly(jobs, source.file.clone(), move |file| SourceFile::find(&file, &trace))
        else {
            return;
        };
        let Some(file) = &*found else {
            let text = format!(
                "{} is not there, nor in the trace's folder or the two above it.",
                names::printable(&source.file)
            );
            return widgets::placeholder(ui, &text);
        };
        frames::controls(ui, |ui| widgets::note(ui, names::printable(&file.path.to_string_lossy())));

        let (height, own) = (ui.text_style_height(&TextStyle::Monospace) + 2.0, source.line.unwrap_or(0) as usize);
        let mut area = ScrollArea::both().id_salt("source").auto_shrink(false).min_scrolled_height(0.0);
        if self.shown.replace(source.clone()).as_ref() != Some(source) {
            area = area.vertical_scroll_offset(own.saturating_sub(3) as f32 * height);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = height;
        area.show_rows(ui, height, file.lines.len(), |ui, rows| {
            for index in rows {
                if index + 1 == own {
                    let row = eframe::egui::Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), height));
                    ui.painter().rect_filled(row, 0, ui.visuals().selection.bg_fill);
                }
                ui.horizontal(|ui| {
                    ui.label(RichText::new(format!("{:>6} ", index + 1)).monospace().weak());
                    ui.add(
                        Label::new(RichText::new(&file.lines[index]).monospace())
                            .extend()
                            .selectable(true)
                            .sense(Sense::click()),
                    );
                });
            }
        });
    }
}
