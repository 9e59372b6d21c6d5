//! The values that a program reported: a table of them all, and for one, a bar for each lane.

use std::sync::Arc;

use eframe::egui::{Align, Label, Layout, RichText, Sense, TextEdit, Ui, vec2};
use egui_extras::{Column, TableBuilder};
use raceway_core::query::{LaneSet, Period, user_events};
use raceway_core::{Class, Statistics, UserEvent};
use raceway_view::palette::Shade;
use raceway_view::{names, units};

use super::bars::{Bar, Bars, Statistic};
use crate::jobs::{Jobs, Memo, Query, Same};
use crate::run::Focus;
use crate::widgets::{self, Sorting};

const COLUMNS: [Statistic; 5] = [
    ("Count", |values| values.count),
    ("Min", |values| values.min),
    ("Max", |values| values.max),
    ("Mean", |values| values.mean),
    ("Deviation", Statistics::deviation),
];
const MEAN: usize = 3;

/// With their statistics over all lanes.
type Events = Vec<(UserEvent, Statistics)>;

/// By an index in `COLUMNS`, or by name.
type Order = Sorting<Option<usize>>;

pub struct UserEvents {
    query: Query<(Period, LaneSet), Events>,
    filter: String,
    sorting: Order,
    listed: Memo<(Same<Events>, String, Order), Arc<[usize]>>,
    selected: Option<String>,
    wants_copy: bool,
}

impl Default for UserEvents {
    fn default() -> Self {
        let (query, filter, listed, selected, wants_copy) = Default::default();
        Self { query, filter, sorting: Sorting { column: None, descending: false }, listed, selected, wants_copy }
    }
}

impl UserEvents {
    pub fn controls(&mut self, ui: &mut Ui) {
        let field = ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(210.0));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Filter user events"));
        self.wants_copy = ui.button("Copy").on_hover_text("Copy these rows, to paste into a spreadsheet").clicked();
        ui.add(Label::new(RichText::new("The bars show the column that the table is sorted by.").weak()).truncate());
    }

    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs) {
        let run = focus.loaded.run.clone();
        let summed = move |(period, lanes)| user_events(&run, period, &lanes).into_iter().map(with_overall).collect();
        let Some(events) = self.query.ask(jobs, (focus.placed_period(), focus.scope().lanes), summed) else { return };
        let listed = self.listed.get(
            (Same(events.clone()), self.filter.to_lowercase(), self.sorting),
            |(events, filter, sorting)| {
                let mut listed: Vec<_> =
                    (0..events.len()).filter(|&index| events[index].0.name.to_lowercase().contains(filter)).collect();
                if let Some((_, value)) = sorting.column.map(|column| COLUMNS[column]) {
                    listed.sort_by(|&one, &other| value(events[one].1).total_cmp(&value(events[other].1)));
                }
                if sorting.descending {
                    listed.reverse();
                }
                listed.into()
            },
        );
        let listed: Vec<_> = listed.iter().map(|&index| &events[index]).collect();
        if std::mem::take(&mut self.wants_copy) {
            ui.copy_text(copied(&listed));
        }
        let Some((shown, _)) =
            listed.iter().find(|(event, _)| Some(&event.name) == self.selected.as_ref()).or(listed.first())
        else {
            ui.centered_and_justified(|ui| ui.weak("No user event is in the selection and matches the filter."));
            return;
        };
        let statistic = self.sorting.column.unwrap_or(MEAN);
        widgets::split(ui, self, |ui, this| this.table(ui, &listed, shown), |ui, _| bars(ui, focus, shown, statistic));
    }

    fn table(&mut self, ui: &mut Ui, listed: &[&(UserEvent, Statistics)], shown: &UserEvent) {
        const NUMBER_WIDTH: f32 = 84.0;
        ui.spacing_mut().item_spacing = vec2(8.0, 0.0);
        let name_width = ui.available_width() - COLUMNS.len() as f32 * (NUMBER_WIDTH + 8.0) - 14.0;
        let table = TableBuilder::new(ui).id_salt("user events").striped(true).sense(Sense::click()).auto_shrink(false);
        let table = table.min_scrolled_height(0.0).cell_layout(Layout::left_to_right(Align::Center));
        let table = table
            .column(Column::exact(name_width.max(90.0)).clip(true))
            .columns(Column::exact(NUMBER_WIDTH).clip(true), COLUMNS.len());
        let table = table.header(24.0, |mut header| {
            header.col(|ui| _ = self.sorting.heading(ui, None, "User event", true));
            for (column, (title, _)) in COLUMNS.into_iter().enumerate() {
                header.col(|ui| _ = self.sorting.heading(ui, Some(column), title, false));
            }
        });
        table.body(|body| {
            body.rows(21.0, listed.len(), |mut row| {
                let (event, overall) = listed[row.index()];
                row.set_selected(event.name == shown.name);
                row.col(|ui| _ = ui.add(Label::new(names::printable(&event.name)).truncate()));
                for (_, value) in COLUMNS {
                    row.col(|ui| {
                        _ = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                            ui.label(units::number(value(*overall)))
                        })
                    });
                }
                if row.response().clicked() {
                    self.selected = Some(event.name.clone());
                }
            });
        });
    }
}

fn with_overall(event: UserEvent) -> (UserEvent, Statistics) {
    let overall = event.overall();
    (event, overall)
}

fn copied(listed: &[&(UserEvent, Statistics)]) -> String {
    let line = |name: &str, cells: [String; 5]| format!("{}\t{}\n", names::spreadsheet_cell(name), cells.join("\t"));
    let rows =
        listed.iter().map(|(event, overall)| line(&event.name, COLUMNS.map(|(_, value)| value(*overall).to_string())));
    [line("User event", COLUMNS.map(|(title, _)| title.into()))].into_iter().chain(rows).collect()
}

/// A bar is as long as its value is far from zero, and a negative one is in another colour.
fn bars(ui: &mut Ui, focus: &Focus, event: &UserEvent, statistic: usize) {
    let (title, value) = COLUMNS[statistic];
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(format!("{title} of {}", names::printable(&event.name))).heading()).truncate());
    let longest = event.lanes.iter().map(|&(_, values)| value(values).abs()).fold(0.0, f64::max);
    let list =
        Bars { name: "User event by lane", count: event.lanes.len(), longest, label_width: 140.0, squeezes: true };
    let bar = |rows: std::ops::Range<usize>| {
        let mean = event.lanes[rows.clone()].iter().map(|&(_, values)| value(values)).sum::<f64>() / rows.len() as f64;
        let label = event.lanes[rows.start].0.map_or("Whole run".into(), |lane| names::lane(focus.run(), lane));
        let colour = Shade::of(if mean < 0.0 { Class::Overhead } else { Class::Useful }).colour();
        Bar { label, parts: vec![(colour, mean.abs())], value: units::number(mean) }
    };
    if let Some(hit) = list.show(ui, bar) {
        let Bar { label, value, .. } = bar(hit.rows);
        widgets::tooltip(&hit.response, |ui| _ = widgets::pair(ui, None, &label, &value));
    }
}
