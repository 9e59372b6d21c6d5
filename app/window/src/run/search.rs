//! The search field, and the list of its hits.

use std::sync::Arc;

use eframe::egui::{Button, Key, Popup, PopupCloseBehavior, RectAlign, RichText, ScrollArea, TextEdit, Ui};
use raceway_core::{LayerId, Nanos};
use raceway_view::search::{Hit, MOST_HITS, Target, search};
use raceway_view::units;

use super::Focus;
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query};
use crate::widgets;

const LIST_WIDTH: f32 = 440.0;
const ROW_HEIGHT: f32 = 22.0;

type Question = (String, LayerId, Vec<(Nanos, String)>);

#[derive(Default)]
pub struct Search {
    words: String,
    hits: Query<Question, Vec<Hit>>,
    /// An index in the hits.
    current: Option<usize>,
    wants_keyboard: bool,
    /// Forwards or backwards, as soon as the hits are known.
    wants_step: Option<bool>,
    is_listing: bool,
}

impl Search {
    pub fn apply(&mut self, action: &RunAction) {
        match *action {
            RunAction::Search => self.wants_keyboard = true,
            RunAction::NextHit(is_forward) => self.wants_step = Some(is_forward),
            _ => {}
        }
    }

    /// Draws from right to left.
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let field = TextEdit::singleline(&mut self.words).hint_text("Search routines, lanes, markers").return_key(None);
        let field = ui.add(field.desired_width(220.0));
        widgets::name(&field, "Search");
        if std::mem::take(&mut self.wants_keyboard) {
            field.request_focus();
        }
        if field.changed() {
            self.current = None;
        }
        self.is_listing |= field.changed() || field.gained_focus() || field.clicked();
        if field.has_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            (self.wants_step, self.is_listing) = (Some(!ui.input(|input| input.modifiers.shift)), false);
        }
        if self.words.trim().is_empty() {
            self.wants_step = None;
            return;
        }
        let Some(hits) = self.ask(focus, jobs) else { return };

        for (name, sign, is_forward) in [("Next hit", "›", true), ("Previous hit", "‹", false)] {
            let button = ui.add_enabled(!hits.is_empty(), Button::new(sign));
            widgets::name(&button, name);
            self.wants_step = self.wants_step.or(button.clicked().then_some(is_forward));
        }
        let count = format!("{}{}", units::count(hits.len() as u64), if hits.len() == MOST_HITS { "+" } else { "" });
        ui.add_space(4.0);
        ui.weak(self.current.map_or(format!("{count} found"), |current| format!("{} of {count}", current + 1)));

        let stepped = self.wants_step.take().filter(|_| !hits.is_empty()).map(|is_forward| match self.current {
            Some(current) if is_forward => (current + 1) % hits.len(),
            None if is_forward => 0,
            current => (current.unwrap_or(0) + hits.len() - 1) % hits.len(),
        });
        let mut is_open = self.is_listing && !hits.is_empty();
        let popup = Popup::from_response(&field).open_bool(&mut is_open).align(RectAlign::BOTTOM_END).width(LIST_WIDTH);
        let closing = if field.clicked() { PopupCloseBehavior::IgnoreClicks } else { PopupCloseBehavior::CloseOnClick };
        let clicked =
            popup.close_behavior(closing).show(|ui| list(ui, &hits, self.current)).and_then(|list| list.inner);
        self.is_listing = is_open;
        if let Some(index) = stepped.or(clicked) {
            self.current = Some(index);
            go_to(hits[index].target, focus, actions);
        }
    }

    fn ask(&mut self, focus: &Focus, jobs: &Jobs) -> Option<Arc<Vec<Hit>>> {
        let loaded = focus.loaded.clone();
        let question = (self.words.clone(), focus.layer, focus.bookmarks.clone());
        self.hits.ask_exactly(jobs, question, move |(words, layer, bookmarks)| {
            search(&loaded.run, layer, &loaded.routines_by_size(layer), &bookmarks, &words)
        })
    }
}

/// Returns the hit that was clicked.
fn list(ui: &mut Ui, hits: &[Hit], current: Option<usize>) -> Option<usize> {
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().max_height(14.0 * ROW_HEIGHT).min_scrolled_height(14.0 * ROW_HEIGHT);
    let shown = area.show_rows(ui, ROW_HEIGHT, hits.len(), |ui, rows| {
        let is_clicked = |&index: &usize| {
            let button = Button::selectable(current == Some(index), &hits[index].text).truncate();
            ui.add_sized([LIST_WIDTH, ROW_HEIGHT], button.right_text(RichText::new(&hits[index].kind).weak())).clicked()
        };
        rows.filter(is_clicked).fold(None, |_, index| Some(index))
    });
    shown.inner
}

fn go_to(target: Target, focus: &Focus, actions: &mut Actions) {
    match target {
        Target::Routine(routine) => {
            actions.extend([RunAction::SelectRoutine(Some((focus.layer, routine))), RunAction::Next])
        }
        Target::Lane(lane) => actions.extend([RunAction::SelectLanes(lane.into()), RunAction::RevealLane(lane)]),
        Target::Moment(lane, time) => actions.send(RunAction::GoToMoment(lane, time)),
    }
}
