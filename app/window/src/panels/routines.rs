//! The routine table.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui};
use raceway_core::query::{Period, Row};
use raceway_core::{Heading, LayerId, RoutineId, Value};
use raceway_view::table::Column;
use raceway_view::{names, sheet};

use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::{Answer, Focus};
use crate::table::{self, Cell, Listed, Style, Table};
use crate::{frames, theme, widgets};

#[derive(Clone, Copy)]
pub struct Line {
    routine: (LayerId, RoutineId),
    is_filler: bool,
    /// Against the largest row.
    size: f64,
}

pub struct RoutineTable {
    listed: Query<Same<Answer>, Listed<Line>>,
    pub table: Table<Line>,
}

impl Default for RoutineTable {
    fn default() -> Self {
        Self { listed: Query::default(), table: Table::new("routines") }
    }
}

impl RoutineTable {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, answer: Arc<Answer>, actions: &mut Actions) {
        frames::controls(ui, |ui| {
            self.table.controls(ui, actions);
            ui.menu_button("Show or hide", |ui| self.hiding_menu(ui, focus, actions));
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
        });
        let Some(listed) = self.listed.ask(jobs, Same(answer), |answer| listed(&answer)) else { return };
        let selected = focus.routine_in(focus.layer).map(|routine| (focus.layer, routine));
        let Some(click) = self.table.show(ui, jobs, Same(listed), Look { selected }) else { return };
        let routine = Some(click.row.routine);
        actions.send(RunAction::SelectRoutine(routine.filter(|_| click.is_double || routine != selected)));
        actions.extend(click.is_double.then_some(RunAction::Next));
    }

    pub fn hiding_menu(&self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        let (layer, selected) = (focus.run().layer(focus.layer), focus.routine_in(focus.layer));
        let group = selected.map(|routine| &layer.routine(routine).group).filter(|group| !group.is_empty());
        let of_group = (0..).map(RoutineId).zip(&layer.routines).filter(|(_, routine)| Some(&routine.group) == group);
        let arranged = self.table.arranged.iter().filter(|_| !self.table.filter.is_empty());
        let matching = arranged.flat_map(|arranged| arranged.rows.iter().map(|&row| arranged.listed.rows[row].routine));
        for (what, routines) in [
            ("the selected routine".into(), Vec::from_iter(selected)),
            (
                group.map_or("its group".into(), |group| format!("the group {}", names::printable(group))),
                of_group.map(|(id, _)| id).collect(),
            ),
            (
                "the rows that match the filter".to_string(),
                matching.filter(|row| row.0 == focus.layer).map(|row| row.1).collect(),
            ),
        ] {
            ui.add_enabled_ui(!routines.is_empty(), |ui| {
                widgets::item(ui, &format!("Hide {what}"), RunAction::HideRoutines(routines.clone()), actions);
                widgets::item(ui, &format!("Show only {what}"), RunAction::ShowOnlyRoutines(routines), actions);
            });
            ui.separator();
        }
        ui.add_enabled_ui(!focus.loaded.hidden.is_empty(), |ui| {
            widgets::item(ui, "Show all routines", RunAction::ShowAllRoutines, actions);
        });
    }
}

fn listed(answer: &Answer) -> Listed<Line> {
    let (table, layer) = (answer.table(), answer.scope.layer);
    let rows = || table.profile.rows.iter().filter(|row| !answer.loaded.shades[layer.0][row.routine.index()].is_hidden);
    let largest = rows().next().map_or(1, |row| row.totals.exclusive.max(1)) as f64;
    let line = |row: &Row| Line {
        routine: (layer, row.routine),
        is_filler: table.routine(row).is_filler,
        size: row.totals.exclusive as f64 / largest,
    };
    let colours = rows().map(|row| answer.colour(row.routine)).collect();
    Listed { sheet: table.sheet(rows()), rows: rows().map(line).collect(), colours }
}

struct Look {
    selected: Option<(LayerId, RoutineId)>,
}

impl Style<Line> for Look {
    fn is_selected(&self, line: &Line) -> bool {
        self.selected == Some(line.routine)
    }

    fn extra_width(&self, heading: &Heading) -> f32 {
        if heading.title == Column::Share.title() { 50.0 } else { 0.0 }
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<Line>) {
        let colour = cell.listed.colours[cell.row];
        match cell.value() {
            Value::Text(name) if cell.column == 0 && cell.subject().is_filler => {
                table::routine(ui, colour, RichText::new(&**name).weak(), name);
            }
            text @ Value::Text(_) if cell.column > 0 => widgets::note(ui, sheet::text(text)),
            Value::Share(_) => {
                table::share_bar(ui, cell.subject().size, colour);
                cell.plain(ui);
            }
            _ => cell.plain(ui),
        }
    }
}
