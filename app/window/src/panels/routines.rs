//! The routine table.

use std::sync::Arc;

use eframe::egui::{Align, Label, Layout, Rect, RichText, Sense, TextEdit, Ui, vec2};
use egui_extras::TableBuilder;
use raceway_core::query::{Period, Row};
use raceway_view::table::{Column, write_delimited};
use raceway_view::{names, units};

use crate::action::{Actions, RunAction};
use crate::jobs::{Memo, Same};
use crate::run::{Answer, Focus};
use crate::theme::{self, color32};
use crate::widgets::{self, Sorting};

const ROW_HEIGHT: f32 = 21.0;

#[derive(Clone, PartialEq)]
struct Arrangement {
    filter: String,
    sorting: Sorting<Column>,
}

struct Arranged {
    rows: Vec<Row>,
    columns: Vec<Column>,
    most_calls: u64,
}

pub struct RoutineTable {
    arrangement: Arrangement,
    arranged: Memo<(Same<Answer>, Arrangement), Arc<Arranged>>,
    pub wants_keyboard: bool,
    pub wants_selected_row: bool,
}

impl Default for RoutineTable {
    fn default() -> Self {
        let arrangement =
            Arrangement { filter: String::new(), sorting: Sorting { column: Column::Exclusive, descending: true } };
        Self { arrangement, arranged: Memo::default(), wants_keyboard: false, wants_selected_row: false }
    }
}

impl RoutineTable {
    fn arranged(&mut self, answer: &Arc<Answer>) -> Arc<Arranged> {
        let arrange = |(answer, Arrangement { filter, sorting }): &(Same<Answer>, Arrangement)| {
            Arc::new(Arranged {
                rows: answer.table().arranged(filter, sorting.column, sorting.descending),
                columns: answer.table().columns(),
                most_calls: answer.profile.rows.iter().map(|row| row.totals.calls.unsigned_abs()).max().unwrap_or(0),
            })
        };
        self.arranged.get((Same(answer.clone()), self.arrangement.clone()), arrange).clone()
    }

    pub fn controls(&mut self, ui: &mut Ui, answer: &Arc<Answer>) {
        let field = TextEdit::singleline(&mut self.arrangement.filter).hint_text("Filter by name, class or group");
        let field = ui.add(field.desired_width(210.0));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Filter routines"));
        if std::mem::take(&mut self.wants_keyboard) {
            field.request_focus();
        }
        if ui.button("Copy").on_hover_text("Copy these rows with exact values, to paste into a spreadsheet").clicked() {
            let mut text = Vec::new();
            if write_delimited(&mut text, b'\t', self.arranged(answer).rows.iter().map(|row| (answer.table(), row)))
                .is_ok()
            {
                ui.copy_text(String::from_utf8_lossy(&text).into());
            }
        }
        let caution = |text| RichText::new(text).color(theme::colours(ui).warning);
        let note = match answer.scope.period {
            Period::Phase(_) => caution("Totals of a recorded phase. The trace does not say when it was active."),
            Period::MainPhase if !answer.loaded.run.has_timeline() => {
                caution("In a profile, inclusive values still hold start-up and shutdown.")
            }
            _ if answer.profile.is_approximate => caution("Approximate: summed from time bins."),
            _ => RichText::new(names::printable(&answer.table().layer.info.meaning)).weak(),
        };
        ui.add(Label::new(note).truncate());
    }

    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, answer: &Arc<Answer>, actions: &mut Actions) {
        let Arranged { rows, columns, most_calls } = &*self.arranged(answer);
        if rows.is_empty() {
            let all = answer.profile.rows.len();
            let no_match = format!("None of the {} matches the filter.", units::counted(all, "row"));
            ui.centered_and_justified(|ui| {
                ui.weak(if all > 0 { &no_match } else { "This layer has nothing in the selection." })
            });
            return;
        }
        let selected = focus.routine_in(answer.scope.layer);
        ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
        let number_width = (ui.available_width() / 16.0).clamp(66.0, 92.0);
        let width = |column: &Column| match column {
            Column::Share => 1.6 * number_width,
            Column::Calls => number_width.max(7.6 * units::count(*most_calls).len() as f32),
            _ => number_width,
        };
        let name_width =
            ui.available_width() - columns[1..].iter().map(|column| width(column) + 8.0).sum::<f32>() - 14.0;
        let mut table =
            TableBuilder::new(ui).id_salt(columns.len()).striped(true).sense(Sense::click()).auto_shrink(false);
        table = table.min_scrolled_height(0.0).cell_layout(Layout::left_to_right(Align::Center));
        for width in [name_width.max(90.0)].into_iter().chain(columns[1..].iter().map(width)) {
            table = table.column(egui_extras::Column::exact(width).clip(true));
        }
        let wanted_row =
            std::mem::take(&mut self.wants_selected_row).then(|| rows.iter().position(|r| Some(r.routine) == selected));
        if let Some(index) = wanted_row.flatten() {
            table = table.scroll_to_row(index, None);
        }

        let table = table.header(24.0, |mut header| {
            columns.iter().for_each(|&column| {
                _ = header.col(|ui| {
                    _ = self
                        .arrangement
                        .sorting
                        .heading(ui, column, column.title(), column.is_text())
                        .on_hover_text(column.meaning())
                })
            })
        });
        table.body(|body| {
            body.rows(ROW_HEIGHT, rows.len(), |mut line| {
                let row = &rows[line.index()];
                let is_selected = selected == Some(row.routine);
                line.set_selected(is_selected);
                columns.iter().for_each(|&column| _ = line.col(|ui| cell(ui, answer, row, column)));
                let (response, routine) = (line.response(), Some((answer.scope.layer, row.routine)));
                if response.double_clicked() {
                    actions.send(RunAction::SelectRoutine(routine));
                    actions.send(RunAction::NextCall);
                } else if response.clicked() {
                    actions.send(RunAction::SelectRoutine(routine.filter(|_| !is_selected)));
                }
            });
        });
    }
}

fn cell(ui: &mut Ui, answer: &Answer, row: &Row, column: Column) {
    let table = answer.table();
    let routine = table.routine(row);
    match column {
        Column::Name => {
            widgets::swatch(ui, answer.colour(row.routine));
            let name = RichText::new(names::short(&routine.name));
            let name = Label::new(if routine.is_filler { name.weak() } else { name })
                .truncate()
                .show_tooltip_when_elided(false);
            ui.add(name).on_hover_ui(|ui| _ = ui.label(table.text(row, column)));
        }
        Column::Class => _ = ui.add(Label::new(RichText::new(table.text(row, column)).weak()).truncate()),
        _ => {
            if column == Column::Share {
                // The rows come largest first.
                let largest = table.profile.rows[0].totals.exclusive.max(1);
                let length = (ui.available_width() - 48.0) * (row.totals.exclusive as f32 / largest as f32);
                let bar = Rect::from_min_size(ui.max_rect().left_center() - vec2(0.0, 4.0), vec2(length.max(1.0), 8.0));
                let colour = Some(answer.colour(row.routine)).filter(|colour| colour.opacity() > 0.0);
                ui.painter().rect_filled(bar, 2, colour.map_or(theme::colours(ui).raised, color32));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(table.text(row, column)));
        }
    }
}
