//! The names of the lanes, where they are selected and folded.

use eframe::egui::{Align, FontId, Rect, Sense, Ui, pos2, vec2};
use raceway_core::LaneId;
use raceway_core::query::LaneSet;
use raceway_view::layout::{Row, RowKind};
use raceway_view::names;

use super::lanes::Placed;
use super::{Shared, lane_menu};
use crate::action::{Actions, RunAction};
use crate::theme;
use crate::widgets::{self, LINE_HEIGHT};

const INDENT: f32 = 10.0;
const ARROW_WIDTH: f32 = 22.0;

#[derive(Default)]
pub struct Gutter {
    /// Where in the layout a drag began.
    anchor: Option<f64>,
    /// The lanes that the context menu is for.
    menu_lanes: LaneSet,
}

/// What a click on a row's arrow does, and whether the row is open.
fn folding(row: &Row) -> Option<(RunAction, bool)> {
    match row.kind {
        RowKind::Group { group, is_collapsed } => Some((RunAction::ToggleGroup(group), !is_collapsed)),
        RowKind::Lane { depth: 2.., is_expanded } => Some((RunAction::ToggleStack(row.first_lane()), is_expanded)),
        _ => None,
    }
}

impl Gutter {
    pub fn ui(&mut self, ui: &Ui, placed: Placed, shared: &Shared, actions: &mut Actions) {
        let rect = placed.rect.with_max_x(shared.scale.across.min);
        paint(ui, rect, placed, shared);

        let response = widgets::area(ui, rect, "Lane names", Sense::click_and_drag());
        if response.drag_started() {
            let origin = ui.input(|input| input.pointer.press_origin());
            self.anchor = origin.map(|origin| placed.offset_at(origin.y));
        }
        response.context_menu(|ui| lane_menu(ui, shared.focus, shared.choices, &self.menu_lanes, actions));
        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
        let Some(row) = placed.row_at(pointer.y) else { return };
        let lanes = row.lanes.clone();
        let is_on_arrow = pointer.x < rect.left() + row.indent as f32 * INDENT + ARROW_WIDTH;
        match (&self.anchor, folding(row)) {
            (&Some(anchor), _) if response.dragged() => {
                let here = placed.offset_at(pointer.y);
                let rows = placed.layout.rows_in(&(anchor.min(here)..anchor.max(here) + 0.01)).iter();
                let lanes = rows.filter(|row| !row.is_heading()).flat_map(|row| row.lanes.clone());
                actions.send(RunAction::SelectLanes(lanes.map(LaneId).collect()));
            }
            _ if response.secondary_clicked() => {
                let selected = &shared.focus.lanes;
                self.menu_lanes = if selected.contains_any(&lanes) { selected.clone() } else { lanes.into() };
            }
            (_, Some((toggle, _))) if response.clicked() && is_on_arrow => actions.send(toggle),
            _ if response.double_clicked() && row.kind == RowKind::Band => {
                actions.send(RunAction::RevealLane(row.first_lane()))
            }
            _ if response.clicked() && ui.input(|input| input.modifiers.command) => {
                actions.send(RunAction::ToggleLanes(lanes))
            }
            _ if response.clicked() && shared.focus.lanes == lanes.clone().into() => {
                actions.send(RunAction::SelectLanes(Default::default()));
            }
            _ if response.clicked() => actions.send(RunAction::SelectLanes(lanes.into())),
            _ => {
                _ = response
                    .on_hover_ui_at_pointer(|ui| _ = ui.label(names::lanes(shared.focus.run(), row.lanes.clone())))
            }
        }
    }
}

fn paint(ui: &Ui, rect: Rect, placed: Placed, shared: &Shared) {
    let (colours, painter) = (theme::colours(ui), ui.painter_at(placed.rect));
    let place = |row: &Row| Rect::from_x_y_ranges(rect.x_range(), placed.on_screen(row.top..row.top + row.height));
    for row in placed.rows() {
        if let RowKind::Group { .. } = row.kind {
            painter.rect_filled(place(row).with_max_x(shared.scale.across.max), 0, colours.raised.gamma_multiply(0.6));
        } else if shared.focus.lanes.contains_any(&row.lanes) {
            painter.rect_filled(place(row), 0, ui.visuals().selection.bg_fill);
        }
        if row.kind != RowKind::Band {
            painter.hline(rect.x_range(), place(row).bottom() - 0.5, (1.0, colours.line));
        }
    }

    // A heat map names only as many of its rows as there is room for.
    let band = placed.rows().first().filter(|row| row.kind == RowKind::Band);
    let rows_per_label = band.map_or(1, |band| widgets::rows_per_label(band.height as f32));
    for row in placed.rows().iter().step_by(rows_per_label) {
        let mut line = place(row).with_min_x(rect.left() + row.indent as f32 * INDENT);
        let mut font = FontId::proportional(12.0);
        match row.kind {
            RowKind::Band => {
                line.set_height(line.height().max(LINE_HEIGHT));
                font = theme::small();
                if rows_per_label > 1 {
                    painter.hline(rect.right() - 6.0..=rect.right(), line.top() + 0.5, (1.0, colours.weak_text));
                }
            }
            RowKind::Group { .. } => font = theme::bold(12.0),
            // The name of a tall stack stays in view.
            RowKind::Lane { is_expanded: true, .. } => {
                let top = line.top().max(rect.top()).min(line.bottom() - 22.0);
                line = Rect::from_x_y_ranges(line.x_range(), top..=top + 22.0);
            }
            RowKind::Lane { .. } => {}
        }
        if let Some((_, is_open)) = folding(row) {
            let direction = if is_open { vec2(0.0, 1.0) } else { vec2(1.0, 0.0) };
            widgets::triangle(&painter, pos2(line.left() + 12.0, line.center().y), direction, colours.weak_text);
        }
        let room = Rect::from_x_y_ranges(
            line.left() + if row.kind == RowKind::Band { 10.0 } else { ARROW_WIDTH }..=line.right() - 6.0,
            line.y_range(),
        );
        if room.bottom() <= rect.bottom() + 2.0 || row.kind != RowKind::Band {
            widgets::fitted_text(&painter, room, Align::Min, &row.label(shared.focus.run()), font, colours.text);
        }
    }
}
