//! Moving the view: by hand, and to a call, a moment, a message or a place of the trail.

use raceway_core::query::Span;
use raceway_core::{LaneId, Nanos, TimeRange};
use raceway_view::message::MessageChoice;

use super::focus::{Focus, Reveal};
use crate::action::RunAction;

impl Focus {
    pub(super) fn travel(&mut self, action: &RunAction) -> Reveal {
        let viewport = self.viewport;
        match *action {
            RunAction::SetViewport(viewport) => self.viewport = viewport,
            RunAction::Zoom(factor, position) => self.viewport = viewport.zoomed(factor, position),
            RunAction::Pan(distance) => self.viewport = viewport.panned(distance),
            RunAction::FitSelection => {
                let place = self.trail.as_ref().zip(self.place).map(|(trail, place)| trail.places[place].1);
                let range = self.range.or(self.call.map(|(_, span)| span.range)).or(place);
                self.viewport = range.map_or(viewport, |range| viewport.around(range));
            }
            RunAction::FitAll | RunAction::SetPeriod(_) => {
                self.viewport = viewport.showing(self.period.range(self.run()))
            }
            RunAction::Next => return self.step(true),
            RunAction::Previous => return self.step(false),
            RunAction::GoToCall(lane, span) => return self.go_to_call(lane, span),
            RunAction::GoToMoment(lane, time) => {
                self.show_moment(time);
                return lane.map(|lane| (lane, 0));
            }
            RunAction::GoToMessage(message) => {
                self.show(TimeRange::between(message.sent, message.received));
                return Some((message.to, 0));
            }
            RunAction::GoToSender => return self.go_to_sender(),
            RunAction::GoToPlace(place) => return self.go_to_place(place),
            RunAction::RevealLane(lane) => return Some((lane, 0)),
            _ => {}
        }
        None
    }

    /// Moves the view only if `range` is not plain to see in it.
    fn show(&mut self, range: TimeRange) {
        let view = self.viewport.range();
        if range.is_empty() {
            self.show_moment(range.start);
        } else if range.clipped(view) != range || range.duration() <= view.duration() / 25 {
            self.viewport = self.viewport.showing(range).zoomed(0.2, 0.5);
        }
    }

    fn show_moment(&mut self, time: Nanos) {
        let position = self.viewport.position_of(time);
        if !(0.05..0.95).contains(&position) {
            self.viewport = self.viewport.panned(position - 0.5);
        }
    }

    fn go_to_call(&mut self, lane: LaneId, span: Span) -> Reveal {
        // A lightweight thread's call has no box on the timeline.
        if self.layer == self.drawn_layer {
            self.select_call(lane, span);
        }
        self.cursor = Some(span.range.start);
        self.show(span.range);
        Some((lane, span.depth))
    }

    fn go_to_sender(&mut self) -> Reveal {
        let story = self.message?;
        let (lane, sent) = (story.message.from, story.message.sent);
        self.select_routine(None);
        (self.call, self.cursor) = (story.calls[0].map(|call| (lane, call)), Some(sent));
        self.message_choice = Some(MessageChoice::Before(lane, sent));
        self.show_moment(sent);
        Some((lane, story.calls[0].map_or(0, |call| call.depth)))
    }

    fn go_to_place(&mut self, place: usize) -> Reveal {
        let &(lane, range) = self.trail.as_ref()?.places.get(place)?;
        (self.place, self.cursor) = (Some(place), Some(range.start));
        self.show(range);
        Some((lane, 0))
    }

    fn step(&mut self, is_forward: bool) -> Reveal {
        let view = self.viewport.range();
        let Some(trail) = self.trail.as_ref().filter(|_| self.routine_in(self.drawn_layer).is_none()) else {
            let (lane, span) = self.neighbouring_call(is_forward)?;
            self.select_call(lane, span);
            self.cursor = Some(span.range.start);
            self.show(span.range);
            return Some((lane, span.depth));
        };
        let (count, edge) = (trail.places.len().max(1), if is_forward { view.start } else { view.end });
        let at_edge = trail.places.partition_point(|(_, range)| range.start < edge);
        let next = self.place.map_or(at_edge, |place| place + usize::from(is_forward));
        self.go_to_place((next + count - usize::from(!is_forward)) % count)
    }

    /// Calls are ordered by start, then by lane. With none selected, the search starts at the edge of the view.
    fn neighbouring_call(&self, is_forward: bool) -> Option<(LaneId, Span)> {
        let routine = self.routine_in(self.drawn_layer)?;
        let (layer, view, lanes) = (self.run().layer(self.drawn_layer), self.viewport.range(), self.scope().lanes);
        let nearest_from = |time_on: &dyn Fn(LaneId) -> i64| {
            let calls = lanes.iter().filter_map(|lane| {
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
        nearest_from(&from_here).or_else(|| nearest_from(&from_the_other_end))
    }
}
