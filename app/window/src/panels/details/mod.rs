//! What is selected: the period and lanes with their utilization, the routine, the call and its message.

mod message;
mod places;

use eframe::egui::{Align, Button, ComboBox, Label, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};
use raceway_core::query::{LaneSet, Period, Span};
use raceway_core::{Class, ClassTimes, LaneId, LayerId, RoutineId};
use raceway_view::palette::Shade;
use raceway_view::table::{Column, Value};
use raceway_view::{names, units};

use super::Panel;
use crate::action::{Actions, RunAction};
use crate::run::{Answer, Focus};
use crate::theme::{self, color32};
use crate::widgets::{self, pair};

/// Deeply templated C++ names would fill the panel.
const LONGEST_NAME: usize = 240;

pub fn details(
    ui: &mut Ui,
    focus: &Focus,
    utilization: Option<&Answer>,
    table: Option<&Answer>,
    actions: &mut Actions,
) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let mut section = |contents: &mut dyn FnMut(&mut Ui, &mut Actions)| {
            contents(ui, actions);
            ui.add_space(6.0);
            ui.separator();
        };
        if let Some((lane, span)) = focus.call {
            section(&mut |ui, _| call(ui, focus, lane, span));
        }
        if let Some(story) = focus.message {
            section(&mut |ui, actions| message::ui(ui, focus, story, actions));
        }
        if let Some((layer, id)) = focus.shown_routine() {
            section(&mut |ui, actions| routine(ui, focus, layer, id, table, actions));
        }
        if let Some(trail) = &focus.trail {
            section(&mut |ui, actions| places::trail(ui, focus, trail, actions));
        }
        if !focus.bookmarks.is_empty() {
            section(&mut |ui, actions| places::bookmarks(ui, focus, actions));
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

/// Buttons that share a row.
fn wide_buttons<const N: usize>(ui: &mut Ui, buttons: [(&str, RunAction); N], actions: &mut Actions) {
    ui.add_space(4.0);
    ui.columns(N, |columns| {
        for (ui, (name, action)) in columns.iter_mut().zip(buttons) {
            actions.extend(ui.vertical_centered_justified(|ui| ui.button(name)).inner.clicked().then_some(action));
        }
    });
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
        Period::Whole | Period::Phase(_) if run.part.has_times() => "Loaded part",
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
    let chosen = focus.scope().lanes;
    let lanes = match (chosen.len(), chosen.iter().next()) {
        (1, Some(lane)) => names::lane(run, lane),
        (all, _) if all == run.lanes.len() && focus.lanes.is_empty() => format!("all {}", units::count(all as u64)),
        (some, _) => format!("{} of {}", units::count(some as u64), units::count(run.lanes.len() as u64)),
    };
    pair(ui, None, "Lanes", &lanes);
    focus.cursor.into_iter().for_each(|time| {
        _ = pair(ui, None, "Cursor", &focus.time_text(time, (focus.viewport.width_ns() / 1e3) as i64))
    });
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
    if let Some(place) = names::location(routine) {
        ui.add(Label::new(RichText::new(&place).weak()).wrap().selectable(true));
        ui.horizontal(|ui| {
            if ui.small_button("Copy location").clicked() {
                ui.copy_text(place);
            }
            actions.extend(ui.small_button("Show source").clicked().then_some(RunAction::ShowPanel(Panel::Source)));
        });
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
        wide_buttons(ui, [("Previous call", RunAction::Previous), ("Next call", RunAction::Next)], actions);
    }
}

fn call(ui: &mut Ui, focus: &Focus, lane: LaneId, span: Span) {
    heading(ui, "Call", None);
    let name = names::short(&focus.run().layer(focus.drawn_layer).routine(span.routine).name);
    pair(ui, Some(focus.loaded.colour(focus.drawn_layer, span.routine)), &name, "");
    widgets::span_facts(ui, focus, lane, span.range);
}
