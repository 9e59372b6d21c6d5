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

pub fn viewing() -> [Command; 7] {
    [
        command("Fit selection", Modifiers::NONE, Key::F, RunAction::FitSelection),
        command("Fit all", Modifiers::NONE, Key::Num0, RunAction::FitAll),
        command("Undo zoom", Modifiers::NONE, Key::Backspace, RunAction::UndoZoom),
        command("Find routine", Modifiers::COMMAND, Key::F, RunAction::FindRoutine),
        command("Next call of the routine", Modifiers::NONE, Key::N, RunAction::NextCall),
        command("Previous call of the routine", Modifiers::NONE, Key::P, RunAction::PreviousCall),
        command("Clear selection", Modifiers::NONE, Key::Escape, RunAction::ClearSelection),
    ]
}

pub fn helping() -> [Command; 1] {
    [command("Keys and mouse", Modifiers::NONE, Key::Questionmark, Action::ShowHelp(true))]
}

pub fn shortcuts(ui: &Ui, active_tab: usize, actions: &mut Actions) {
    let has_other_use = ui.text_edit_focused() || ui.any_popup_open();
    // egui lets an extra Shift pass, so Ctrl+Shift+O must be tried before Ctrl+O.
    for command in opening().into_iter().rev().chain(closing(active_tab)).chain(viewing()).chain(helping()) {
        let is_free = !has_other_use || command.shortcut.modifiers.any();
        if is_free && ui.input_mut(|input| input.consume_shortcut(&command.shortcut)) {
            actions.send(command.action);
        }
    }
}

/// A shortcut as it is written in menus.
pub fn keys(ui: &Ui, shortcut: &KeyboardShortcut) -> String {
    if shortcut.logical_key == Key::Questionmark { "?".into() } else { ui.format_shortcut(shortcut) }
}
