//! Keeps the runs' timelines on one axis, whose zero is each run's anchor.

use std::collections::HashMap;

use raceway_core::query::Period;
use raceway_core::{Nanos, Run, TIME_LIMIT, TimeRange};
use raceway_view::compare::{Anchor, Matching};
use raceway_view::viewport::Viewport;

use crate::action::{RunAction, RunId};
use crate::jobs::{Jobs, Query, Same};
use crate::run::RunView;

/// With the period of each run.
type Question = (Same<Matching>, Anchor, Vec<Period>);

pub struct Link {
    pub is_linked: bool,
    pub anchor: Anchor,
    /// How far each run has been dragged to the right.
    pub shifts: HashMap<RunId, Nanos>,
    anchors: Query<Question, Vec<Option<Nanos>>>,
    /// The indexes of the runs that lack the anchor.
    unanchored: Vec<usize>,
    /// What the view was last fitted to.
    fitted: Option<(Vec<Same<Run>>, Vec<Nanos>)>,
}

impl Default for Link {
    fn default() -> Self {
        let (shifts, anchors, unanchored, fitted) = Default::default();
        Self { is_linked: true, anchor: Anchor::Start, shifts, anchors, unanchored, fitted }
    }
}

impl Link {
    pub fn shift_of(&self, id: RunId) -> Nanos {
        self.shifts.get(&id).copied().unwrap_or(0)
    }

    pub fn shift(&mut self, id: RunId, by_ns: Nanos) {
        self.shifts.insert(id, self.shift_of(id).saturating_add(by_ns).clamp(-TIME_LIMIT / 4, TIME_LIMIT / 4));
    }

    pub fn complaint(&self, views: &[&mut RunView]) -> Option<String> {
        let names: Vec<_> = self.unanchored.iter().filter_map(|&run| Some(&*views.get(run)?.name)).collect();
        (!names.is_empty()).then(|| format!("Aligned at the start, having no such moment: {}.", names.join(", ")))
    }

    /// Gives each run its zero, and all the same ends and the same view.
    pub fn frame(&mut self, views: &mut [&mut RunView], matching: Option<&Same<Matching>>, jobs: &Jobs) {
        self.unanchored.clear();
        if !self.is_linked {
            self.fitted = None;
            return views.iter_mut().for_each(|view| view.focus.use_own_axis());
        }
        let periods: Vec<_> = views.iter().map(|view| view.focus.period).collect();
        let found = match matching.filter(|_| self.anchor != Anchor::Start) {
            None => views.iter().map(|view| Some(view.focus.period.range(view.focus.run()).start)).collect(),
            Some(matching) => {
                let find = |(matching, anchor, periods): Question| {
                    periods.iter().enumerate().map(|(run, &period)| anchor.time_in(&matching, run, period)).collect()
                };
                let Some(found) =
                    self.anchors.ask_exactly(jobs, (matching.clone(), self.anchor.clone(), periods), find)
                else {
                    return;
                };
                Vec::clone(&found)
            }
        };
        self.unanchored
            .extend((0..views.len()).filter(|&run| found[run].is_none() && views[run].focus.run().has_timeline()));
        let start = |view: &RunView| view.focus.period.range(view.focus.run()).start;
        let anchors: Vec<_> = found.into_iter().zip(&*views).map(|(time, view)| time.unwrap_or(start(view))).collect();
        let shift = |run: usize| if run == 0 { 0 } else { self.shift_of(views[run].id) };
        let origins: Vec<_> = anchors.iter().enumerate().map(|(run, anchor)| anchor - shift(run)).collect();

        let Some(bounds) = on_axis(views, &origins, |view| view.focus.run().extent) else { return };
        let is_framed = |(view, &origin): (&&mut RunView, &Nanos)| {
            (view.focus.origin, view.focus.viewport.bounds()) == (origin, bounds.shifted(origin))
        };
        let fitted: Option<(Vec<_>, _)> = Some((views.iter().map(|view| view.focus.same_run()).collect(), anchors));
        // A reload keeps the view, so only other anchors or another number of runs start afresh.
        let is_same = self
            .fitted
            .as_ref()
            .zip(fitted.as_ref())
            .is_some_and(|(old, new)| old.0.len() == new.0.len() && (old.0 != new.0 || old.1 == new.1));
        self.fitted = fitted;
        if !is_same || !views.iter().zip(&origins).all(is_framed) {
            let lead = views.iter().position(|view| view.focus.run().has_timeline()).unwrap_or(0);
            let kept = views[lead].focus.viewport.range().shifted(-origins[lead]);
            let view = on_axis(views, &origins, counted).filter(|_| !is_same).unwrap_or(kept);
            for (own, origin) in views.iter_mut().zip(origins) {
                own.focus.reframe(origin, Viewport::new(bounds, view).shifted(origin));
            }
        }
    }

    /// Does an action in the run `own`, and carries what it did over to the others.
    pub fn apply(&self, views: &mut [&mut RunView], own: usize, action: &RunAction, now: f64) {
        let origins: Vec<_> = views.iter().map(|view| view.focus.origin).collect();
        let fitted = on_axis(views, &origins, counted).filter(|_| self.is_linked && *action == RunAction::FitAll);
        let fitted =
            fitted.map(|all| RunAction::SetViewport(views[own].focus.viewport.showing(all.shifted(origins[own]))));
        views[own].apply(fitted.as_ref().unwrap_or(action), now);

        let (viewport, cursor) = (views[own].focus.viewport, views[own].focus.cursor);
        for (run, view) in views.iter_mut().enumerate().filter(|&(run, _)| run != own) {
            let (lead, is_linked) =
                (origins[run].saturating_sub(origins[own]), self.is_linked && view.focus.run().has_timeline());
            match *action {
                RunAction::SetPeriod(_)
                | RunAction::SetColouring(_)
                | RunAction::ShowStacks(_)
                | RunAction::ClearSelection => view.apply(action, now),
                RunAction::SelectRange(range) if is_linked => {
                    view.apply(&RunAction::SelectRange(range.map(|range| range.shifted(lead))), now)
                }
                RunAction::UndoZoom if self.is_linked => view.apply(action, now),
                _ => {}
            }
            if self.is_linked {
                if view.focus.viewport != viewport.shifted(lead) {
                    view.apply(&RunAction::SetViewport(viewport.shifted(lead)), now);
                }
                view.focus.cursor = cursor.map(|time| time.saturating_add(lead));
            }
        }
    }
}

fn counted(view: &RunView) -> TimeRange {
    view.focus.period.range(view.focus.run())
}

/// What holds a range of each run with a timeline, on the shared axis.
fn on_axis(views: &[&mut RunView], origins: &[Nanos], range: impl Fn(&RunView) -> TimeRange) -> Option<TimeRange> {
    let drawn = views.iter().zip(origins).filter(|(view, _)| view.focus.run().has_timeline());
    drawn.map(|(view, &origin)| range(view).shifted(-origin)).reduce(TimeRange::union)
}
