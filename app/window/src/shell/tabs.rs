//! The open tabs: which is shown, what each is called, and which runs are compared.

use std::path::{Path, PathBuf};

use eframe::egui::Ui;
use raceway_core::Nanos;
use raceway_core::build::Part;
use raceway_formats::FoundRun;
use raceway_view::names;

use super::loader::Loader;
use super::part::PartForm;
use super::{Tab, welcome};
use crate::action::{Actions, RunId};
use crate::jobs::Jobs;
use crate::run::RunView;
use crate::settings::Settings;

pub struct Tabs {
    loader: Loader,
    list: Vec<Tab>,
    active: usize,
    /// The comparison is shown in place of the active tab, as soon as its runs are open.
    is_comparing: bool,
    baseline: Option<RunId>,
}

impl Tabs {
    pub fn new(jobs: Jobs) -> Self {
        Self { loader: Loader::new(jobs), list: Vec::new(), active: 0, is_comparing: false, baseline: None }
    }

    pub fn all(&self) -> &[Tab] {
        &self.list
    }

    pub fn active(&self) -> usize {
        self.active
    }

    pub fn views(&self) -> impl Iterator<Item = &RunView> {
        self.list.iter().filter_map(Tab::view)
    }

    fn views_mut(&mut self) -> impl Iterator<Item = &mut RunView> {
        self.list.iter_mut().filter_map(Tab::view_mut)
    }

    pub fn view_mut(&mut self, id: RunId) -> Option<&mut RunView> {
        self.views_mut().find(|view| view.id == id)
    }

    /// The active tab's run, unless the comparison is shown.
    pub fn lone_view_mut(&mut self) -> Option<&mut RunView> {
        let is_lone = !self.shows_comparison();
        self.list.get_mut(self.active).filter(|_| is_lone)?.view_mut()
    }

    pub fn run_paths(&self) -> Vec<PathBuf> {
        self.views().map(|view| view.focus.run().path.clone()).collect()
    }

    /// The baseline first.
    pub fn compared(&self) -> Vec<&RunView> {
        let mut views: Vec<_> = self.views().filter(|view| view.is_compared).collect();
        views.sort_by_key(|view| Some(view.id) != self.baseline);
        views
    }

    pub fn compared_mut(&mut self) -> Vec<&mut RunView> {
        let baseline = self.baseline;
        let mut views: Vec<_> = self.views_mut().filter(|view| view.is_compared).collect();
        views.sort_by_key(|view| Some(view.id) != baseline);
        views
    }

    pub fn shows_comparison(&self) -> bool {
        self.is_comparing && self.compared().len() > 1 && !self.list.iter().any(Tab::is_opening)
    }

    pub fn shown(&self) -> Vec<&RunView> {
        if self.shows_comparison() {
            self.compared()
        } else {
            Vec::from_iter(self.list.get(self.active).and_then(Tab::view))
        }
    }

    /// What went wrong with the tabs that hold no run.
    pub fn failures(&self) -> Vec<String> {
        let failure = |tab: &Tab| if let Tab::Failed { message, .. } = tab { Some(message.clone()) } else { None };
        self.list.iter().filter_map(failure).collect()
    }

    /// The active tab, or the empty window.
    pub fn ui(&mut self, ui: &mut Ui, settings: &mut Settings, actions: &mut Actions) {
        let index = self.displayed();
        match self.list.get_mut(index) {
            None => welcome(ui, &settings.recent, actions),
            Some(tab) => tab.ui(ui, index, settings, actions),
        }
    }

    pub fn open(&mut self, paths: Vec<PathBuf>, part: Part) {
        if !paths.is_empty() {
            self.add(self.loader.find(paths, part));
        }
    }

    /// A load in progress is given up for the form. An open run stays open beside it.
    pub fn choose_part(&mut self) {
        let index = self.displayed();
        if let Some(Tab::Loading(loading)) = self.list.get(index) {
            let Some(run) = loading.run.clone() else { return };
            self.replace(index, vec![Tab::Part(PartForm::new(run, None, 0))]);
        } else if let Some(form) = self.shown().first().and_then(|view| PartForm::for_selection(&view.focus)) {
            self.add(Tab::Part(form));
            self.show(self.active);
        }
    }

    /// While a comparison waits for its runs, that is one of them.
    fn displayed(&self) -> usize {
        self.list.iter().position(Tab::is_opening).filter(|_| self.is_comparing).unwrap_or(self.active)
    }

    pub fn add(&mut self, tab: Tab) {
        self.active = self.list.len();
        self.list.push(tab);
    }

    /// In place of the active tab.
    pub fn load(&mut self, runs: Vec<FoundRun>) {
        if self.active < self.list.len() && !runs.is_empty() {
            self.replace(self.active, runs.into_iter().map(|run| Tab::Loading(self.loader.load(run, None))).collect());
        }
    }

    /// Several new runs are a comparison of their own, unless they join one that is shown.
    fn replace(&mut self, index: usize, tabs: Vec<Tab>) {
        if tabs.iter().filter(|tab| tab.is_opening()).count() > 1 && !self.is_comparing {
            self.views_mut().for_each(|view| view.is_compared = false);
            self.is_comparing = true;
        }
        // A choice must be seen to be made.
        if let [Tab::Choice { .. } | Tab::Part(_)] = tabs[..] {
            self.show(index);
        }
        self.active += if self.active > index { tabs.len() - 1 } else { 0 };
        self.list.splice(index..=index, tabs);
    }

    pub fn reload(&mut self, id: RunId, time_unit: Option<Nanos>) {
        let Some(view) = self.list.iter_mut().filter_map(Tab::view_mut).find(|view| view.id == id) else { return };
        let found =
            FoundRun::of(view.focus.run()).map(|run| FoundRun { time_unit: time_unit.or(run.time_unit), ..run });
        view.reloading = found.map(|found| self.loader.load(found, Some(view.focus.loaded.clone())));
    }

    pub fn show(&mut self, index: usize) {
        (self.active, self.is_comparing) = (index, false);
    }

    pub fn close(&mut self, index: usize) {
        if index < self.list.len() {
            self.list.remove(index);
            self.active = (self.active - usize::from(self.active > index)).min(self.list.len().saturating_sub(1));
        }
    }

    pub fn rename(&mut self, id: RunId, name: String) {
        self.view_mut(id).into_iter().for_each(|view| view.given_name.clone_from(&name));
    }

    pub fn compare(&mut self) {
        if self.compared().len() < 2 {
            self.views_mut().for_each(|view| view.is_compared = true);
        }
        self.is_comparing = true;
    }

    pub fn set_baseline(&mut self, id: RunId) {
        self.baseline = Some(id);
        self.set_compared(id, true);
    }

    pub fn set_compared(&mut self, id: RunId, is_compared: bool) {
        self.view_mut(id).into_iter().for_each(|view| view.is_compared = is_compared);
    }

    /// Moves tabs on as their searches and loads end, and returns the paths of the runs that have just opened.
    pub fn advance(&mut self) -> Vec<PathBuf> {
        let mut opened = Vec::new();
        for index in (0..self.list.len()).rev() {
            if let Some(next) = self.loader.advance(&mut self.list[index]) {
                opened.extend(next.iter().filter_map(Tab::view).map(|view| view.focus.run().path.clone()));
                self.replace(index, next);
            }
        }
        if self.is_comparing && !self.shows_comparison() && !self.list.iter().any(Tab::is_opening) {
            let is_left = |tab: &Tab| tab.view().is_some_and(|view| view.is_compared);
            self.show(self.list.iter().position(is_left).unwrap_or(self.active));
        }

        let paths = self.run_paths();
        let names = names::runs(&paths.iter().map(PathBuf::as_path).collect::<Vec<&Path>>());
        for (view, name) in self.views_mut().zip(names) {
            let name = if view.focus.run().part.is_whole() { name } else { format!("{name} (part)") };
            view.name = Some(names::printable(view.given_name.trim()).into())
                .filter(|given: &String| !given.is_empty())
                .unwrap_or(name);
        }
        opened
    }
}
