//! The whole window: its tabs, and what each action does to them.

use std::path::PathBuf;

use eframe::egui::{self, Ui};
use raceway_formats::FoundRun;

use crate::action::{Action, Actions};
use crate::examples::ExampleFiles;
use crate::jobs::{Job, Jobs};
use crate::run::Focus;
use crate::shell::{self, Loader, Tab};
use crate::theme;

pub struct App {
    context: egui::Context,
    jobs: Jobs,
    loader: Loader,
    examples: ExampleFiles,
    tabs: Vec<Tab>,
    active: usize,
    dialog: Option<Job<Vec<PathBuf>>>,
    shows_help: bool,
}

impl App {
    pub fn new(context: &egui::Context) -> Self {
        theme::install(context);
        let jobs = Jobs::new(context);
        Self {
            context: context.clone(),
            loader: Loader::new(jobs.clone()),
            jobs,
            examples: ExampleFiles::default(),
            tabs: Vec::new(),
            active: 0,
            dialog: None,
            shows_help: false,
        }
    }

    /// Whether a load or a query is still to be answered.
    pub fn is_busy(&self) -> bool {
        self.jobs.are_pending()
    }

    /// The run in the active tab, and what is selected in it.
    pub fn focus(&self) -> Option<&Focus> {
        match self.tabs.get(self.active)? {
            Tab::Open(view) => Some(&view.focus),
            _ => None,
        }
    }

    /// Draws one frame, and does what the user asked for in it.
    pub fn show(&mut self, ui: &mut Ui) {
        self.jobs.begin_frame();
        let mut actions = Actions::default();
        if let Some(picked) = self.dialog.as_ref().and_then(Job::outcome) {
            self.dialog = None;
            actions.send(Action::Open(picked.unwrap_or_default()));
        }
        self.advance_tabs();

        if self.shows_help {
            shell::help(ui, &mut actions);
        } else {
            shell::shortcuts(ui, self.active, &mut actions);
        }
        shell::menu_bar(ui, &self.tabs, self.active, self.focus().is_some(), &mut actions);
        match self.tabs.get_mut(self.active) {
            None => shell::welcome(ui, &mut actions),
            Some(tab) => tab.ui(ui, self.active, &mut actions),
        }
        shell::drop_target(ui, &mut actions);
        actions.0.into_iter().for_each(|action| self.apply(action));
    }

    pub fn apply(&mut self, action: Action) {
        match action {
            Action::Open(paths) if paths.is_empty() => {}
            Action::Open(paths) => self.add_tab(self.loader.find(paths)),
            Action::OpenExample(example) => match self.examples.path(example) {
                Ok(path) => self.apply(Action::Open(vec![path])),
                Err(error) => self.add_tab(Tab::failed(example.title(), format!("cannot unpack the example: {error}"))),
            },
            Action::Load(run) => {
                self.tabs.get_mut(self.active).into_iter().for_each(|tab| *tab = self.loader.load(run.clone()))
            }
            Action::SetTimeUnit(unit) => {
                let found = self.focus().and_then(|focus| FoundRun::of(focus.run()));
                found
                    .into_iter()
                    .for_each(|found| self.apply(Action::Load(FoundRun { time_unit: Some(unit), ..found })));
            }
            Action::PickFiles => self.pick(rfd::AsyncFileDialog::new().set_title("Open a trace").pick_files()),
            Action::PickFolder => {
                self.pick(rfd::AsyncFileDialog::new().set_title("Open a run's folder").pick_folders())
            }
            Action::ShowTab(index) => self.active = index,
            Action::CloseTab(index) => self.close_tab(index),
            Action::ShowHelp(shown) => self.shows_help = shown,
            Action::Quit => self.context.send_viewport_cmd(egui::ViewportCommand::Close),
            Action::Run(action) => {
                if let Some(Tab::Open(view)) = self.tabs.get_mut(self.active) {
                    view.apply(action, self.context.input(|input| input.time));
                }
            }
        }
        self.context.request_repaint();
    }

    fn add_tab(&mut self, tab: Tab) {
        self.active = self.tabs.len();
        self.tabs.push(tab);
    }

    fn close_tab(&mut self, index: usize) {
        if index < self.tabs.len() {
            self.tabs.remove(index);
            self.active = (self.active - usize::from(self.active > index)).min(self.tabs.len().saturating_sub(1));
        }
    }

    fn pick(&mut self, dialog: impl Future<Output = Option<Vec<rfd::FileHandle>>> + Send + 'static) {
        let picked = || pollster::block_on(dialog).into_iter().flatten().map(|file| file.path().into()).collect();
        self.dialog = Some(self.jobs.start(picked));
    }

    /// Moves tabs on as their searches and loads end. A search can turn one tab into several.
    fn advance_tabs(&mut self) {
        for index in (0..self.tabs.len()).rev() {
            if let Some(next) = self.loader.advance(&self.tabs[index]) {
                self.active += if self.active > index { next.len() - 1 } else { 0 };
                self.tabs.splice(index..=index, next);
            }
        }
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
