//! The commands that have a place in a menu and a key.

use eframe::egui::{Key, KeyboardShortcut, Modifiers, Ui};

use crate::action::{Action, Actions, RunAction};

pub struct Command {
    pub name: &'static str,
    pub shortcut: KeyboardShortcut,
    pub action: Action,
}

fn command(name: &'static str, modifiers: Modifiers, key: Key, action: impl Into<Action>) -> Command {
    Command { name, shortcut: KeyboardShortcut::new(modifiers, key), action: action.into() }
}

pub fn opening() -> [Command; 2] {
    [
        command("Open file…", Modifiers::COMMAND, Key::O, Action::PickFiles),
        command("Open folder…", Modifiers::COMMAND | Modifiers::SHIFT, Key::O, Action::PickFolder),
    ]
}

pub fn closing(active_tab: usize) -> [Command; 2] {
    [
        command("Close run", Modifiers::COMMAND, Key::W, Action::CloseTab(active_tab)),
        command("Quit", Modifiers::COMMAND, Key::Q, Action::Quit),
    ]
}

/// The timeline reads these keys itself, since they act at the pointer and for as long as they are held.
pub fn moving() -> [Command; 4] {
    [
        command("Zoom in", Modifiers::NONE, Key::W, RunAction::Zoom(2.0, 0.5)),
        command("Zoom out", Modifiers::NONE, Key::S, RunAction::Zoom(0.5, 0.5)),
        command("Pan left", Modifiers::NONE, Key::A, RunAction::Pan(-0.25)),
        command("Pan right", Modifiers::NONE, Key::D, RunAction::Pan(0.25)),
    ]
}

pub fn filing() -> [Command; 3] {
    [
        command("Load only a part…", Modifiers::COMMAND, Key::L, Action::ChoosePart),
        command("Reload", Modifiers::NONE, Key::F5, Action::Reload),
        command("Save the view as PNG or SVG…", Modifiers::COMMAND, Key::S, Action::SaveView),
    ]
}

pub fn viewing() -> [Command; 4] {
    [
        command("Fit selection", Modifiers::NONE, Key::F, RunAction::FitSelection),
        command("Fit all", Modifiers::NONE, Key::Num0, RunAction::FitAll),
        command("Undo zoom", Modifiers::NONE, Key::Backspace, RunAction::UndoZoom),
        command("Clear selection", Modifiers::NONE, Key::Escape, RunAction::ClearSelection),
    ]
}

pub fn going() -> [Command; 7] {
    [
        command("Search", Modifiers::COMMAND, Key::F, RunAction::Search),
        command("Next hit", Modifiers::NONE, Key::F3, RunAction::NextHit(true)),
        command("Previous hit", Modifiers::SHIFT, Key::F3, RunAction::NextHit(false)),
        command("Next call or place", Modifiers::NONE, Key::N, RunAction::Next),
        command("Previous call or place", Modifiers::NONE, Key::P, RunAction::Previous),
        command("Go to the message's sender", Modifiers::NONE, Key::G, RunAction::GoToSender),
        command("Add a bookmark at the cursor", Modifiers::NONE, Key::M, RunAction::AddBookmark),
    ]
}

pub fn comparing() -> [Command; 1] {
    [command("Compare the runs", Modifiers::NONE, Key::C, Action::ShowComparison)]
}

pub fn helping() -> [Command; 1] {
    [command("Keys and mouse", Modifiers::NONE, Key::Questionmark, Action::ShowHelp(true))]
}

pub fn shortcuts(ui: &Ui, active_tab: usize, actions: &mut Actions) {
    let has_other_use = ui.text_edit_focused() || ui.any_popup_open();
    // egui lets an extra Shift pass, so Ctrl+Shift+O must be tried before Ctrl+O.
    let commands = opening().into_iter().chain(filing()).chain(closing(active_tab)).chain(viewing()).chain(going());
    for command in commands.chain(comparing()).chain(helping()).rev() {
        let is_function_key = matches!(command.shortcut.logical_key, Key::F3 | Key::F5);
        let is_free = !has_other_use || command.shortcut.modifiers.any() || is_function_key;
        if is_free && ui.input_mut(|input| input.consume_shortcut(&command.shortcut)) {
            actions.send(command.action);
        }
    }
}

/// A shortcut as it is written in menus.
pub fn keys(ui: &Ui, shortcut: &KeyboardShortcut) -> String {
    if shortcut.logical_key == Key::Questionmark { "?".into() } else { ui.format_shortcut(shortcut) }
}
