//! The trail that is being followed, and the user's bookmarks.

use eframe::egui::{Button, Label, TextEdit, Ui};
use raceway_view::trail::Trail;
use raceway_view::units;

use super::{heading, wide_buttons};
use crate::action::{Actions, RunAction};
use crate::run::Focus;
use crate::widgets::{self, pair};

pub fn trail(ui: &mut Ui, focus: &Focus, trail: &Trail, actions: &mut Actions) {
    actions.extend(heading(ui, "Following", Some("Stop")).then_some(RunAction::Follow(None)));
    ui.add(Label::new(&trail.name).wrap());
    let count = units::count(trail.places.len() as u64);
    pair(
        ui,
        None,
        "Place",
        &focus.place.map_or(format!("{count} in all"), |place| format!("{} of {count}", place + 1)),
    );
    if let Some((lane, range)) = focus.place.map(|place| trail.places[place]) {
        widgets::span_facts(ui, focus, lane, range);
    }
    // With a routine selected, a step would go to its calls.
    let mut own = Actions::default();
    wide_buttons(ui, [("Previous", RunAction::Previous), ("Next", RunAction::Next)], &mut own);
    if ui.vertical_centered_justified(|ui| ui.button("Longest")).inner.clicked() {
        own.extend(trail.longest().map(RunAction::GoToPlace));
    }
    actions.extend((!own.sent.is_empty()).then_some(RunAction::SelectRoutine(None)));
    actions.extend(own.sent);
}

pub fn bookmarks(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    heading(ui, "Bookmarks", None);
    for (index, (time, text)) in focus.bookmarks.iter().enumerate() {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let go = ui.add_sized([72.0, 20.0], Button::new(units::duration(time - focus.origin)));
            widgets::name(&go, &format!("Go to {text}"));
            actions.extend(go.clicked().then_some(RunAction::GoToMoment(None, *time)));
            let mut edited = text.clone();
            let field = ui.add(TextEdit::singleline(&mut edited).desired_width(ui.available_width() - 38.0));
            widgets::name(&field, &format!("Name of bookmark {}", index + 1));
            actions.extend(field.changed().then_some(RunAction::RenameBookmark(index, edited)));
            let remove = ui.button("×");
            widgets::name(&remove, &format!("Remove {text}"));
            actions.extend(remove.clicked().then_some(RunAction::RemoveBookmark(index)));
        });
    }
}
