//! Which runs are held against each other, and how their timelines are laid out.

use std::borrow::Cow;

use eframe::egui::Ui;
use raceway_core::query::Period;
use raceway_view::compare::Anchor;
use raceway_view::names;

use super::{CompareView, Pairing, is_of, selected_entry};
use crate::action::{Action, Actions};
use crate::run::{RunView, colouring_switch, period_switch};
use crate::widgets::{gap, list, switch};

/// Of the largest routines, this many are offered to align at.
const OFFERED_ROUTINES: usize = 12;

impl CompareView {
    pub fn toolbar(&mut self, ui: &mut Ui, views: &[&mut RunView], actions: &mut Actions) {
        let (pairing, subject) = (self.pairing.latest(), self.subject_in(views));
        let pairing = pairing.as_deref();
        let runs: Vec<_> = views.iter().map(|view| (view.id, Cow::from(names::cut(&view.name, 24)))).collect();
        actions.extend(list(ui, "Baseline", views[0].id, &runs).map(Action::SetBaseline));
        if views.len() > 2 {
            self.subject = list(ui, "Table of", views[subject].id, &runs[1..]).or(self.subject);
        }
        if let Some(view) = views.iter().find(|view| view.focus.run().main_phase.is_some()) {
            let period = if view.focus.period == Period::MainPhase { Period::MainPhase } else { Period::Whole };
            period_switch(ui, period, actions);
        }
        if let Some((shared, _)) =
            pairing.and_then(|pairing| pairing.layers.as_ref().ok()).filter(|layers| layers.0.len() > 1)
        {
            let layers: Vec<_> = shared.iter().map(|layer| names::printable(&layer.name)).enumerate().collect();
            let current = shared.iter().position(|layer| Some(&layer.name) == self.layer.as_ref()).unwrap_or(0);
            self.layer =
                list(ui, "Layer", current, &layers).map(|layer| shared[layer].name.clone()).or(self.layer.take());
        }
        let layouts = [(false, "Stacked"), (true, "Side by side")];
        self.is_side_by_side = switch(ui, self.is_side_by_side, &layouts).unwrap_or(self.is_side_by_side);
        gap(ui);

        let mut drawn = views.iter().filter(|view| view.focus.run().has_timeline());
        let Some(first) = drawn.next() else { return };
        if drawn.next().is_some() {
            let meaning = "One zoom, one cursor and one selected range. Turn it off to choose a range in each run.";
            ui.checkbox(&mut self.link.is_linked, "Linked").on_hover_text(meaning);
            ui.add_enabled_ui(self.link.is_linked, |ui| self.anchors(ui, views, pairing));
        }
        colouring_switch(ui, &first.timeline, actions);
    }

    fn anchors(&mut self, ui: &mut Ui, views: &[&mut RunView], pairing: Option<&Pairing>) {
        let mut anchors = vec![Anchor::Start];
        anchors.extend(pairing.iter().flat_map(|pairing| &pairing.markers).cloned().map(Anchor::Marker));
        if let Some(matching) = self.matching.as_ref().filter(|matching| is_of(matching, views)) {
            let largest = views[0].focus.loaded.largest_routines(matching.layers[0]).take(OFFERED_ROUTINES);
            let entries =
                selected_entry(matching, views).into_iter().chain(largest.map(|routine| matching.entry_of(0, routine)));
            anchors.extend(entries.map(|entry| Anchor::FirstCall(matching.routine(entry).name.clone())));
        }
        anchors.push(self.link.anchor.clone());
        let is_first = |&(index, anchor): &(usize, &Anchor)| !anchors[..index].contains(anchor);
        let text = |anchor: &Anchor| match anchor {
            Anchor::Start => "the start".into(),
            Anchor::Marker(text) => format!("marker {}", names::cut(&names::printable(text), 24)),
            Anchor::FirstCall(name) => format!("first {}", names::cut(&names::short(name), 24)),
        };
        let choices: Vec<_> =
            anchors.iter().enumerate().filter(is_first).map(|(index, anchor)| (index, text(anchor).into())).collect();
        let current = anchors.iter().position(|anchor| *anchor == self.link.anchor).unwrap_or(0);
        if let Some(picked) = list(ui, "Align at", current, &choices) {
            self.link.anchor = anchors.swap_remove(picked);
            self.link.shifts.clear();
        }
    }
}
