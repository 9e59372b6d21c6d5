//! The whole run in a strip, with the part that is in view.

use eframe::egui::{Align, CursorIcon, Mesh, Rect, Sense, StrokeKind, Ui, vec2};
use raceway_core::query::{Buckets, LaneSet};
use raceway_core::{Nanos, TimeRange};
use raceway_view::scene::Scene;
use raceway_view::utilization::Stack;
use raceway_view::viewport::Viewport;

use super::{Scale, Shared};
use crate::action::{Actions, RunAction};
use crate::jobs::{Query, Same};
use crate::theme::{self, color32};
use crate::widgets;

#[derive(Default)]
pub struct Overview {
    stack: Query<(Same<Scene>, Buckets), Stack>,
    /// Where a drag that frames a new view began. `None` while one moves the view.
    anchor: Option<Nanos>,
}

impl Overview {
    pub fn ui(&mut self, ui: &Ui, row: Rect, shared: &Shared, actions: &mut Actions) {
        let (run, colours) = (shared.focus.run(), theme::colours(ui));
        let scale = Scale { viewport: Viewport::new(run.extent, run.extent), ..shared.scale };
        let strip = scale.rect(row.top() + 6.0..=row.bottom() - 2.0);
        let label = Rect::from_x_y_ranges(row.left() + 10.0..=strip.left() - 8.0, strip.y_range());
        widgets::fitted_text(ui.painter(), label, Align::Min, "Overview", theme::bold(12.0), colours.text);
        let length = raceway_view::units::duration(run.extent.duration());
        widgets::fitted_text(ui.painter(), label, Align::Max, &length, theme::small(), colours.weak_text);

        let painter = ui.painter_at(strip);
        painter.rect_filled(strip, 0, colours.canvas);
        let kind = shared.focus.loaded.kinds[0];
        let question = (shared.plain.clone(), Buckets::covering(run.extent, scale.nanos(2.0)));
        let stack = self.stack.ask(shared.jobs, question, move |(scene, buckets)| {
            let run = scene.index.run();
            Stack::by_class(
                &scene,
                &LaneSet::all(run).iter().filter(|&lane| run.lane(lane).kind == kind).collect::<Vec<_>>(),
                buckets,
            )
        });
        let mut mesh = Mesh::default();
        for block in stack.iter().flat_map(|stack| stack.blocks()) {
            let y = |share: f32| strip.bottom() - share * strip.height();
            let down = y(block.shares.end)..=y(block.shares.start);
            mesh.add_colored_rect(Rect::from_x_y_ranges(scale.span(block.range), down), color32(block.colour));
        }
        painter.add(mesh);

        let shown = scale.span(shared.scale.viewport.range());
        let shown = Rect::from_x_y_ranges(shown.expand((4.0 - shown.span()).max(0.0) / 2.0), strip.y_range());
        for hidden in [strip.with_max_x(shown.left()), strip.with_min_x(shown.right())] {
            painter.rect_filled(hidden, 0, colours.canvas.gamma_multiply(0.6));
        }
        ui.painter().rect_stroke(shown, 2, (1.5, colours.text), StrokeKind::Outside);
        self.handle_pointer(ui, strip, shown.expand2(vec2(3.0, 0.0)), scale, shared, actions);
    }

    fn handle_pointer(
        &mut self,
        ui: &Ui,
        strip: Rect,
        shown: Rect,
        scale: Scale,
        shared: &Shared,
        actions: &mut Actions,
    ) {
        let response = widgets::area(ui, strip, "Overview", Sense::click_and_drag());
        let viewport = shared.scale.viewport;
        let can_move = |pointer| shown.contains(pointer) && shown.width() < 0.9 * strip.width();
        if response.hover_pos().is_some_and(can_move) {
            ui.set_cursor_icon(CursorIcon::Grab);
        }
        if response.drag_started() {
            let origin = ui.input(|input| input.pointer.press_origin());
            self.anchor = origin.filter(|&origin| !can_move(origin)).map(|origin| scale.time_at(origin.x));
        }
        let Some(time) = response.interact_pointer_pos().map(|pointer| scale.time_at(scale.across.clamp(pointer.x)))
        else {
            return;
        };
        match self.anchor {
            _ if response.clicked() => actions.send(RunAction::Pan(viewport.position_of(time) - 0.5)),
            _ if !response.dragged() => {}
            Some(anchor) => actions.send(RunAction::SetViewport(viewport.showing(TimeRange::between(anchor, time)))),
            None => {
                let moved_ns = f64::from(response.drag_delta().x / strip.width()) * scale.viewport.width_ns();
                actions.send(RunAction::Pan(moved_ns / viewport.width_ns()));
            }
        }
    }
}
