//! The one selection that drives every view of a run, and the part of the run that is in view.

use std::collections::HashSet;

use raceway_core::query::{LaneSet, Period, Scope, Span};
use raceway_core::{LaneId, LayerId, Nanos, RoutineId, Run, TimeRange};
use raceway_view::message::{MessageChoice, MessageStory};
use raceway_view::trail::Trail;
use raceway_view::viewport::Viewport;
use raceway_view::{info, units};

use super::Loaded;
use crate::action::RunAction;
use crate::jobs::Same;

/// Changes of the view that follow each other within this many seconds are undone as one.
const ONE_GESTURE: f64 = 0.6;

/// A lane to scroll to, and the depth of its stack to show.
pub type Reveal = Option<(LaneId, u32)>;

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
    pub(crate) message_choice: Option<MessageChoice>,
    /// What that choice comes to, once it is known.
    pub message: Option<MessageStory>,
    pub trail: Option<Same<Trail>>,
    /// An index in the trail.
    pub place: Option<usize>,
    pub cursor: Option<Nanos>,
    /// The user's own, in time order.
    pub bookmarks: Vec<(Nanos, String)>,
    /// The moment that the axis calls zero.
    pub origin: Nanos,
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
            message_choice: None,
            message: None,
            trail: None,
            place: None,
            cursor: None,
            bookmarks: Vec::new(),
            origin: run.origin(),
            viewport: Viewport::new(run.extent, period.range(run)),
            earlier_viewports: Vec::new(),
            last_moved: f64::NEG_INFINITY,
            loaded: Same::new(loaded),
        }
    }

    /// For the same run loaded again: as much of this as still applies, at the same times on its axis.
    pub(crate) fn carried_over(&self, loaded: Loaded) -> Self {
        let (old, mut new) = (self.run(), Self::new(loaded));
        let (run, lead) = (new.loaded.run.clone(), new.origin.saturating_sub(old.origin()));
        let is_same_layer = |&id: &LayerId| run.layer(id).info.id == old.layer(self.layer).info.id;
        new.set_layer(run.layer_ids().find(is_same_layer).unwrap_or(LayerId::PRIMARY));
        let name = self.routine_in(self.layer).map(|routine| &old.layer(self.layer).routine(routine).name);
        new.select_routine(name.and_then(|name| Some((new.layer, run.layer(new.layer).routine_named(name)?))));
        let all = LaneSet::all(&run);
        new.lanes = self.lanes.iter().filter(|&lane| all.contains(lane)).collect();
        if self.period == Period::Whole {
            new.period = Period::Whole;
        }

        let mut view = new.period.range(&run);
        if run.assumed_time_unit == old.assumed_time_unit {
            let placed =
                |range: TimeRange| Some(range.shifted(lead).clipped(run.extent)).filter(|range| !range.is_empty());
            new.range = self.range.and_then(placed);
            new.cursor = self.cursor.map(|time| time.saturating_add(lead));
            new.bookmarks =
                self.bookmarks.iter().map(|(time, text)| (time.saturating_add(lead), text.clone())).collect();
            let is_zoomed = self.viewport.range() != self.period.range(old);
            view = placed(self.viewport.range()).filter(|_| is_zoomed).unwrap_or(view);
        }
        new.viewport = new.viewport.showing(view);
        new
    }

    pub fn run(&self) -> &Run {
        &self.loaded.run
    }

    /// As part of a question whose answer does not depend on colours.
    pub(crate) fn same_run(&self) -> Same<Run> {
        Same(self.loaded.run.clone())
    }

    /// The selected one, in the table's layer or else in the timeline's.
    pub fn shown_routine(&self) -> Option<(LayerId, RoutineId)> {
        [self.layer, self.drawn_layer].into_iter().find_map(|layer| Some((layer, self.routine_in(layer)?)))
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

    pub(crate) fn placed_range(&self) -> TimeRange {
        self.placed_period().range(self.run())
    }

    /// A moment as the axis counts it, with digits down to `resolution_ns`.
    pub(crate) fn time_text(&self, time: Nanos, resolution_ns: Nanos) -> String {
        units::precise(time - self.origin, time - self.origin, resolution_ns)
    }

    pub(crate) fn period_text(&self, range: TimeRange) -> String {
        info::period(self.run(), range.shifted(self.run().origin() - self.origin))
    }

    /// Gives the axis another zero and other ends, as a comparison does.
    pub(crate) fn reframe(&mut self, origin: Nanos, viewport: Viewport) {
        (self.origin, self.viewport) = (origin, viewport);
        self.earlier_viewports.clear();
    }

    pub(crate) fn use_own_axis(&mut self) {
        let (origin, extent) = (self.run().origin(), self.run().extent);
        if (self.origin, self.viewport.bounds()) != (origin, extent) {
            let shown = Some(self.viewport.range().clipped(extent)).filter(|shown| !shown.is_empty());
            self.reframe(origin, Viewport::new(extent, shown.unwrap_or(extent)));
        }
    }

    pub(crate) fn apply(&mut self, action: &RunAction, now: f64) -> Reveal {
        let viewport = self.viewport;
        if *action == RunAction::UndoZoom {
            (self.viewport, self.last_moved) = (self.earlier_viewports.pop().unwrap_or(viewport), f64::NEG_INFINITY);
            return None;
        }
        self.select(action);
        self.edit(action);
        let reveal = self.travel(action);
        if self.viewport != viewport {
            self.earlier_viewports.extend((now - self.last_moved > ONE_GESTURE).then_some(viewport));
            self.last_moved = now;
        }
        reveal
    }

    fn select(&mut self, action: &RunAction) {
        match *action {
            RunAction::SetLayer(layer) => self.set_layer(layer),
            RunAction::SetPeriod(period) => (self.period, self.range) = (period, None),
            RunAction::SelectRange(range) => {
                self.range = range.filter(|range| !range.is_empty()).map(|range| range.clipped(self.run().extent))
            }
            RunAction::SelectLanes(ref lanes) => self.lanes = lanes.clone(),
            RunAction::ToggleLanes(ref lanes) => self.lanes = self.lanes.toggled(lanes.clone()),
            RunAction::SelectRoutine(routine) => self.select_routine(routine),
            RunAction::SelectCall(lane, span) => self.select_call(lane, span),
            RunAction::SelectMessage(message) | RunAction::GoToMessage(message) => {
                self.select_routine(None);
                self.message_choice = Some(MessageChoice::This(message));
            }
            RunAction::SetCursor(time) | RunAction::GoToMoment(_, time) => self.cursor = Some(time),
            RunAction::Follow(ref trail) => (self.trail, self.place) = (trail.clone(), None),
            RunAction::ClearSelection => {
                (self.range, self.lanes, self.trail, self.place, self.cursor) = Default::default();
                self.select_routine(None);
            }
            _ => {}
        }
    }

    /// The changes that outlast a selection.
    fn edit(&mut self, action: &RunAction) {
        let names = |routines: &[RoutineId]| -> Vec<_> {
            routines.iter().map(|&id| self.run().layer(self.layer).routine(id).name.clone()).collect()
        };
        match action {
            RunAction::Reclassify(class) => {
                for (layer, routine) in self.run().layer_ids().zip(&self.routine).filter_map(|(l, &r)| Some((l, r?))) {
                    self.loaded = Same::new(self.loaded.with_class(layer, routine, *class));
                }
            }
            RunAction::HideRoutines(routines) => {
                let hidden = self.loaded.hidden.iter().cloned().chain(names(routines)).collect();
                self.loaded = Same::new(self.loaded.with_hidden(hidden));
                self.select_routine(None);
            }
            RunAction::ShowOnlyRoutines(routines) => {
                let mut hidden = HashSet::from_iter(names(&self.loaded.routines_by_size(self.layer)));
                names(routines).iter().for_each(|name| _ = hidden.remove(name));
                self.loaded = Same::new(self.loaded.with_hidden(hidden));
                self.select_routine(None);
            }
            RunAction::ShowAllRoutines => self.loaded = Same::new(self.loaded.with_hidden(Default::default())),
            RunAction::AddBookmark if self.run().has_timeline() => {
                let time = self.cursor.unwrap_or(self.viewport.time_at(0.5));
                let place = self.bookmarks.partition_point(|bookmark| bookmark.0 <= time);
                self.bookmarks.insert(place, (time, format!("Bookmark {}", self.bookmarks.len() + 1)));
            }
            RunAction::RenameBookmark(index, text) => {
                self.bookmarks.get_mut(*index).into_iter().for_each(|bookmark| bookmark.1.clone_from(text));
            }
            RunAction::RemoveBookmark(index) if *index < self.bookmarks.len() => _ = self.bookmarks.remove(*index),
            _ => {}
        }
    }

    fn set_layer(&mut self, layer: LayerId) {
        self.layer = layer;
        self.drawn_layer = if self.run().layer(layer).has_timeline() { layer } else { LayerId::PRIMARY };
        self.select_routine(self.routine_in(layer).map(|routine| (layer, routine)));
        // Phases belong to their layer.
        if let Period::Phase(_) = self.period {
            self.period = Period::Whole;
        }
    }

    pub(super) fn select_routine(&mut self, selected: Option<(LayerId, RoutineId)>) {
        let run = &self.loaded.run;
        let in_layer = |layer: LayerId| {
            let (own_layer, routine) = selected?;
            let name = &run.layer(own_layer).routine(routine).name;
            if layer == own_layer { Some(routine) } else { run.layer(layer).routine_named(name) }
        };
        self.routine = run.layer_ids().map(in_layer).collect();
        (self.call, self.message_choice, self.message) = (None, None, None);
    }

    pub(super) fn select_call(&mut self, lane: LaneId, span: Span) {
        self.select_routine(Some((self.drawn_layer, span.routine)));
        (self.call, self.message_choice) = (Some((lane, span)), Some(MessageChoice::AwaitedBy(lane, span)));
    }
}
