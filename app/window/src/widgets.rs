//! Small pieces that several views share.

use std::borrow::Cow;

use eframe::egui::containers::menu::{MenuButton, MenuConfig, SubMenuButton, is_in_menu};
use eframe::egui::{self, Align, Align2, Color32, FontId, Layout, Painter, Rect, Response, Sense, Stroke, StrokeKind};
use eframe::egui::{PopupCloseBehavior, ScrollArea, Ui, WidgetInfo, accesskit::Role, pos2, vec2};
use egui_plot::{Bar, Plot};
use raceway_core::{Class, ClassTimes, LaneId, RoutineId, TimeRange};
use raceway_view::palette::{Colour, Shade};
use raceway_view::{names, units};

use crate::action::{Action, Actions, RunAction};
use crate::run::Focus;
use crate::theme::{self, color32};

/// Of small text.
pub const LINE_HEIGHT: f32 = 13.0;

/// A row of controls on one middle line.
pub fn bar_row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 24.0), Layout::left_to_right(Align::Center), contents);
}

/// Buttons side by side, of which one is on. Returns the one that was clicked.
pub fn switch<T: Copy + PartialEq>(ui: &mut Ui, current: T, choices: &[(T, &str)]) -> Option<T> {
    if is_in_menu(ui) {
        return radios(ui, current, choices);
    }
    let frame = egui::Frame::new().fill(theme::colours(ui).raised.gamma_multiply(0.55)).corner_radius(4);
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        let clicked = choices.iter().filter(|(value, name)| ui.selectable_label(*value == current, *name).clicked());
        clicked.fold(None, |_, (value, _)| Some(*value))
    };
    frame.show(ui, |ui| ui.horizontal(buttons).inner).inner
}

/// A square of colour. Idle time, which has none, gets an outline.
pub fn swatch(ui: &mut Ui, colour: Colour) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    let outline = if colour.opacity() < 1.0 { Stroke::new(1.0, theme::colours(ui).weak_text) } else { Stroke::NONE };
    ui.painter().rect(rect, 2, color32(colour), outline, StrokeKind::Inside);
}

/// A label on the left, cut short if need be, and a value on the right.
pub fn pair(ui: &mut Ui, colour: Option<Colour>, label: &str, value: &str) -> Response {
    let row = ui.horizontal(|ui| {
        colour.into_iter().for_each(|colour| swatch(ui, colour));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(value);
            let label = if colour.is_some() { egui::RichText::new(label) } else { egui::RichText::new(label).weak() };
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(label).truncate()));
        });
    });
    row.response
}

/// Ends a list that leaves out `count` entries, if it leaves out any.
pub fn and_more(ui: &mut Ui, count: usize) {
    if count > 0 {
        ui.weak(format!("and {} more", units::count(count as u64)));
    }
}

/// Of rows too thin for a line of text, only every so many get a label.
pub fn rows_per_label(row_height: f32) -> usize {
    if row_height < LINE_HEIGHT { ((1.5 * LINE_HEIGHT / row_height).ceil() as usize).next_power_of_two() } else { 1 }
}

/// A line for each class that has any time.
pub fn class_shares(ui: &mut Ui, times: &ClassTimes) {
    for class in Class::ALL.into_iter().filter(|&class| times[class] > 0) {
        let share = units::percent(times.share(class));
        pair(ui, Some(Shade::of(class).colour()), class.name(), &share).on_hover_text(class.meaning());
    }
}

/// Shows `contents` beside the pointer at once.
pub fn tooltip(response: &Response, contents: impl FnOnce(&mut Ui)) {
    let anchor = egui::PopupAnchor::Pointer;
    let tooltip = egui::Tooltip::always_open(response.ctx.clone(), response.layer_id, response.id, anchor);
    tooltip.gap(14.0).show(|ui| {
        ui.set_width(280.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        contents(ui);
    });
}

/// Makes a painted area react to the pointer, under a name for screen readers.
pub fn area(ui: &Ui, rect: Rect, name: &str, sense: Sense) -> Response {
    let response = ui.interact(rect, ui.scope_id().with(name), sense);
    response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name));
    response
}

/// Paints as much of `text` as fits `rect`.
///
/// Cutting it by characters gives few different texts, which egui then keeps laid out while the user zooms.
pub fn fitted_text(painter: &Painter, rect: Rect, align: Align, text: &str, font: FontId, colour: Color32) {
    let mut fitting = (rect.width() / (0.42 * font.size)) as usize;
    // A stump of a few letters says nothing.
    while fitting >= text.chars().count().clamp(1, 4) {
        let cut = text.char_indices().nth(fitting).map(|(end, _)| format!("{}…", text[..end].trim_end()));
        let galley = painter.layout_no_wrap(cut.unwrap_or_else(|| text.into()), font.clone(), Color32::PLACEHOLDER);
        if galley.size().x <= rect.width() {
            let place = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
            return painter.galley(place.min, galley, colour);
        }
        let shown = fitting.min(text.chars().count());
        fitting = ((shown as f32 * rect.width() / galley.size().x) as usize).saturating_sub(1);
    }
}

/// A small triangle that points down, right or up.
pub fn triangle(painter: &Painter, centre: egui::Pos2, direction: egui::Vec2, colour: Color32) {
    let corners =
        [direction * 3.0, direction.rot90() * 4.0 - direction * 2.0, direction.rot90() * -4.0 - direction * 2.0];
    let corners = corners.map(|corner| pos2(centre.x + corner.x, centre.y + corner.y));
    painter.add(egui::Shape::convex_polygon(corners.into(), colour, Stroke::NONE));
}

/// A chart whose bounds are set by its caller alone.
pub fn fixed_plot<'a>(id: impl egui::AsIdSalt) -> Plot<'a> {
    let plot = Plot::new(id).allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    let plot = plot.allow_double_click_reset(false).allow_axis_zoom_drag(false).show_background(false);
    plot.show_x(false).show_y(false).show_crosshair(false).min_size(vec2(8.0, 8.0))
}

/// A bar of a chart, from `base` up.
pub fn bar(across: std::ops::Range<f64>, base: f64, height: f64, colour: Colour) -> Bar {
    let bar = Bar::new(across.start.midpoint(across.end), height).width(across.end - across.start);
    bar.base_offset(base).fill(color32(colour)).stroke(Stroke::NONE)
}

/// Where a span is and how long it lasts.
pub fn span_facts(ui: &mut Ui, focus: &Focus, lane: LaneId, range: TimeRange) {
    pair(ui, None, "Duration", &units::duration(range.duration()));
    pair(ui, None, "Start", &focus.time_text(range.start, range.duration() / 1000));
    pair(ui, None, "Lane", &names::lane(focus.run(), lane));
}

/// A labelled drop-down list, or in a menu, a submenu. Returns what was picked.
pub fn list<T: Copy + PartialEq>(ui: &mut Ui, label: &str, current: T, choices: &[(T, Cow<str>)]) -> Option<T> {
    if is_in_menu(ui) {
        let entries = |ui: &mut Ui| ScrollArea::vertical().show(ui, |ui| radios(ui, current, choices)).inner;
        return ui.menu_button(label, entries).inner.flatten();
    }
    let label_id = ui.weak(label).id;
    let shown = choices.iter().find(|(value, _)| *value == current).map_or("", |(_, name)| name);
    let list = egui::ComboBox::from_id_salt(label).selected_text(shown).width(0.0).height(420.0).show_ui(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        let clicked = choices.iter().filter(|(value, name)| ui.selectable_label(*value == current, &**name).clicked());
        clicked.fold(None, |_, (value, _)| Some(*value))
    });
    list.response.labelled_by(label_id);
    ui.add_space(6.0);
    list.inner.flatten()
}

/// Colours and their names in one line, as far as they fit.
pub fn legend(ui: &mut Ui, entries: impl Iterator<Item = (Colour, String)>) {
    const LONGEST_NAME: usize = 26;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        for (colour, name) in entries {
            if ui.available_width() > 70.0 {
                swatch(ui, colour);
                let bare = name.split('(').next().filter(|bare| !bare.is_empty()).unwrap_or(&name).trim_end();
                ui.add(egui::Label::new(egui::RichText::new(names::cut(bare, LONGEST_NAME)).small().weak()).truncate());
                ui.add_space(7.0);
            }
        }
    });
}

/// Divides the room into columns with these parts of its width.
pub fn columns<const N: usize>(ui: &mut Ui, parts: [f32; N]) -> [Ui; N] {
    let (room, mut done) = (ui.available_rect_before_wrap(), 0.0);
    std::array::from_fn(|index| {
        let left = room.left() + done * room.width();
        done += parts[index];
        let right = room.left() + done * room.width() - if index + 1 < N { 16.0 } else { 0.0 };
        child(ui, ("column", index), Rect::from_x_y_ranges(left..=right, room.y_range()))
    })
}

/// A part of the room, to be filled from its top.
pub fn child(ui: &mut Ui, id: impl egui::AsIdSalt, rect: Rect) -> Ui {
    let mut child =
        ui.new_child(egui::UiBuilder::new().id_salt(id).max_rect(rect).layout(Layout::top_down(Align::Min)));
    child.shrink_clip_rect(rect.expand(2.0));
    child
}

/// Gives a control a name for screen readers, where its text is none.
pub fn name(response: &Response, name: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// A button that sends an action, and closes the menu that it is in.
pub fn item(ui: &mut Ui, text: &str, action: impl Into<Action>, actions: &mut Actions) {
    if ui.button(text).clicked() {
        actions.send(action);
        ui.close();
    }
}

/// A button that copies or saves something. The File menu offers the same under its `full_name`.
pub fn export_button(ui: &mut Ui, text: &str, full_name: String, action: Action, actions: &mut Actions) -> Response {
    let button = ui.button(text);
    name(&button, &full_name);
    actions.extend(button.clicked().then(|| action.clone()));
    actions.exports.push((full_name, action));
    button
}

/// Entries of a menu, of which one is on. Returns the one that was clicked.
pub fn radios<T: Copy + PartialEq>(ui: &mut Ui, current: T, choices: &[(T, impl AsRef<str>)]) -> Option<T> {
    let clicked = choices.iter().filter(|(value, name)| ui.radio(*value == current, name.as_ref()).clicked());
    clicked.fold(None, |_, (value, _)| Some(*value))
}

/// A menu or submenu that stays open while its entries are clicked.
pub fn lasting_menu(ui: &mut Ui, title: impl Into<String>, entries: impl FnOnce(&mut Ui)) {
    let stays_open = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    match is_in_menu(ui) {
        true => SubMenuButton::new(title.into()).config(stays_open).ui(ui, entries),
        false => MenuButton::new(title.into()).config(stays_open).ui(ui, entries),
    };
}

/// Sets groups of controls apart, in a bar or in a menu.
pub fn gap(ui: &mut Ui) {
    if is_in_menu(ui) { _ = ui.separator() } else { ui.add_space(12.0) }
}

/// A run's colour.
pub fn dot(ui: &mut Ui, colour: Colour) {
    let (rect, _) = ui.allocate_exact_size(vec2(9.0, 9.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.5, color32(colour));
}

/// Weak text that takes what room there is.
pub fn note(ui: &mut Ui, text: impl Into<egui::RichText>) {
    ui.add(egui::Label::new(text.into().weak()).truncate());
}

/// Says that what is shown is about to be replaced.
pub fn working(ui: &mut Ui, is_working: bool) {
    if is_working {
        ui.weak("Working…");
    }
}

/// Text in the middle of an otherwise empty view.
pub fn placeholder(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| ui.weak(text));
}

/// A list of the largest routines. Returns the selected one, or with none, the largest.
pub fn routine_choice(ui: &mut Ui, focus: &Focus, actions: &mut Actions) -> Option<RoutineId> {
    const LISTED: usize = 40;
    let layer = focus.run().layer(focus.layer);
    let mut routines: Vec<_> = focus.loaded.largest_routines(focus.layer).take(LISTED).collect();
    let current = focus.routine_in(focus.layer).or(routines.first().copied())?;
    routines.extend(Some(current).filter(|current| !routines.contains(current)));
    let choices: Vec<_> =
        routines.iter().map(|&id| (id, names::cut(&names::short(&layer.routine(id).name), 44).into())).collect();
    let picked = list(ui, "Routine", current, &choices);
    actions.extend(picked.map(|routine| RunAction::SelectRoutine(Some((focus.layer, routine)))));
    Some(current)
}

pub fn filter_field(ui: &mut Ui, words: &mut String, subject: &str) -> Response {
    let field = egui::TextEdit::singleline(words).hint_text("Filter").background_color(theme::colours(ui).raised);
    let field = ui.add(field.desired_width(150.0));
    name(&field, &format!("Filter {subject}"));
    field
}
