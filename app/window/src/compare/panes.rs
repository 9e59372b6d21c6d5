//! The runs' timelines, in a grid.

use eframe::egui::{Rect, StrokeKind, Ui, vec2};
use raceway_core::Class;
use raceway_view::compare::Comparison;
use raceway_view::palette::Colour;

use super::CompareView;
use crate::action::Actions;
use crate::run::RunView;
use crate::timeline::Pane;
use crate::{theme, widgets};

impl CompareView {
    pub(super) fn panes(&mut self, ui: &mut Ui, views: &mut [&mut RunView], longest_bar: f64, actions: &mut Actions) {
        let (room, count) = (ui.max_rect(), views.len());
        let columns = if self.is_side_by_side { count.div_ceil(count.div_ceil(3)) } else { count.div_ceil(3) };
        let size = room.size() / vec2(columns as f32, count.div_ceil(columns) as f32);
        let pointed = self.pointed.filter(|&id| views.iter().any(|view| view.id == id)).unwrap_or(views[0].id);
        let pointer = self.pointer.take().filter(|_| self.link.is_linked);
        for (index, view) in views.iter_mut().enumerate() {
            let rect = Rect::from_min_size(
                (room.min + size * vec2((index % columns) as f32, (index / columns) as f32)).round(),
                size.round(),
            );
            let pane = Pane {
                id: view.id,
                title: view.name.clone(),
                colour: Colour::of_series(index),
                pointer: pointer.map(|time| time.saturating_add(view.focus.origin)),
                takes_keys: view.id == pointed,
                shift_ns: (self.link.is_linked && index > 0).then(|| self.link.shift_of(view.id)),
                longest_bar,
            };
            let ui = &mut widgets::child(ui, view.id, rect);
            let time = actions.in_run(view.id, |actions| view.pane_ui(ui, pane, actions));
            self.pointer = self.pointer.or(time.map(|time| time - view.focus.origin));
            if ui.rect_contains_pointer(rect) {
                self.pointed = Some(view.id);
            }
            ui.painter().rect_stroke(rect, 0, (1.0, theme::colours(ui).line), StrokeKind::Middle);
        }
        if self.link.is_linked && self.pointer != pointer {
            ui.request_repaint();
        }
    }
}

/// The most time that any lane of any run spent in routines.
pub fn longest_lane(comparison: &Comparison) -> f64 {
    let lanes = comparison.profiles.iter().flat_map(|profile| &profile.lanes);
    let classes = || Class::ALL.into_iter().filter(|&class| class != Class::Idle);
    lanes.map(|lane| classes().map(|class| lane.times[class] as f64).sum()).fold(0.0, f64::max)
}
