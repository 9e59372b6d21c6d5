//! Paints messages over the lanes, and finds the one under the pointer.

use std::ops::Range;
use std::sync::Arc;

use eframe::egui::{self, Color32, ColorImage, Mesh, Painter, Pos2, Rangef, Response, Shape, Stroke};
use eframe::egui::{TextureHandle, TextureOptions, Ui, pos2};
use raceway_core::{LayerId, LinkKind, TimeRange};
use raceway_view::arrows::{Arrow, ArrowRequest, Arrows};
use raceway_view::layout::Layout;
use raceway_view::{names, units};

use super::Shared;
use super::lanes::Placed;
use crate::action::{Actions, RunAction};
use crate::jobs::{Query, Same};
use crate::run::Focus;
use crate::{theme, widgets};

const DENSITY_WIDTH: f32 = 1.5;
const DENSITY_HEIGHT: f32 = 3.0;
/// How near the pointer must be to an arrow.
const REACH: f32 = 3.0;

/// With the layout whose rows it is about.
type Answer = (Same<Layout>, Picture);

#[derive(Default)]
pub struct ArrowLayer(Query<(Same<Layout>, LayerId, ArrowRequest), Answer>);

enum Picture {
    Few(Vec<Arrow>),
    /// A row of texels for each of these rows of the layout.
    Crowded(Range<usize>, TextureHandle, TimeRange),
}

impl ArrowLayer {
    /// Returns whether the pointer is on an arrow.
    pub fn ui(&mut self, ui: &Ui, placed: Placed, shared: &Shared, response: &Response, actions: &mut Actions) -> bool {
        let (focus, colours) = (shared.focus, theme::colours(ui));
        let painter = ui.painter_at(shared.scale.rect(placed.rect.y_range()));
        let picture = shared.choices.shows_arrows.then(|| self.ask(ui, placed, shared)).flatten();
        let pointer = response.hover_pos().filter(|&pointer| placed.rect.contains(pointer) && !response.dragged());
        let mut pointed = None;
        match picture.as_deref().filter(|(layout, _)| layout == placed.layout).map(|(_, picture)| picture) {
            Some(Picture::Few(arrows)) => {
                let view = shared.scale.viewport.range();
                let has_end_in_view =
                    |arrow: &&Arrow| view.contains(arrow.message.sent) || view.contains(arrow.message.received);
                let lines = arrows.iter().filter(has_end_in_view).map(|arrow| (arrow, ends(arrow, placed, shared)));
                lines
                    .clone()
                    .for_each(|(_, ends)| paint(&painter, ends, 1.0, colours.text.gamma_multiply(0.8), colours.canvas));
                let near = lines.filter_map(|(arrow, ends)| Some((arrow, ends, distance(pointer?, ends))));
                pointed = near.filter(|near| near.2 <= REACH).min_by(|one, other| one.2.total_cmp(&other.2));
            }
            Some(Picture::Crowded(rows, texture, range)) => {
                let mut mesh = Mesh::with_texture(texture.id());
                for (index, row) in
                    placed.layout.rows[rows.clone()].iter().enumerate().filter(|(_, row)| !row.is_heading())
                {
                    let down = placed.on_screen(row.extent_at(0));
                    let down = Rangef::new(down.min, down.min + DENSITY_HEIGHT.min((down.span() / 3.0).ceil()));
                    shared.scale.add_texels(&mut mesh, texture, *range, index..index + 1, down, focus.run().extent);
                }
                mesh.vertices.iter_mut().for_each(|vertex| vertex.color = colours.text);
                painter.add(mesh);
            }
            None => {}
        }

        let selected = focus.message.and_then(|story| {
            let rows = [placed.layout.row_of(story.message.from)?, placed.layout.row_of(story.message.to)?];
            Some(Arrow::new(story.message, None, rows, story.calls))
        });
        selected
            .into_iter()
            .for_each(|arrow| paint(&painter, ends(&arrow, placed, shared), 2.0, colours.text, colours.canvas));
        let Some((arrow, ends, _)) = pointed else { return false };
        paint(&painter, ends, 2.0, colours.text, colours.canvas);
        widgets::tooltip(response, |ui| describe(ui, focus, arrow));
        actions.extend((response.clicked() && arrow.link.is_none()).then_some(RunAction::SelectMessage(arrow.message)));
        true
    }

    fn ask(&mut self, ui: &Ui, placed: Placed, shared: &Shared) -> Option<Arc<Answer>> {
        let (focus, context, run) = (shared.focus, ui.ctx().clone(), shared.focus.same_run());
        let request = ArrowRequest {
            buckets: shared.scale.texture_buckets(ui, DENSITY_WIDTH, run.extent),
            rows: placed.layout.indexes_in(&placed.visible()),
            lanes: focus.scope().lanes,
        };
        self.0.ask(shared.jobs, (placed.layout.clone(), focus.drawn_layer, request), move |(layout, layer, request)| {
            let picture = match Arrows::new(&run, run.layer(layer), &layout, &request) {
                Arrows::Few(arrows) => Picture::Few(arrows),
                Arrows::Crowded { rows, counts } => {
                    let texture = density(&context, [request.buckets.count(), rows.len()], &counts);
                    Picture::Crowded(rows, texture, request.buckets.range())
                }
            };
            (layout, picture)
        })
    }
}

/// White, and the more opaque the higher the count, on a logarithmic scale.
fn density(context: &egui::Context, size: [usize; 2], counts: &[u32]) -> TextureHandle {
    let highest = (counts.iter().copied().max().unwrap_or(0).max(2) as f32).ln();
    let opacity = |count: u32| if count == 0 { 0.0 } else { 0.3 + 0.35 * (count as f32).ln() / highest };
    let pixels = counts.iter().map(|&count| Color32::WHITE.gamma_multiply(opacity(count))).collect();
    context.load_texture("messages", ColorImage::new(size, pixels), TextureOptions::NEAREST)
}

/// The part of an arrow that is in view. Its real ends can be too far out for `f32`.
fn ends(Arrow { message, heights, .. }: &Arrow, placed: Placed, Shared { scale, .. }: &Shared) -> [Pos2; 2] {
    let (width, top) = (f64::from(scale.across.span()), f64::from(placed.rect.top()) - placed.visible().start);
    let xs = [message.sent, message.received].map(|time| scale.viewport.position_of(time) * width);
    let ys = heights.map(|height| top + height);
    let reach = |values: [f64; 2], low: f64, high: f64| {
        let [from, to] = [low - 20.0, high + 20.0].map(|edge| (edge - values[0]) / (values[1] - values[0]));
        if values[0] == values[1] { [0.0, 1.0] } else { [from.min(to), from.max(to)] }
    };
    let [across, down] = [reach(xs, 0.0, width), reach(ys, placed.rect.top().into(), placed.rect.bottom().into())];
    let first = across[0].max(down[0]).clamp(0.0, 1.0);
    [first, across[1].min(down[1]).clamp(first, 1.0)].map(|part| {
        let [x, y] = [xs, ys].map(|[from, to]| (from + part * (to - from)) as f32);
        pos2(scale.across.min + x, y)
    })
}

/// With a rim, so that it shows on any colour.
fn paint(painter: &Painter, [from, to]: [Pos2; 2], width: f32, colour: Color32, rim: Color32) {
    let along = (to - from).normalized() * (4.0 + 2.0 * width);
    painter.line_segment([from, to], (width + 1.5, rim.gamma_multiply(0.45)));
    painter.line_segment([from, to - along / 2.0], (width, colour));
    let head = vec![to, to - along + along.rot90() * 0.45, to - along - along.rot90() * 0.45];
    painter.add(Shape::convex_polygon(head, colour, Stroke::NONE));
}

fn distance(pointer: Pos2, [from, to]: [Pos2; 2]) -> f32 {
    let part = (pointer - from).dot(to - from) / (to - from).length_sq().max(1.0);
    pointer.distance(from.lerp(to, part.clamp(0.0, 1.0)))
}

fn describe(ui: &mut Ui, focus: &Focus, Arrow { message, link, .. }: &Arrow) {
    ui.heading(match link {
        None => "Message",
        Some(LinkKind::WakeUp) => "Wake-up",
        Some(LinkKind::Migration) => "Migration",
        Some(LinkKind::Steal) => "Steal",
    });
    widgets::pair(ui, None, "From", &names::lane(focus.run(), message.from));
    widgets::pair(ui, None, "To", &names::lane(focus.run(), message.to));
    if link.is_none() {
        widgets::pair(ui, None, "Size", &units::bytes(message.bytes));
        widgets::pair(ui, None, "Latency", &units::duration(message.latency()));
    }
}
