//! What is selected: the period and lanes with their utilization, the routine, and the call.

use eframe::egui::{Align, Button, ComboBox, Label, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use raceway_core::query::{LaneSet, Period, Span};
use raceway_core::{Class, ClassTimes, LaneId, LayerId, RoutineId};
use raceway_view::palette::Shade;
use raceway_view::table::{Column, Value};
use raceway_view::{names, units};

use super::call_paths::CallPaths;
use crate::action::{Actions, RunAction};
use crate::jobs::Jobs;
use crate::run::{Answer, Focus};
use crate::theme::{self, color32};
use crate::widgets::{self, pair};

/// Deeply templated C++ names would fill the panel.
const LONGEST_NAME: usize = 240;

#[derive(Default)]
pub struct Details {
    call_paths: CallPaths,
}

impl Details {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        focus: &Focus,
        jobs: &Jobs,
        utilization: Option<&Answer>,
        table: Option<&Answer>,
        actions: &mut Actions,
    ) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let selected =
                [focus.layer, focus.drawn_layer].into_iter().find_map(|layer| Some((layer, focus.routine_in(layer)?)));
            if let Some((layer, id)) = selected {
                routine(ui, focus, layer, id, table, actions);
                self.call_paths.ui(ui, focus, jobs, actions);
                focus.call.into_iter().for_each(|(lane, span)| call(ui, focus, lane, span));
                ui.add_space(6.0);
                ui.separator();
            }
            selection(ui, focus, actions);
            for (kind, lanes, times) in utilization.iter().flat_map(|answer| answer.profile.utilization(focus.run())) {
                ui.add_space(10.0);
                let of_kind = format!("{} ({})", kind.name(), units::counted(lanes, "lane"));
                ui.heading(if focus.loaded.kinds.len() > 1 { &of_kind } else { "Utilization" });
                stacked_bar(ui, &times);
                widgets::class_shares(ui, &times);
            }
        });
    }
}

/// Returns whether its button was clicked.
fn heading(ui: &mut Ui, title: &str, button: Option<&str>) -> bool {
    ui.add_space(4.0);
    let row = ui.horizontal(|ui| {
        ui.heading(title);
        let button =
            |ui: &mut Ui| button.is_some_and(|name| ui.add(Button::new(RichText::new(name).small()).small()).clicked());
        ui.with_layout(Layout::right_to_left(Align::Center), button).inner
    });
    row.inner
}

fn selection(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let (run, period) = (focus.run(), focus.placed_period());
    let title = match period {
        Period::MainPhase => "Main phase",
        Period::Range(_) => "Selected range",
        Period::Whole | Period::Phase(_) => "Whole run",
    };
    if heading(ui, title, (focus.range.is_some() || !focus.lanes.is_empty()).then_some("Clear")) {
        actions.send(RunAction::SelectRange(None));
        actions.send(RunAction::SelectLanes(LaneSet::default()));
    }
    let range = period.range(run);
    if !range.is_empty() {
        pair(ui, None, "Duration", &units::duration(range.duration()));
    }
    if period != Period::Whole && run.has_timeline() {
        pair(ui, None, "From", &units::interval(range.start - run.origin(), range.duration()));
    }
    let lanes = match (focus.lanes.len(), focus.lanes.iter().next()) {
        (1, Some(lane)) => names::lane(run, lane),
        (0, _) => format!("all {}", units::count(run.lanes.len() as u64)),
        (some, _) => format!("{} of {}", units::count(some as u64), units::count(run.lanes.len() as u64)),
    };
    pair(ui, None, "Lanes", &lanes);
}

fn stacked_bar(ui: &mut Ui, times: &ClassTimes) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::hover());
    let rect = rect.shrink2(vec2(0.0, 4.0));
    ui.painter().rect_filled(rect, 0, theme::colours(ui).canvas);
    let mut left = rect.left();
    for class in Class::ALL {
        let right = left + rect.width() * times.share(class) as f32;
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(left..=right, rect.y_range()),
            0,
            color32(Shade::of(class).colour()),
        );
        left = right;
    }
}

fn routine(ui: &mut Ui, focus: &Focus, layer: LayerId, id: RoutineId, table: Option<&Answer>, actions: &mut Actions) {
    let routine = focus.run().layer(layer).routine(id);
    if heading(ui, "Routine", Some("Deselect")) {
        actions.send(RunAction::SelectRoutine(None));
    }
    let name = Some(names::full(&routine.name)).filter(|name| name.len() <= LONGEST_NAME);
    ui.horizontal(|ui| {
        widgets::swatch(ui, focus.loaded.colour(layer, id));
        ui.add(Label::new(name.unwrap_or_else(|| names::short(&routine.name).into())).wrap().selectable(true));
    });
    if let Some(source) = &routine.source {
        let line = source.line.map(|line| format!(":{line}")).unwrap_or_default();
        ui.add(
            Label::new(RichText::new(format!("{}{line}", names::printable(&source.file))).weak())
                .wrap()
                .selectable(true),
        );
    }
    ui.add_space(4.0);

    if let Some(table) = table.filter(|answer| answer.scope.layer == layer).map(Answer::table)
        && let Some(row) = table.profile.rows.iter().find(|row| row.routine == id)
    {
        for column in [Column::Share, Column::Exclusive, Column::Calls] {
            if table.value(row, column) != Value::Missing {
                pair(ui, None, column.title(), &table.text(row, column));
            }
        }
    }
    ui.horizontal(|ui| {
        let label = ui.weak("Counts as");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let list = ComboBox::from_id_salt("class").selected_text(routine.class.name()).show_ui(ui, |ui| {
                for class in Class::ALL {
                    if ui
                        .selectable_label(class == routine.class, class.name())
                        .on_hover_text(class.meaning())
                        .clicked()
                    {
                        actions.send(RunAction::Reclassify(class));
                    }
                }
            });
            list.response.labelled_by(label.id);
        });
    });
    let drawn = focus.run().layer(focus.drawn_layer);
    if !routine.is_filler && focus.run().lane_ids().any(|lane| drawn.track(lane).is_some()) {
        ui.add_space(4.0);
        ui.columns(2, |columns| {
            for (ui, (name, action)) in
                columns.iter_mut().zip([("Previous call", RunAction::PreviousCall), ("Next call", RunAction::NextCall)])
            {
                if ui.vertical_centered_justified(|ui| ui.button(name)).inner.clicked() {
                    actions.send(action);
                }
            }
        });
    }
}

fn call(ui: &mut Ui, focus: &Focus, lane: LaneId, span: Span) {
    let run = focus.run();
    ui.add_space(6.0);
    heading(ui, "Call", None);
    widgets::span_facts(ui, run, lane, span.range);
    if let Some(message) = focus.message_of_call {
        heading(
            ui,
            if message.received == span.range.start { "Message that started it" } else { "Message received" },
            None,
        );
        pair(ui, None, "From", &names::lane(run, message.from));
        pair(ui, None, "Latency", &units::duration(message.received - message.sent));
        pair(ui, None, "Size", &units::bytes(message.bytes));
    }
}
