//! A timeline's part in a comparison.

use eframe::egui::{Align, CursorIcon, Rect, Sense, Ui, vec2};
use raceway_core::{Nanos, Value};
use raceway_view::palette::Colour;
use raceway_view::sheet;

use super::Scale;
use crate::action::{Action, Actions, RunId};
use crate::theme::{self, color32};
use crate::widgets;

const HANDLE_WIDTH: f32 = 104.0;

pub struct Pane {
    pub id: RunId,
    pub title: String,
    pub colour: Colour,
    /// The moment that lines up with the one pointed at in another pane.
    pub pointer: Option<Nanos>,
    pub takes_keys: bool,
    /// How far the run has been dragged, if it can be.
    pub shift_ns: Option<Nanos>,
    /// The length of a bar that fills its row, so that the bars of all panes have one scale.
    pub longest_bar: f64,
}

impl Pane {
    pub fn title(&self, ui: &Ui, rect: Rect) {
        ui.painter().circle_filled(rect.left_center() + vec2(14.0, 0.0), 4.5, color32(self.colour));
        let (font, colour) = (theme::bold(12.0), theme::colours(ui).text);
        widgets::fitted_text(ui.painter(), rect.with_min_x(rect.left() + 24.0), Align::Min, &self.title, font, colour);
    }

    /// Returns what is left of `row`.
    pub(super) fn header(&self, ui: &Ui, row: Rect, scale: Scale, actions: &mut Actions) -> Rect {
        let colours = theme::colours(ui);
        let title_width = ui.painter().layout_no_wrap(self.title.clone(), theme::bold(12.0), colours.text).size().x;
        let title_end = (row.left() + (title_width + 36.0).min(row.width() * 0.4)).max(scale.across.min);
        self.title(ui, row.with_max_x(title_end));
        let rest = row.with_min_x(title_end);
        let Some(shift_ns) = self.shift_ns else { return rest };

        let handle =
            Rect::from_x_y_ranges(scale.across.max - HANDLE_WIDTH..=scale.across.max, row.y_range().shrink(4.0));
        let response = widgets::area(ui, handle, &format!("Shift {}", self.title), Sense::click_and_drag());
        ui.painter().rect_filled(handle, 4, colours.raised);
        let text = if shift_ns == 0 { "drag to shift".into() } else { sheet::signed(&Value::Time(shift_ns)) };
        widgets::fitted_text(ui.painter(), handle, Align::Center, &format!("‹ {text} ›"), theme::small(), colours.text);
        if response.double_clicked() {
            actions.send(Action::Shift(self.id, -shift_ns));
        } else if response.drag_delta().x != 0.0 {
            let widths = f64::from(response.drag_delta().x / scale.across.span());
            actions.send(Action::Shift(self.id, (widths * scale.viewport.width_ns()).round() as Nanos));
        }
        response
            .on_hover_cursor(CursorIcon::ResizeHorizontal)
            .on_hover_text("Drag this run along the axis. A double click undoes that.");
        rest.with_max_x(handle.left() - 6.0)
    }
}
