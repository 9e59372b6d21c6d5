//! What is under the pointer on the lanes: its details, and clicks on it.

use std::ops::Range;

use eframe::egui::{Pos2, Rect, Response, StrokeKind, Ui};
use raceway_core::query::{Buckets, Period, Scope, Span};
use raceway_core::{Grain, LaneId, TimeRange};
use raceway_view::picture::Strip;
use raceway_view::{names, units};

use super::Shared;
use super::lanes::Placed;
use crate::action::{Actions, RunAction};
use crate::run::ProfileQuery;
use crate::{theme, widgets};

const LISTED_ROUTINES: usize = 6;

#[derive(Default)]
pub struct Hover {
    crowd: ProfileQuery,
}

enum Target {
    /// The spans that hold it, outermost first, with itself as the last.
    Call(LaneId, Vec<Span>),
    /// Too much to tell apart, a time bin, or a gap.
    Crowd(Range<u32>, TimeRange),
}

impl Hover {
    /// `response` is `None` while the pointer is on something above the lanes. Returns whether it is on a call.
    pub fn ui(
        &mut self,
        ui: &Ui,
        placed: Placed,
        shared: &Shared,
        response: Option<&Response>,
        actions: &mut Actions,
    ) -> bool {
        let focus = shared.focus;
        focus.call.into_iter().for_each(|(lane, span)| outline(ui, placed, shared, lane, span, 2.0));
        let Some(response) = response.filter(|response| !response.dragged()) else { return false };
        let Some(pointer) = response.hover_pos().filter(|&pointer| placed.rect.contains(pointer)) else { return false };
        match target(pointer, placed, shared) {
            Some(Target::Call(lane, stack)) => {
                let span = stack[stack.len() - 1];
                outline(ui, placed, shared, lane, span, 1.0);
                widgets::tooltip(response, |ui| describe_call(ui, shared, lane, &stack));
                if response.double_clicked() {
                    actions.send(RunAction::SetViewport(focus.viewport.around(span.range)));
                } else if response.clicked() {
                    actions.send(RunAction::SelectCall(lane, span));
                }
                return true;
            }
            Some(Target::Crowd(lanes, range)) => {
                self.describe_crowd(response, shared, lanes, range);
                actions
                    .extend(response.double_clicked().then(|| RunAction::Zoom(8.0, shared.scale.position(pointer.x))));
            }
            None => {}
        }
        false
    }

    fn describe_crowd(&mut self, response: &Response, shared: &Shared, lanes: Range<u32>, range: TimeRange) {
        let run = shared.focus.run();
        let scope =
            Scope { layer: shared.focus.drawn_layer, period: Period::Range(range), lanes: lanes.clone().into() };
        let answer = self.crowd.ask(shared.jobs, shared.focus, scope.clone());
        let Some(answer) = answer.filter(|answer| answer.scope.lanes == scope.lanes && answer.profile.total > 0) else {
            return;
        };
        widgets::tooltip(response, |ui| {
            ui.heading(names::lanes(run, lanes));
            ui.weak(shared.focus.period_text(answer.profile.range));
            ui.add_space(3.0);
            let capacity = answer.profile.range.duration() as f64 * answer.profile.lanes.len() as f64;
            let mut rows = answer.profile.rows.iter().filter(|row| row.totals.exclusive > 0);
            for row in rows.by_ref().take(LISTED_ROUTINES) {
                let share = units::percent(row.totals.exclusive as f64 / capacity);
                widgets::pair(
                    ui,
                    Some(answer.colour(row.routine)),
                    &names::short(&answer.table().routine(row).name),
                    &share,
                );
            }
            widgets::and_more(ui, rows.count());
        });
    }
}

fn target(pointer: Pos2, placed: Placed, Shared { focus, scale, .. }: &Shared) -> Option<Target> {
    let offset = placed.offset_at(pointer.y);
    let (strip, _) = placed.row_at(pointer.y)?.strips(&(offset..offset + 0.01)).pop()?;
    let (lanes, depth) = match strip {
        Strip::Innermost(lanes) => (lanes, None),
        Strip::Depth(lane, depth) => (lane.0..lane.0 + 1, Some(depth as usize)),
    };
    let (lane, time) = (LaneId(lanes.start), scale.time_at(pointer.x));
    let mut range = Buckets::covering(TimeRange::at(time), scale.nanos(2.0)).range();
    match focus.run().layer(focus.drawn_layer).grain(lane) {
        Grain::Spans(track) if lanes.len() == 1 => {
            let mut stack = track.stack_at(time);
            let is_calm = !track.long_stretches(TimeRange::new(time, time + 1), scale.nanos(1.5)).is_empty();
            match depth {
                Some(depth) if stack.get(depth).is_some_and(|span| span.range.duration() >= scale.nanos(1.5)) => {
                    stack.truncate(depth + 1);
                    return Some(Target::Call(lane, stack));
                }
                Some(_) if is_calm => return None,
                None if is_calm => return Some(Target::Call(lane, stack)),
                _ => {}
            }
        }
        Grain::Bins(bins) => {
            let start = time - time.rem_euclid(bins.width_ns);
            range = TimeRange::new(start, start + (range.duration() / bins.width_ns).max(1) * bins.width_ns);
        }
        _ => {}
    }
    Some(Target::Crowd(lanes, range))
}

fn outline(ui: &Ui, placed: Placed, shared: &Shared, lane: LaneId, span: Span, width: f32) {
    let Some(row) = placed.rows().iter().rfind(|row| row.lanes.contains(&lane.0)) else { return };
    let rect = Rect::from_x_y_ranges(shared.scale.span(span.range), placed.on_screen(row.extent_at(span.depth)));
    let painter = ui.painter_at(shared.scale.rect(placed.rect.y_range()));
    painter.rect_stroke(rect, 0, (width, theme::colours(ui).text), StrokeKind::Middle);
}

fn describe_call(ui: &mut Ui, Shared { focus, .. }: &Shared, lane: LaneId, stack: &[Span]) {
    let [callers @ .., span] = stack else { return };
    let layer = focus.run().layer(focus.drawn_layer);
    let routine = layer.routine(span.routine);
    ui.horizontal(|ui| {
        widgets::swatch(ui, focus.loaded.colour(focus.drawn_layer, span.routine));
        let name: String = names::full(&routine.name).chars().take(400).collect();
        ui.add(eframe::egui::Label::new(eframe::egui::RichText::new(name).heading()).wrap());
    });
    widgets::span_facts(ui, focus, lane, span.range);
    widgets::pair(ui, None, "Class", routine.class.name());
    if let Some(caller) = callers.last() {
        let caller = format!("inside {}", names::short(&layer.routine(caller.routine).name));
        ui.add(eframe::egui::Label::new(eframe::egui::RichText::new(caller).weak()).truncate());
    }
}
