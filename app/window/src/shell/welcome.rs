//! The window with nothing open, and files being dropped on it.

use std::path::PathBuf;

use eframe::egui::{self, Align, Align2, Button, CentralPanel, Id, LayerId, Layout, Order, Rect, RichText, Stroke};
use eframe::egui::{ScrollArea, StrokeKind, Ui, UiBuilder, vec2};

use raceway_view::names;

use crate::action::{Action, Actions};
use crate::{Example, theme};

const PAGE_WIDTH: f32 = 540.0;
const LISTED_RECENT: usize = 4;

/// A column in the middle of the window.
pub fn page(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    CentralPanel::default().show(ui, |ui| {
        let room = ui.max_rect();
        let top = room.top() + ((room.height() - 700.0) * 0.4).max(24.0);
        let column = Rect::from_x_y_ranges(
            room.center().x - PAGE_WIDTH / 2.0..=room.center().x + PAGE_WIDTH / 2.0,
            top..=room.bottom(),
        );
        ui.scope_builder(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Center)), |ui| {
            ScrollArea::vertical().id_salt("page").show(ui, contents)
        });
    });
}

pub fn welcome(ui: &mut Ui, recent: &[PathBuf], actions: &mut Actions) {
    page(ui, |ui| {
        ui.label(RichText::new("Raceway").font(theme::bold(30.0)));
        ui.weak("See where the time of a parallel program went.");
        ui.add_space(20.0);
        drop_zone(ui, actions);
        let recent = recent.iter().take(LISTED_RECENT).map(|path| {
            let folder = path.ancestors().nth(2).unwrap_or(path).to_string_lossy();
            (names::run(path), names::cut(&names::printable(&folder), 40), Action::Open(vec![path.clone()]))
        });
        buttons(ui, "Recent", recent.collect(), actions);
        let examples = Example::ALL
            .map(|example| (example.title().into(), example.description().into(), Action::OpenExample(example)));
        buttons(ui, "Or look at an example", examples.into(), actions);
    });
}

/// Each has a name and a description.
fn buttons(ui: &mut Ui, title: &str, buttons: Vec<(String, String, Action)>, actions: &mut Actions) {
    if !buttons.is_empty() {
        ui.add_space(14.0);
        ui.weak(title);
    }
    ui.spacing_mut().button_padding.x = 14.0;
    for (name, description, action) in buttons {
        let button = Button::new(name).right_text(RichText::new(description).weak()).truncate();
        actions.extend(ui.add_sized([PAGE_WIDTH, 30.0], button).clicked().then_some(action));
    }
}

fn drop_zone(ui: &mut Ui, actions: &mut Actions) {
    const BUTTON: egui::Vec2 = vec2(130.0, 30.0);
    let colours = theme::colours(ui);
    let frame = egui::Frame::new().fill(colours.canvas).stroke((1.0, colours.line)).corner_radius(10).inner_margin(32);
    frame.show(ui, |ui| {
        ui.label(RichText::new("Drop a trace or its folder here").font(theme::bold(16.0)));
        let formats: Vec<_> =
            raceway_formats::FORMATS.iter().map(|format| format.name().replace(' ', "\u{a0}")).collect();
        ui.weak(formats.join(",  "));
        ui.add_space(14.0);
        ui.horizontal(|ui| {
            ui.add_space((ui.available_width() - 2.0 * BUTTON.x - ui.spacing().item_spacing.x) / 2.0);
            for command in super::commands::opening() {
                if ui.add_sized(BUTTON, Button::new(command.name)).clicked() {
                    actions.send(command.action);
                }
            }
        });
    });
}

/// Opens what is dropped anywhere on the window, and says so while it hovers.
pub fn drop_target(ui: &Ui, actions: &mut Actions) {
    let dropped: Vec<_> = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
    if !dropped.is_empty() {
        actions.send(Action::Open(dropped));
    }
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let (colours, window) = (theme::colours(ui), ui.content_rect());
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop")));
        painter.rect_filled(window, 0, colours.canvas.gamma_multiply(0.88));
        painter.rect_stroke(window.shrink(14.0), 12, Stroke::new(2.0, colours.accent), StrokeKind::Inside);
        painter.text(window.center(), Align2::CENTER_CENTER, "Drop to open", theme::bold(24.0), colours.text);
    }
}
