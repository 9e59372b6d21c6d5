//! The bar at the top: menus, a tab for each run, and the search.

use std::path::PathBuf;

use eframe::egui::{self, Align, Button, Layout, MenuBar, Panel, Popup, PopupCloseBehavior, RichText, ScrollArea};
use eframe::egui::{TextEdit, ThemePreference, Ui, WidgetInfo, accesskit::Role};
use raceway_view::names;
use raceway_view::palette::Colour;

use super::commands::{self, Command};
use super::{Tab, Tabs};
use crate::action::{Action, Actions};
use crate::compare::CompareView;
use crate::run::{RunView, has_toolbar};
use crate::{Example, theme, widgets};

/// `exports` are those of the views on screen.
pub fn menu_bar(
    ui: &mut Ui,
    tabs: &mut Tabs,
    comparison: &mut CompareView,
    recent: &[PathBuf],
    exports: &[(String, Action)],
    actions: &mut Actions,
) {
    let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::vec2(8.0, 5.0));
    Panel::top("menus").frame(frame).show(ui, |ui| {
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding = egui::vec2(7.0, 3.0);
            ui.spacing_mut().item_spacing.x = 2.0;
            let has_run = !tabs.shown().is_empty();
            ui.menu_button("File", |ui| file_menu(ui, tabs, recent, exports, actions));
            ui.menu_button("View", |ui| view_menu(ui, tabs, comparison, actions));
            show_menu(ui, tabs, comparison, actions);
            let view = tabs.lone_view_mut().filter(|view| view.focus.run().has_routines());
            ui.add_enabled_ui(view.is_some(), |ui| {
                ui.menu_button("Routine", |ui| view.map(|view| view.routine_menu(ui, actions)))
            });
            ui.add_enabled_ui(has_run, |ui| ui.menu_button("Go", |ui| items(ui, commands::going(), actions)));
            let has_views = tabs.views().next().is_some();
            ui.add_enabled_ui(has_views, |ui| widgets::lasting_menu(ui, "Runs", |ui| runs_menu(ui, tabs, actions)));
            ui.menu_button("Help", |ui| items(ui, commands::helping(), actions));
            ui.add_space(16.0);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                tabs.lone_view_mut().into_iter().for_each(|view| view.search_ui(ui, actions));
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ScrollArea::horizontal().show(ui, |ui| tab_buttons(ui, tabs, actions));
                });
            });
        });
    });
}

fn items(ui: &mut Ui, commands: impl IntoIterator<Item = Command>, actions: &mut Actions) {
    for Command { name, shortcut, action } in commands {
        if ui.add(Button::new(name).shortcut_text(commands::keys(ui, &shortcut))).clicked() {
            actions.send(action);
            ui.close();
        }
    }
}

fn file_menu(ui: &mut Ui, tabs: &Tabs, recent: &[PathBuf], exports: &[(String, Action)], actions: &mut Actions) {
    items(ui, commands::opening(), actions);
    widgets::item(ui, "Open by its path…", Action::TypePath, actions);
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in recent {
                let open = Action::Open(vec![path.clone()]);
                widgets::item(ui, &names::printable(&path.to_string_lossy()), open, actions);
            }
        })
    });
    ui.menu_button("Open example", |ui| {
        Example::ALL
            .into_iter()
            .for_each(|example| widgets::item(ui, example.title(), Action::OpenExample(example), actions));
    });
    ui.separator();
    ui.add_enabled_ui(!tabs.shown().is_empty(), |ui| items(ui, commands::filing(), actions));
    exports.iter().for_each(|(name, action)| widgets::item(ui, name, action.clone(), actions));
    ui.separator();
    items(ui, commands::closing(tabs.active()), actions);
}

fn view_menu(ui: &mut Ui, tabs: &mut Tabs, comparison: &mut CompareView, actions: &mut Actions) {
    ui.add_enabled_ui(!tabs.shown().is_empty(), |ui| {
        ui.menu_button("Tables and charts", |ui| match tabs.lone_view_mut() {
            Some(view) => view.panels.menu(ui, &view.focus, actions),
            None => comparison.panel_menu(ui),
        });
        ui.separator();
        items(ui, commands::moving(), actions);
        items(ui, commands::viewing(), actions);
    });
    ui.separator();
    let themes = [
        (ThemePreference::System, "Theme of the system"),
        (ThemePreference::Light, "Light theme"),
        (ThemePreference::Dark, "Dark theme"),
    ];
    let current = ui.options(|options| options.theme_preference);
    widgets::radios(ui, current, &themes).into_iter().for_each(|theme| ui.set_theme(theme));
    ui.menu_button("Size of the text", egui::gui_zoom::zoom_menu_buttons);
}

fn show_menu(ui: &mut Ui, tabs: &mut Tabs, comparison: &mut CompareView, actions: &mut Actions) {
    let is_comparing = tabs.shows_comparison();
    let has_entries = is_comparing || tabs.shown().iter().any(|view| has_toolbar(&view.focus));
    ui.add_enabled_ui(has_entries, |ui| {
        ui.menu_button("Show", |ui| match tabs.lone_view_mut() {
            Some(view) => view.show_menu(ui, actions),
            None if is_comparing => comparison.toolbar(ui, &tabs.compared_mut(), actions),
            None => ui.close(),
        })
    });
}

fn runs_menu(ui: &mut Ui, tabs: &Tabs, actions: &mut Actions) {
    ui.add_enabled_ui(tabs.views().count() > 1, |ui| items(ui, commands::comparing(), actions));
    for (index, view) in tabs.all().iter().enumerate().filter_map(|(index, tab)| Some((index, tab.view()?))) {
        ui.push_id(view.id, |ui| ui.menu_button(&view.name, |ui| run_menu(ui, view, index, actions)));
    }
}

/// `index` is that of its tab.
fn run_menu(ui: &mut Ui, view: &RunView, index: usize, actions: &mut Actions) {
    let mut name = view.given_name.clone();
    let field = ui.add(TextEdit::singleline(&mut name).hint_text("Rename…").desired_width(190.0));
    widgets::name(&field, "Name of the run");
    actions.extend(field.changed().then_some(Action::Rename(view.id, name)));
    if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
        ui.close();
    }
    let mut is_compared = view.is_compared;
    let toggled = ui.checkbox(&mut is_compared, "In the comparison").changed();
    actions.extend(toggled.then_some(Action::SetCompared(view.id, is_compared)));
    widgets::item(ui, "Make it the baseline", Action::SetBaseline(view.id), actions);
    widgets::item(ui, "Reload", Action::ReloadRun(view.id), actions);
    widgets::item(ui, "Close", Action::CloseTab(index), actions);
}

fn tab_buttons(ui: &mut Ui, tabs: &Tabs, actions: &mut Actions) {
    let (compared, is_comparing) = (tabs.compared(), tabs.shows_comparison());
    for (index, tab) in tabs.all().iter().enumerate() {
        let place = compared.iter().position(|view| Some(view.id) == tab.view().map(|view| view.id));
        let colour = place.filter(|_| compared.len() > 1).map(Colour::of_series);
        tab_button(ui, tab, index, colour, index == tabs.active() && !is_comparing, actions);
    }
    if tabs.views().count() > 1 {
        let fill = if is_comparing { ui.visuals().selection.bg_fill } else { theme::colours(ui).raised };
        actions.extend(ui.add(Button::new("Compare").fill(fill)).clicked().then_some(Action::ShowComparison));
    }
}

fn tab_button(ui: &mut Ui, tab: &Tab, index: usize, colour: Option<Colour>, is_active: bool, actions: &mut Actions) {
    let (title, colours) = (tab.title(), theme::colours(ui));
    let text_colour = if matches!(tab, Tab::Failed { .. }) { colours.warning } else { colours.text };
    let fill = if is_active { ui.visuals().selection.bg_fill } else { colours.raised };
    egui::Frame::new().fill(fill).corner_radius(4).show(ui, |ui| {
        if let Some(colour) = colour {
            ui.add_space(8.0);
            widgets::dot(ui, colour);
        }
        let button =
            ui.add(Button::new(RichText::new(names::cut(&title, 48)).color(text_colour)).frame_when_inactive(false));
        actions.extend(button.clicked().then_some(Action::ShowTab(index)));
        if let Some(view) = tab.view() {
            let menu = Popup::context_menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            menu.show(|ui| run_menu(ui, view, index, actions));
            button.on_hover_text(names::printable(&view.focus.run().path.to_string_lossy()));
        }
        let close = ui.add(Button::new("×").frame_when_inactive(false));
        close.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Close {title}")));
        actions.extend(close.clicked().then_some(Action::CloseTab(index)));
    });
    ui.add_space(4.0);
}
