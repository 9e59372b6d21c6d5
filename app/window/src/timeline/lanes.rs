//! The lanes: their layout and scrolling. `gutter` draws their names and `canvas` what they did.

use std::ops::Range;

use eframe::egui::{Pos2, Rangef, Rect, Response, Sense, Ui};
use raceway_core::{LayerId, Nanos};
use raceway_view::layout::{Folding, Layout, Row};

use super::Shared;
use super::arrows::ArrowLayer;
use super::canvas::Canvas;
use super::gutter::Gutter;
use super::hover::Hover;
use super::trail::TrailLayer;
use crate::action::Actions;
use crate::jobs::{Memo, Same};
use crate::run::{Focus, Reveal};
use crate::{theme, widgets};

const SNAP_DISTANCE: f32 = 6.0;

#[derive(Default)]
pub struct Lanes {
    pub layout: Same<Layout>,
    layouts: Memo<(LayerId, Folding, f32), Same<Layout>>,
    pub scroll: f64,
    pub wanted: Reveal,
    /// Where they were last drawn.
    rect: Option<Rect>,
    gutter: Gutter,
    canvas: Canvas,
    trail: TrailLayer,
    arrows: ArrowLayer,
    hover: Hover,
}

/// The layout at its place in the window.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub layout: &'a Same<Layout>,
    pub rect: Rect,
    scroll: f64,
}

impl<'a> Placed<'a> {
    pub fn visible(self) -> Range<f64> {
        self.scroll..self.scroll + f64::from(self.rect.height())
    }

    pub fn rows(self) -> &'a [Row] {
        self.layout.rows_in(&self.visible())
    }

    pub fn on_screen(self, extent: Range<f64>) -> Rangef {
        let y = |offset: f64| (self.rect.top() + (offset - self.scroll).clamp(-100.0, 1e5) as f32).round();
        Rangef::new(y(extent.start), y(extent.end))
    }

    pub fn offset_at(self, y: f32) -> f64 {
        self.scroll + f64::from(y - self.rect.top())
    }

    pub fn row_at(self, y: f32) -> Option<&'a Row> {
        self.layout.rows_in(&(self.offset_at(y)..self.offset_at(y) + 0.01)).first()
    }
}

impl Lanes {
    pub fn lay_out(&mut self, focus: &Focus, folding: Folding, height: f32) {
        let (run, layer, height) = (focus.run(), focus.drawn_layer, height.max(1.0));
        let make = |(_, folding, _): &_| Same::new(Layout::new(run, run.layer(layer), folding, height.into()));
        self.layout = self.layouts.get((layer, folding, height), make).clone();
    }

    /// Returns whether a click would be on a call or an arrow.
    pub fn ui(&mut self, ui: &Ui, rect: Rect, shared: &Shared, response: &Response, actions: &mut Actions) -> bool {
        self.scroll(ui, rect, shared, response);
        self.rect = Some(rect);
        let placed = Placed { layout: &self.layout, rect, scroll: self.scroll };
        self.gutter.ui(ui, placed, shared, actions);
        self.canvas.ui(ui, placed, shared);
        self.trail.ui(ui, placed, shared);
        let is_on_arrow = self.arrows.ui(ui, placed, shared, response, actions);
        self.hover.ui(ui, placed, shared, (!is_on_arrow).then_some(response), actions) || is_on_arrow
    }

    /// The start or end of a span, if one is within reach of a point.
    pub fn edge_near(&self, point: Pos2, Shared { focus, scale, .. }: &Shared) -> Option<Nanos> {
        let placed =
            Placed { layout: &self.layout, rect: self.rect.filter(|rect| rect.contains(point))?, scroll: self.scroll };
        let row = placed.row_at(point.y).filter(|row| row.lanes.len() == 1)?;
        let edge =
            focus.run().layer(focus.drawn_layer).track(row.first_lane())?.nearest_edge(scale.time_at(point.x))?;
        ((scale.x(edge) - point.x).abs() <= SNAP_DISTANCE).then_some(edge)
    }

    fn scroll(&mut self, ui: &Ui, rect: Rect, shared: &Shared, response: &Response) {
        let (total, height) = (self.layout.height(), f64::from(rect.height()));
        if let Some((lane, depth)) = self.wanted.take()
            && let Some(wanted) = self.layout.row_of(lane).map(|row| row.extent_at(depth))
            && (wanted.start < self.scroll || wanted.end > self.scroll + height)
        {
            self.scroll = wanted.start - height / 3.0;
        }
        if ui.rect_contains_pointer(rect) {
            self.scroll -= f64::from(ui.input(|input| input.smooth_scroll_delta.y));
        }
        if response.dragged_by(eframe::egui::PointerButton::Middle) {
            self.scroll -= f64::from(response.drag_delta().y);
        }
        let furthest = total - height;
        if furthest < 1.0 {
            self.scroll = 0.0;
            return;
        }

        let bar = rect.with_min_x(shared.scale.across.max);
        let thumb_length = (height * height / total).max(24.0);
        let travel = (height - thumb_length).max(1.0);
        let handle = widgets::area(ui, bar, "Lane scroll bar", Sense::drag());
        if let Some(pointer) = handle.interact_pointer_pos() {
            let from_thumb = f64::from(pointer.y - bar.top()) - self.scroll / furthest * travel - thumb_length / 2.0;
            let jumps = handle.drag_started() && from_thumb.abs() > thumb_length / 2.0;
            self.scroll += if jumps { from_thumb } else { handle.drag_delta().y.into() } / travel * furthest;
        }
        self.scroll = self.scroll.clamp(0.0, furthest);
        let top = bar.top() + (self.scroll / furthest * travel) as f32;
        let thumb = Rect::from_x_y_ranges(bar.x_range(), top..=top + thumb_length as f32).shrink(2.0);
        let opacity = if handle.hovered() || handle.dragged() { 1.0 } else { 0.5 };
        ui.painter().rect_filled(thumb, 3, theme::colours(ui).weak_text.gamma_multiply(opacity));
    }
}
