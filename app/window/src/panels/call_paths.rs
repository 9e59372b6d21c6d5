//! The ways in which the selected routine was reached, where a profile recorded them.

use eframe::egui::{Sense, Ui};
use raceway_core::RoutineId;
use raceway_core::query::{PathTotal, Scope, call_paths};
use raceway_view::{names, units};

use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::{Focus, Loaded};
use crate::widgets::{self, pair};

const MOST_LISTED: usize = 12;

type Question = (Same<Loaded>, Scope, RoutineId);

#[derive(Default)]
pub struct CallPaths(Query<Question, (Question, Vec<PathTotal>)>);

impl CallPaths {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let layer = focus.run().layer(focus.layer);
        let Some(routine) = focus.routine_in(focus.layer).filter(|_| !layer.call_paths.frames.is_empty()) else {
            return;
        };
        let question = (focus.loaded.clone(), focus.scope(), routine);
        let answer = self.0.ask(jobs, question.clone(), |question| {
            let paths = call_paths(&question.0.run, &question.1, question.2);
            (question, paths)
        });
        let Some((_, paths)) = answer.as_deref().filter(|(asked, paths)| *asked == question && !paths.is_empty())
        else {
            return;
        };

        ui.add_space(8.0);
        ui.heading("Called from").on_hover_text("The inclusive value on each call path, with the nearest caller first");
        let name = |&id: &RoutineId| names::short(&layer.routine(id).name);
        let text = |value: i64| units::value(layer.unit, value as f64);
        for (index, PathTotal { callers, totals }) in paths.iter().take(MOST_LISTED).enumerate() {
            let label = callers.iter().map(name).collect::<Vec<_>>().join(" ‹ ");
            let row = pair(ui, Some(focus.loaded.colour(focus.layer, callers[0])), &label, &text(totals.inclusive));
            let response = widgets::area(ui, row.rect, &format!("Call path {}", index + 1), Sense::click());
            if response.clicked() {
                actions.send(RunAction::SelectRoutine(Some((focus.layer, callers[0]))));
            }
            if response.hovered() {
                widgets::tooltip(&response, |ui| {
                    ui.heading(name(&routine));
                    callers.iter().for_each(|caller| _ = ui.label(format!("from {}", name(caller))));
                    pair(ui, None, "Inclusive", &text(totals.inclusive));
                    pair(ui, None, "Exclusive", &text(totals.exclusive));
                    pair(ui, None, "Calls", &units::count(totals.calls.unsigned_abs()));
                });
            }
        }
        widgets::and_more(ui, paths.len().saturating_sub(MOST_LISTED));
    }
}
