//! The bar at the top: menus and a tab for each run.

use eframe::egui::{self, Button, MenuBar, Panel, ScrollArea, ThemePreference, Ui, WidgetInfo, accesskit::Role};

use super::Tab;
use super::commands::{self, Command};
use crate::Example;
use crate::action::{Action, Actions};

pub fn menu_bar(ui: &mut Ui, tabs: &[Tab], active: usize, has_run: bool, actions: &mut Actions) {
    let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(8.0, 5.0));
    Panel::top("menus").frame(frame).show(ui, |ui| {
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding = egui::vec2(7.0, 3.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.menu_button("File", |ui| file_menu(ui, active, actions));
            ui.menu_button("View", |ui| view_menu(ui, has_run, actions));
            ui.menu_button("Help", |ui| items(ui, commands::helping(), actions));
            ui.add_space(16.0);
            ScrollArea::horizontal().show(ui, |ui| {
                tabs.iter().enumerate().for_each(|(index, tab)| tab_button(ui, tab, index, index == active, actions));
            });
        });
    });
}

fn items(ui: &mut Ui, commands: impl IntoIterator<Item = Command>, actions: &mut Actions) {
    for Command { name, shortcut, action } in commands {
        if ui.add(Button::new(name).shortcut_text(commands::keys(ui, &shortcut))).clicked() {
            actions.send(action);
        }
    }
}

fn file_menu(ui: &mut Ui, active: usize, actions: &mut Actions) {
    items(ui, commands::opening(), actions);
    ui.menu_button("Open example", |ui| {
        for example in Example::ALL {
            if ui.button(example.title()).clicked() {
                actions.send(Action::OpenExample(example));
            }
        }
    });
    ui.separator();
    items(ui, commands::closing(active), actions);
}

fn view_menu(ui: &mut Ui, has_run: bool, actions: &mut Actions) {
    ui.add_enabled_ui(has_run, |ui| {
        items(ui, commands::moving(), actions);
        items(ui, commands::viewing(), actions);
    });
    ui.separator();
    let current = ui.options(|options| options.theme_preference);
    for (theme, name) in [
        (ThemePreference::System, "Theme of the system"),
        (ThemePreference::Light, "Light theme"),
        (ThemePreference::Dark, "Dark theme"),
    ] {
        if ui.radio(current == theme, name).clicked() {
            ui.set_theme(theme);
        }
    }
}

fn tab_button(ui: &mut Ui, tab: &Tab, index: usize, is_active: bool, actions: &mut Actions) {
    let (title, colours) = (tab.title(), crate::theme::colours(ui));
    let text_colour = if matches!(tab, Tab::Failed { .. }) { colours.warning } else { colours.text };
    let fill = if is_active { ui.visuals().selection.bg_fill } else { colours.raised };
    egui::Frame::new().fill(fill).corner_radius(4).show(ui, |ui| {
        if ui.add(Button::new(egui::RichText::new(&title).color(text_colour)).frame_when_inactive(false)).clicked() {
            actions.send(Action::ShowTab(index));
        }
        let close = ui.add(Button::new("×").frame_when_inactive(false));
        close.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Close {title}")));
        if close.clicked() {
            actions.send(Action::CloseTab(index));
        }
    });
    ui.add_space(4.0);
}
