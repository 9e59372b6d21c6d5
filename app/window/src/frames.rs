//! The bars and panels that divide the window.

use eframe::egui::{Frame, Id, Modal, Panel, Response, ScrollArea, Ui, vec2};

use crate::settings::Settings;
use crate::{theme, widgets};

fn bar(ui: &Ui) -> Frame {
    Frame::side_top_panel(ui.style()).inner_margin(vec2(10.0, 4.0))
}

pub fn canvas(ui: &Ui) -> Frame {
    Frame::new().fill(theme::colours(ui).canvas)
}

/// A row of controls, which scrolls in a narrow window.
pub fn top_bar(ui: &mut Ui, id: &str, contents: impl FnOnce(&mut Ui)) {
    let scrolled = |ui: &mut Ui| _ = ScrollArea::horizontal().show(ui, contents);
    Panel::top(id).frame(bar(ui)).show(ui, |ui| widgets::bar_row(ui, scrolled));
}

/// As tall as its contents.
pub fn banner(ui: &mut Ui, id: &str, contents: impl FnOnce(&mut Ui)) {
    Panel::top(id).frame(bar(ui).inner_margin(vec2(12.0, 8.0))).show(ui, contents);
}

pub fn bottom_bar(ui: &mut Ui, id: &str, contents: impl FnOnce(&mut Ui)) {
    Panel::bottom(id).frame(bar(ui)).show(ui, contents);
}

/// A view's controls, on its own background.
pub fn controls(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    Frame::new().inner_margin(vec2(0.0, 2.0)).show(ui, |ui| widgets::bar_row(ui, contents));
}

pub fn modal(ui: &Ui, id: &str) -> Modal {
    Modal::new(Id::unique(id)).frame(Frame::popup(ui.style()).inner_margin(18))
}

pub fn padded(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    Frame::new().inner_margin(vec2(10.0, 2.0)).show(ui, contents);
}

pub fn lower_panel(ui: &mut Ui, settings: &mut Settings, contents: impl FnOnce(&mut Ui)) {
    let (room, height) = (ui.available_height(), &mut settings.lower_panel_height);
    let panel = Panel::bottom("panels").frame(canvas(ui)).resizable(true).default_size(height.unwrap_or(room * 0.38));
    let shown = panel.size_range(140.0..=(room - 260.0).max(140.0)).show(ui, |ui| {
        ui.take_available_space();
        contents(ui);
    });
    remember(ui, &shown.response, shown.response.rect.height(), height);
}

pub fn side_panel(ui: &mut Ui, id: &str, usual: f32, width: &mut Option<f32>, contents: impl FnOnce(&mut Ui)) {
    let panel = Panel::right(id).frame(bar(ui)).default_size(width.unwrap_or(usual));
    let shown = panel.size_range(200.0..=(ui.available_width() * 0.4).max(200.0)).show(ui, contents);
    remember(ui, &shown.response, shown.response.rect.width(), width);
}

/// Only a size that the user dragged is kept, so that a small window does not shrink the panels of a large one.
fn remember(ui: &Ui, panel: &Response, size: f32, kept: &mut Option<f32>) {
    let before = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(panel.id, size), size));
    if before != size && ui.ctx().dragged_id().is_some() {
        *kept = Some(size.round());
    }
}
