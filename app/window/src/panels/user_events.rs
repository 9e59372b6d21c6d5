//! The values that a program reported: a table of them all, and for one, a bar for each lane.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui};
use raceway_core::query::{LaneSet, Period, user_events};
use raceway_core::{Class, Sheet, Statistics, UserEvent, Value};
use raceway_view::palette::Shade;
use raceway_view::{names, units};

use super::bars::{Bar, Bars, Statistic};
use crate::action::Actions;
use crate::jobs::{Jobs, Query, Same};
use crate::run::Focus;
use crate::table::{Listed, Table};
use crate::{frames, widgets};

const COLUMNS: [Statistic; 5] = [
    ("Count", |values| values.count),
    ("Min", |values| values.min),
    ("Max", |values| values.max),
    ("Mean", |values| values.mean),
    ("Deviation", Statistics::deviation),
];
const MEAN: usize = 3;

pub struct UserEvents {
    query: Query<(Period, LaneSet), Listed<Arc<UserEvent>>>,
    table: Table<Arc<UserEvent>>,
    selected: Option<String>,
}

impl Default for UserEvents {
    fn default() -> Self {
        Self { query: Query::default(), table: Table::new("user events"), selected: None }
    }
}

impl UserEvents {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        frames::controls(ui, |ui| {
            self.table.controls(ui, actions);
            widgets::note(ui, "The bars show the column that the table is sorted by.");
        });
        let run = focus.same_run();
        let summed = move |(period, lanes)| listed(user_events(&run, period, &lanes));
        let Some(listed) = self.query.ask(jobs, (focus.placed_period(), focus.scope().lanes), summed) else { return };

        let arranged = self.table.arranged.iter();
        let mut events = arranged.flat_map(|arranged| arranged.rows.iter().map(|&row| &arranged.listed.rows[row]));
        let shown = events.clone().find(|event| Some(&event.name) == self.selected.as_ref()).or(events.next()).cloned();
        let [mut left, mut right] = widgets::columns(ui, [0.64, 0.36]);
        let is_shown = |event: &Arc<UserEvent>| shown.as_ref().is_some_and(|shown| shown.name == event.name);
        if let Some(click) = self.table.show(&mut left, jobs, Same(listed), is_shown) {
            self.selected = Some(click.row.name.clone());
        }
        let sorted =
            self.table.order.as_ref().and_then(|(title, _)| COLUMNS.iter().position(|column| column.0 == title));
        shown.into_iter().for_each(|event| bars(&mut right, focus, &event, sorted.unwrap_or(MEAN)));
    }
}

fn listed(events: Vec<UserEvent>) -> Listed<Arc<UserEvent>> {
    let titles = ["User event"].into_iter().chain(COLUMNS.map(|(title, _)| title));
    let mut sheet = Sheet::new(titles.map(|title| (title, "")));
    for event in &events {
        let overall = event.overall();
        sheet.push(
            [event.name.clone().into()].into_iter().chain(COLUMNS.map(|(_, value)| Value::Amount(value(overall)))),
        );
    }
    Listed::new(sheet, events.into_iter().map(Arc::new).collect())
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
