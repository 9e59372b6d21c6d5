//! Paints the trail that is being followed over the lanes.

use eframe::egui::{Mesh, Rangef, Rect, StrokeKind, Ui, pos2};
use raceway_core::query::Buckets;
use raceway_view::layout::Layout;
use raceway_view::trail::{Trail, TrailPicture};

use super::Shared;
use super::lanes::Placed;
use crate::jobs::{Query, Same};
use crate::theme;

const THICKNESS: f32 = 3.0;

/// With the layout whose rows it is about.
type Answer = (Same<Layout>, TrailPicture);

#[derive(Default)]
pub struct TrailLayer(Query<(Same<Trail>, Same<Layout>, Buckets), Answer>);

impl TrailLayer {
    pub fn ui(&mut self, ui: &Ui, placed: Placed, Shared { focus, scale, jobs, .. }: &Shared) {
        let Some(trail) = &focus.trail else { return };
        let (lanes, colours) = (focus.run().lanes.len(), theme::colours(ui));
        let question = (trail.clone(), placed.layout.clone(), scale.buckets(2.0, focus.run().extent));
        let drawn = self
            .0
            .ask(jobs, question, move |(trail, layout, buckets)| (layout.clone(), trail.draw(&layout, lanes, buckets)));
        let Some((_, picture)) = drawn.as_deref().filter(|(layout, _)| layout == placed.layout) else { return };

        let painter = ui.painter_at(scale.rect(placed.rect.y_range()));
        let y = |row: usize| {
            // Under the calls' names, where there is room.
            let down = placed.on_screen(placed.layout.rows[row].extent_at(0));
            (down.max - THICKNESS).max(down.center())
        };
        let (visible, mut mesh) = (placed.layout.indexes_in(&placed.visible()), Mesh::default());
        for (rim, colour) in [(1.0, colours.canvas), (0.0, colours.trail)] {
            for &(row, range) in picture.stretches.iter().filter(|(row, _)| visible.contains(row)) {
                let across = scale.span(range);
                let rect = Rect::from_x_y_ranges(across.min..=across.max.max(across.min + 2.0), Rangef::point(y(row)));
                mesh.add_colored_rect(rect.expand2(eframe::egui::vec2(rim, THICKNESS / 2.0 + rim)), colour);
            }
        }
        painter.add(mesh);
        for join in &picture.joins {
            painter.line_segment(join.map(|(row, time)| pos2(scale.x(time), y(row))), (1.5, colours.trail));
        }
        if let Some((lane, range)) = focus.place.map(|place| trail.places[place])
            && let Some(row) = placed.rows().iter().rfind(|row| row.lanes.contains(&lane.0))
        {
            let rect = Rect::from_x_y_ranges(scale.span(range), placed.on_screen(row.extent_at(0)));
            painter.rect_stroke(rect, 0, (2.0, colours.trail), StrokeKind::Middle);
        }
    }
}
