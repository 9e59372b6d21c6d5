//! The whole window, and what each action does to it.

use std::path::PathBuf;

use eframe::egui::{self, Ui};

use crate::action::{Action, Actions, RunAction, RunId};
use crate::compare::CompareView;
use crate::examples::ExampleFiles;
use crate::jobs::{Jobs, discard};
use crate::run::Focus;
use crate::settings::StoredSettings;
use crate::shell::{self, Dialog, Export, Purpose, Saver, Tab, Tabs};
use crate::{frames, theme};

pub struct App {
    context: egui::Context,
    jobs: Jobs,
    settings: StoredSettings,
    examples: ExampleFiles,
    tabs: Tabs,
    comparison: CompareView,
    saver: Saver,
    dialog: Option<Dialog>,
    /// Of the last frame, since the menus are drawn before the views.
    exports: Vec<(String, Action)>,
    shows_help: bool,
}

impl App {
    /// Without a file for the settings, they last as long as the window.
    pub fn new(context: &egui::Context, settings_file: Option<PathBuf>) -> Self {
        theme::install(context);
        let jobs = Jobs::new(context);
        Self {
            context: context.clone(),
            settings: StoredSettings::load(settings_file, context),
            examples: ExampleFiles::default(),
            tabs: Tabs::new(jobs.clone()),
            comparison: CompareView::default(),
            saver: Saver::default(),
            jobs,
            dialog: None,
            exports: Vec::new(),
            shows_help: false,
        }
    }

    /// Whether a load or a query is still to be answered.
    pub fn is_busy(&self) -> bool {
        self.jobs.are_pending()
    }

    /// What is selected in each run that is shown: one, or those of the comparison with the baseline first.
    pub fn shown(&self) -> Vec<&Focus> {
        self.tabs.shown().into_iter().map(|view| &view.focus).collect()
    }

    /// What is in view, as a file to be saved.
    pub fn picture(&self) -> Option<Export> {
        let panels: Vec<_> = self.tabs.shown().into_iter().map(|view| view.figure_panel()).collect();
        (!panels.is_empty()).then(|| Export::figure(panels, self.context.content_rect().size()))
    }

    /// Draws one frame, and does what the user asked for in it.
    pub fn show(&mut self, ui: &mut Ui) {
        self.jobs.begin_frame();
        let mut actions = Actions::default();
        self.dialog.take_if(|dialog| !dialog.ui(ui, &mut actions));
        let opened = self.tabs.advance();
        let settings = &mut self.settings.current;
        opened.into_iter().filter(|path| !self.examples.holds(path)).for_each(|path| settings.remember(path));

        if self.shows_help {
            shell::help(ui, &mut actions);
        } else if !self.dialog.as_ref().is_some_and(Dialog::is_modal) {
            shell::shortcuts(ui, self.tabs.active(), &mut actions);
        }
        shell::menu_bar(ui, &mut self.tabs, &mut self.comparison, &settings.recent, &self.exports, &mut actions);
        if self.jobs.has_crashed() {
            let text = "Some work failed, so a view may be empty. That is a bug in Raceway.";
            frames::bottom_bar(ui, "crash", |ui| _ = ui.colored_label(theme::colours(ui).warning, text));
        }
        if self.tabs.shows_comparison() {
            let failures = self.tabs.failures();
            self.comparison.ui(ui, &mut self.tabs.compared_mut(), &failures, &self.jobs, settings, &mut actions);
        } else {
            self.tabs.ui(ui, settings, &mut actions);
        }
        self.saver.ui(ui);
        shell::drop_target(ui, &mut actions);
        discard(std::mem::replace(&mut self.exports, actions.exports));
        actions.sent.into_iter().for_each(|action| self.apply(action));
        self.settings.keep(ui);
    }

    pub fn apply(&mut self, action: Action) {
        match action {
            Action::Open(paths) => self.tabs.open(paths, Default::default()),
            Action::OpenPart(paths, part) => self.tabs.open(paths, part),
            Action::ChoosePart => self.tabs.choose_part(),
            Action::OpenExample(example) => match self.examples.paths(example) {
                Ok(paths) => self.tabs.open(paths, Default::default()),
                Err(error) => {
                    self.tabs.add(Tab::failed(example.title(), format!("cannot unpack the example: {error}")))
                }
            },
            Action::Load(runs) => self.tabs.load(runs),
            Action::Reload => self.shown_ids().into_iter().for_each(|id| self.tabs.reload(id, None)),
            Action::ReloadRun(id) => self.tabs.reload(id, None),
            Action::SetTimeUnit(unit) => self.shown_ids().into_iter().for_each(|id| self.tabs.reload(id, Some(unit))),
            Action::PickFiles => self.ask(Purpose::OpenFiles),
            Action::PickFolder => self.ask(Purpose::OpenFolders),
            Action::TypePath => self.dialog = Some(Dialog::field(Purpose::OpenFiles, false)),
            Action::ShowTab(index) => self.tabs.show(index),
            Action::CloseTab(index) => self.tabs.close(index),
            Action::Rename(id, name) => self.tabs.rename(id, name),
            Action::ShowComparison => self.tabs.compare(),
            Action::SetBaseline(id) => self.tabs.set_baseline(id),
            Action::SetCompared(id, is_compared) => self.tabs.set_compared(id, is_compared),
            Action::Shift(id, ns) => self.comparison.shift(id, ns),
            Action::SaveView => self.picture().into_iter().for_each(|export| self.ask(Purpose::Save(export))),
            Action::Save(export) => self.ask(Purpose::Save(export)),
            Action::SaveTo(export, path) => self.saver.write(&self.jobs, export, path, self.tabs.run_paths()),
            Action::Copy(export) => export.copy(&self.jobs, self.context.clone()),
            Action::ShowHelp(shown) => self.shows_help = shown,
            Action::Quit => self.context.send_viewport_cmd(egui::ViewportCommand::Close),
            Action::Run(action) => {
                let shown = self.shown_ids();
                let id = self.comparison.pointed.filter(|id| shown.contains(id)).or(shown.first().copied());
                id.into_iter().for_each(|id| self.apply_in(id, action.clone()));
            }
            Action::InRun(id, action) => self.apply_in(id, action),
        }
        self.context.request_repaint();
    }

    fn shown_ids(&self) -> Vec<RunId> {
        self.tabs.shown().into_iter().map(|view| view.id).collect()
    }

    fn apply_in(&mut self, id: RunId, action: RunAction) {
        let now = self.context.input(|input| input.time);
        if self.tabs.shows_comparison() {
            self.comparison.apply(&mut self.tabs.compared_mut(), id, action, now);
        } else if let Some(view) = self.tabs.view_mut(id) {
            view.apply(&action, now);
        }
    }

    fn ask(&mut self, purpose: Purpose) {
        self.dialog = Some(Dialog::native(purpose, &self.jobs));
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        // A window that was cut down to a small screen's size still has its title bar push its bottom off it.
        let fills_screen = |size: egui::Vec2| size.y <= ui.content_rect().height() + 1.0;
        if ui.cumulative_frame_nr() == 1 && ui.input(|input| input.viewport().monitor_size).is_some_and(fills_screen) {
            ui.send_viewport_cmd(egui::ViewportCommand::Maximized(true));
        }
        self.show(ui);
    }
}
