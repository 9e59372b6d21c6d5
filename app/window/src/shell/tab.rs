//! A tab, from a path to an open run or a message.

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui::{Button, ProgressBar, RichText, ScrollArea, Ui};
use raceway_formats::FoundRun;
use raceway_view::{names, units};

use super::loader::{Loading, Search};
use super::part::PartForm;
use super::welcome::page;
use crate::action::{Action, Actions};
use crate::run::RunView;
use crate::settings::Settings;
use crate::theme;

/// More runs than this in a folder are hardly meant as one comparison.
const MOST_COMPARED_AT_ONCE: usize = 12;

pub enum Tab {
    Searching(Search),
    Choice { folder: PathBuf, runs: Vec<FoundRun> },
    Part(PartForm),
    Loading(Loading),
    Failed { title: String, message: String },
    Open(Box<RunView>),
}

impl Tab {
    pub fn failed(title: impl Into<String>, message: impl Into<String>) -> Self {
        let mut message: String = names::printable(&message.into()).into();
        // Messages that do not start with a path start with a small letter, to follow "error:" in a terminal.
        if message.starts_with("cannot ") || message.starts_with("found ") {
            message[..1].make_ascii_uppercase();
        }
        Self::Failed { title: title.into(), message: format!("{}.", message.trim_end_matches('.')) }
    }

    pub fn view(&self) -> Option<&RunView> {
        if let Self::Open(view) = self { Some(view) } else { None }
    }

    pub fn view_mut(&mut self) -> Option<&mut RunView> {
        if let Self::Open(view) = self { Some(view) } else { None }
    }

    pub fn is_opening(&self) -> bool {
        matches!(self, Self::Searching(_) | Self::Loading(_))
    }

    pub fn title(&self) -> String {
        match self {
            Self::Searching(_) => "Opening…".into(),
            Self::Choice { folder: path, .. } | Self::Loading(Loading { path, .. }) => names::run(path),
            Self::Part(form) => names::run(&form.run.path),
            Self::Failed { title, .. } => title.clone(),
            Self::Open(view) => view.name.clone(),
        }
    }

    /// `index` is the tab's own.
    pub fn ui(&mut self, ui: &mut Ui, index: usize, settings: &mut Settings, actions: &mut Actions) {
        let title = self.title();
        let heading = |ui: &mut Ui, text: String| {
            ui.label(RichText::new(text).font(theme::bold(17.0)));
            ui.add_space(8.0);
        };
        let close_button = |ui: &mut Ui, name: &str, actions: &mut Actions| {
            ui.add_space(12.0);
            if ui.button(name).clicked() {
                actions.send(Action::CloseTab(index));
            }
        };
        match self {
            Self::Open(view) => view.ui(ui, settings, actions),
            Self::Searching(_) => page(ui, |ui| {
                heading(ui, "Looking for traces".into());
                close_button(ui, "Cancel", actions);
            }),
            Self::Loading(loading) => page(ui, |ui| {
                heading(ui, format!("Opening {title}"));
                let bar = ProgressBar::new(loading.progress.fraction()).desired_height(8.0);
                ui.add(bar.fill(theme::colours(ui).accent));
                ui.request_repaint_after(Duration::from_millis(150));
                close_button(ui, "Cancel", actions);
                let offers_part = loading.run.is_some() && ui.button("Load only a part…").clicked();
                actions.extend(offers_part.then_some(Action::ChoosePart));
            }),
            Self::Part(form) => page(ui, |ui| {
                heading(ui, format!("Load a part of {title}"));
                form.ui(ui, actions);
                close_button(ui, "Close", actions);
            }),
            Self::Failed { message, .. } => page(ui, |ui| {
                heading(ui, format!("Could not open {title}"));
                ui.add(eframe::egui::Label::new(message.as_str()).selectable(true));
                close_button(ui, "Close", actions);
            }),
            Self::Choice { folder, runs } => page(ui, |ui| {
                heading(ui, format!("{title} holds {}", units::counted(runs.len(), "run")));
                actions.extend(choose(ui, folder, runs).map(|run| Action::Load(vec![run])));
                if runs.len() <= MOST_COMPARED_AT_ONCE {
                    ui.add_space(8.0);
                    actions.extend(ui.button("Compare them all").clicked().then(|| Action::Load(runs.clone())));
                }
                close_button(ui, "Close", actions);
            }),
        }
    }
}

fn choose(ui: &mut Ui, folder: &Path, runs: &[FoundRun]) -> Option<FoundRun> {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let mut chosen = None;
    ScrollArea::vertical().max_height(ui.available_height() - 120.0).show(ui, |ui| {
        for run in runs {
            let name = run.path.strip_prefix(&folder).unwrap_or(&run.path).to_string_lossy();
            let button = Button::new(names::printable(&name)).right_text(RichText::new(run.format.name()).weak());
            if ui.add_sized([ui.available_width(), 28.0], button.truncate()).clicked() {
                chosen = Some(run.clone());
            }
        }
    });
    chosen
}
