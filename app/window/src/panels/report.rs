//! A table that the run's format offers. A click on a row follows its subject on the timeline.

use eframe::egui::Ui;
use raceway_core::TimeRange;
use raceway_core::query::LaneSet;
use raceway_view::trail::Trail;
use raceway_view::{names, sheet};

use crate::action::{Actions, RunAction};
use crate::jobs::{Job, Jobs, Query, Same};
use crate::run::Focus;
use crate::table::{Listed, Table};
use crate::{frames, widgets};

/// A row's key and name.
type Row = (u64, String);

/// Or a message.
type Answer = Result<Same<Listed<Row>>, String>;

pub struct ReportView {
    listed: Query<(TimeRange, LaneSet), Answer>,
    table: Table<Row>,
    finding: Option<Job<Trail>>,
}

impl Default for ReportView {
    fn default() -> Self {
        Self { listed: Query::default(), table: Table::new("rows"), finding: None }
    }
}

impl ReportView {
    pub fn ui(&mut self, ui: &mut Ui, index: usize, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        if let Some(outcome) = self.finding.as_ref().and_then(Job::outcome) {
            self.finding = None;
            let trail = outcome.ok().filter(|trail| !trail.places.is_empty());
            // The whole of a joined trail is what matters, and of any other its worst place.
            let place = trail.as_ref().filter(|trail| !trail.is_joined).and_then(Trail::longest);
            actions.extend([RunAction::SelectRoutine(None), RunAction::Follow(trail.map(Same::new))]);
            actions.extend(place.map(RunAction::GoToPlace));
        }
        frames::controls(ui, |ui| {
            self.table.controls(ui, actions);
            widgets::working(ui, self.listed.is_working() || self.finding.is_some());
            widgets::note(ui, focus.run().events.reports[index].meaning());
        });

        let (run, part) =
            (focus.same_run(), (focus.placed_range().with_end_of(focus.run().extent), focus.scope().lanes));
        let listed = self.listed.ask(&jobs.lengthy(), part.clone(), move |(range, lanes)| {
            run.check_unchanged()?;
            let (sheet, keys) = run.events.reports[index].sheet(range, &lanes)?;
            let rows = keys.into_iter().zip(sheet.rows()).map(|(key, row)| (key, sheet::text(&row[0]))).collect();
            Ok(Same::new(Listed::new(sheet, rows)))
        });
        let listed = match listed.as_deref() {
            None => return,
            Some(Err(failure)) => return widgets::placeholder(ui, &names::printable(failure)),
            Some(Ok(listed)) => listed.clone(),
        };
        let is_followed = |row: &Row| focus.trail.as_ref().is_some_and(|trail| trail.name == row.1);
        let Some(click) = self.table.show(ui, jobs, listed, is_followed) else {
            return;
        };
        let (run, (key, name), (range, lanes)) = (focus.same_run(), click.row, part);
        self.finding = Some(jobs.lengthy().start(move || {
            let report = &run.events.reports[index];
            Trail { name, places: report.places(key, range, &lanes), is_joined: report.are_places_joined() }
        }));
    }
}
