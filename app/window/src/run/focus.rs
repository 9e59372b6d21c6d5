//! The one selection that drives every view of a run, and the part of the run that is in view.

use raceway_core::query::{LaneSet, Period, Scope, Span};
use raceway_core::{LaneId, LayerId, Message, RoutineId, Run, TimeRange};
use raceway_view::viewport::Viewport;
use rayon::prelude::*;

use super::Loaded;
use crate::action::RunAction;
use crate::jobs::Same;

/// Changes of the view that follow each other within this many seconds are undone as one.
const ONE_GESTURE: f64 = 0.6;

pub struct Focus {
    pub(crate) loaded: Same<Loaded>,
    /// The layer of the table.
    pub layer: LayerId,
    /// The layer of the timeline: the same, unless that one has no picture.
    pub drawn_layer: LayerId,
    /// What counts while no range is selected.
    pub period: Period,
    pub range: Option<TimeRange>,
    /// No lanes stands for all.
    pub lanes: LaneSet,
    /// The selected routine in each layer. Layers know it by its name.
    routine: Vec<Option<RoutineId>>,
    /// Of the drawn layer.
    pub call: Option<(LaneId, Span)>,
    /// The first message to arrive during that call, unless that is during a call inside it.
    pub message_of_call: Option<Message>,
    pub viewport: Viewport,
    earlier_viewports: Vec<Viewport>,
    last_moved: f64,
}

impl Focus {
    pub(crate) fn new(loaded: Loaded) -> Self {
        let run = &loaded.run;
        let period = if run.main_phase.is_some() { Period::MainPhase } else { Period::Whole };
        Self {
            layer: LayerId::PRIMARY,
            drawn_layer: LayerId::PRIMARY,
            period,
            range: None,
            lanes: LaneSet::default(),
            routine: vec![None; run.layers.len()],
            call: None,
            message_of_call: None,
            viewport: Viewport::new(run.extent, period.range(run)),
            earlier_viewports: Vec::new(),
            last_moved: f64::NEG_INFINITY,
            loaded: Same::new(loaded),
        }
    }

    pub fn run(&self) -> &Run {
        &self.loaded.run
    }

    pub fn routine_in(&self, layer: LayerId) -> Option<RoutineId> {
        self.routine[layer.0]
    }

    /// What the table covers.
    pub fn scope(&self) -> Scope {
        let lanes = if self.lanes.is_empty() { LaneSet::all(self.run()) } else { self.lanes.clone() };
        Scope { layer: self.layer, period: self.range.map_or(self.period, Period::Range), lanes }
    }

    /// The period for utilization, which a phase with no place in time cannot give.
    pub(crate) fn placed_period(&self) -> Period {
        match self.scope().period {
            Period::Phase(_) => Period::Whole,
            period => period,
        }
    }

    pub(crate) fn apply(&mut self, action: &RunAction, now: f64) {
        let (viewport, extent) = (self.viewport, self.run().extent);
        match *action {
            RunAction::SetLayer(layer) => self.set_layer(layer),
            RunAction::SetPeriod(period) => {
                (self.period, self.range) = (period, None);
                self.viewport = Viewport::new(extent, period.range(self.run()));
            }
            RunAction::SelectRange(range) => self.range = range.map(|r| r.clipped(extent)).filter(|r| !r.is_empty()),
            RunAction::SelectLanes(ref lanes) => self.lanes = lanes.clone(),
            RunAction::ToggleLanes(ref lanes) => self.lanes = self.lanes.toggled(lanes.clone()),
            RunAction::SelectRoutine(routine) => self.select_routine(routine),
            RunAction::SelectCall(lane, span) => {
                self.select_routine(Some((self.drawn_layer, span.routine)));
                self.select_call(lane, span);
            }
            RunAction::ClearSelection => {
                (self.range, self.lanes) = (None, LaneSet::default());
                self.select_routine(None);
            }
            RunAction::NextCall => self.go_to_call(true),
            RunAction::PreviousCall => self.go_to_call(false),
            RunAction::Reclassify(class) => {
                for (layer, routine) in self.run().layer_ids().zip(&self.routine).filter_map(|(l, &r)| Some((l, r?))) {
                    self.loaded = Same::new(self.loaded.with_class(layer, routine, class));
                }
            }
            RunAction::SetViewport(viewport) => self.viewport = viewport,
            RunAction::Zoom(factor, position) => self.viewport = viewport.zoomed(factor, position),
            RunAction::Pan(distance) => self.viewport = viewport.panned(distance),
            RunAction::FitSelection => {
                let range = self.range.or(self.call.map(|(_, span)| span.range));
                self.viewport = range.map_or(viewport, |range| Viewport::around(extent, range));
            }
            RunAction::FitAll => self.viewport = Viewport::new(extent, self.period.range(self.run())),
            RunAction::UndoZoom => {
                (self.viewport, self.last_moved) =
                    (self.earlier_viewports.pop().unwrap_or(viewport), f64::NEG_INFINITY);
                return;
            }
            _ => {}
        }
        if self.viewport != viewport {
            self.earlier_viewports.extend(Some(viewport).filter(|_| now - self.last_moved > ONE_GESTURE));
            self.last_moved = now;
        }
    }

    fn set_layer(&mut self, layer: LayerId) {
        self.layer = layer;
        self.drawn_layer = if self.run().layer(layer).has_timeline() { layer } else { LayerId::PRIMARY };
        self.call = None;
        if self.routine_in(layer).is_none() {
            self.select_routine(None);
        }
        // Phases belong to their layer.
        if let Period::Phase(_) = self.period {
            self.period = Period::Whole;
        }
    }

    fn select_routine(&mut self, selected: Option<(LayerId, RoutineId)>) {
        let run = &self.loaded.run;
        let in_layer = |layer: LayerId| {
            let (own_layer, routine) = selected?;
            let name = &run.layer(own_layer).routine(routine).name;
            let by_name = || run.layer(layer).routines.iter().position(|other| other.name == *name);
            if layer == own_layer { Some(routine) } else { by_name().map(|index| RoutineId(index as u32)) }
        };
        self.routine = run.layer_ids().map(in_layer).collect();
        self.call = None;
    }

    fn select_call(&mut self, lane: LaneId, span: Span) {
        let run = &self.loaded.run;
        let arrivals =
            run.events.messages.matched.par_iter().filter(|m| m.to == lane && span.range.contains(m.received));
        let is_innermost = |m: &&Message| {
            run.layer(self.drawn_layer)
                .track(lane)
                .is_some_and(|track| track.stack_at(m.received).last() == Some(&span))
        };
        self.message_of_call = arrivals.min_by_key(|message| message.received).filter(is_innermost).copied();
        self.call = Some((lane, span));
    }

    /// Calls are ordered by start, then by lane. With none selected, the search starts at the edge of the view.
    fn go_to_call(&mut self, is_forward: bool) {
        let Some(routine) = self.routine_in(self.drawn_layer) else { return };
        let (layer, view) = (self.run().layer(self.drawn_layer), self.viewport.range());
        let lanes: Vec<_> = self.scope().lanes.iter().collect();
        let nearest_from = |time_on: &(dyn Fn(LaneId) -> i64 + Sync)| {
            let calls = lanes.par_iter().filter_map(|&lane| {
                let (track, time) = (layer.track(lane)?, time_on(lane));
                Some((
                    lane,
                    if is_forward { track.next_span(routine, time) } else { track.previous_span(routine, time) }?,
                ))
            });
            let order = |&(lane, span): &(LaneId, Span)| (span.range.start, lane);
            if is_forward { calls.min_by_key(order) } else { calls.max_by_key(order) }
        };
        let from_here = |lane| match self.call {
            Some((own, span)) => span.range.start + i64::from(lane < own || lane == own && is_forward),
            None if is_forward => view.start,
            None => view.end,
        };
        let from_the_other_end = |_| if is_forward { i64::MIN } else { i64::MAX };
        let Some((lane, span)) = nearest_from(&from_here).or_else(|| nearest_from(&from_the_other_end)) else { return };

        self.select_call(lane, span);
        let is_plain_to_see = span.range.clipped(view) == span.range && span.range.duration() > view.duration() / 100;
        if !is_plain_to_see {
            self.viewport = Viewport::new(self.run().extent, span.range).zoomed(0.2, 0.5);
        }
    }
}
