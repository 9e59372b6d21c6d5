//! The lanes: their layout and scrolling. `gutter` draws their names and `canvas` what they did.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::{Rangef, Rect, Response, Sense, Ui};
use raceway_core::{LaneId, LayerId};
use raceway_view::layout::{Folding, Layout, Row};

use super::Shared;
use super::canvas::Canvas;
use super::gutter::Gutter;
use super::hover::Hover;
use crate::action::{Actions, RunAction};
use crate::jobs::Memo;
use crate::run::Focus;
use crate::{theme, widgets};

#[derive(Default)]
pub struct Lanes {
    pub folding: Folding,
    pub layout: Arc<Layout>,
    layouts: Memo<(LayerId, Folding, f32), Arc<Layout>>,
    scroll: f64,
    /// A lane to scroll to, and the depth of its stack to show.
    wanted: Option<(LaneId, u32)>,
    gutter: Gutter,
    canvas: Canvas,
    hover: Hover,
}

/// The layout at its place in the window.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub layout: &'a Layout,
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
    pub fn apply(&mut self, action: &RunAction, focus: &Focus) {
        fn toggle<T: Copy + Eq + std::hash::Hash>(set: &mut std::collections::HashSet<T>, member: T) {
            _ = set.remove(&member) || set.insert(member);
        }
        let folding = &mut self.folding;
        match *action {
            RunAction::FitAllLanes(fits) => folding.fits_all_lanes = fits,
            RunAction::ShowStacks(shown) => {
                *folding = Folding { shows_stacks: Some(shown), exceptions: Default::default(), ..folding.clone() };
                folding.fits_all_lanes &= !(shown && self.layout.is_crowded);
            }
            RunAction::ToggleStack(lane) => toggle(&mut folding.exceptions, lane),
            RunAction::ToggleGroup(group) => toggle(&mut folding.collapsed, group),
            RunAction::RevealLane(lane) => self.reveal(lane, 0, focus),
            RunAction::NextCall | RunAction::PreviousCall => {
                focus.call.into_iter().for_each(|(lane, span)| self.reveal(lane, span.depth, focus));
            }
            _ => {}
        }
    }

    fn reveal(&mut self, lane: LaneId, depth: u32, focus: &Focus) {
        self.folding.fits_all_lanes &= !self.layout.is_crowded;
        focus.run().ancestors(lane).for_each(|group| _ = self.folding.collapsed.remove(&group));
        self.wanted = Some((lane, depth));
    }

    pub fn ui(&mut self, ui: &Ui, rect: Rect, shared: &Shared, response: &Response, actions: &mut Actions) {
        let (run, layer, height) = (shared.focus.run(), shared.focus.drawn_layer, rect.height().max(1.0));
        let make = |(_, folding, _): &_| Arc::new(Layout::new(run, run.layer(layer), folding, height.into()));
        self.layout = self.layouts.get((layer, self.folding.clone(), height), make).clone();
        self.scroll(ui, rect, shared, response);

        let placed = Placed { layout: &self.layout, rect, scroll: self.scroll };
        self.gutter.ui(ui, placed, shared, actions);
        self.canvas.ui(ui, placed, shared);
        self.hover.ui(ui, placed, shared, response, actions);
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
