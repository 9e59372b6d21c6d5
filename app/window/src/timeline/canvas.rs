//! Paints the strips of the lanes. Their picture is made in the background; until the next one is ready, the last one
//! is stretched to the view.

use std::collections::HashMap;
use std::ops::Range;

use eframe::egui::{self, Align, Color32, ColorImage, Mesh, Painter, Rect, TextureHandle, TextureOptions, Ui};
use raceway_core::{RoutineId, TimeRange};
use raceway_view::layout::RowKind;
use raceway_view::names;
use raceway_view::palette::Colour;
use raceway_view::picture::{PictureRequest, Strip, draw};
use raceway_view::scene::Scene;

use super::Shared;
use super::lanes::Placed;
use crate::jobs::{Query, Same};
use crate::theme::{self, color32};
use crate::widgets;

const LEAST_BOX_WIDTH: f32 = 3.0;
const LEAST_BOX_HEIGHT: f64 = 6.0;
const LEAST_LABEL_SIZE: egui::Vec2 = egui::vec2(16.0, 12.0);
/// Strips this far above and below the view are drawn too, so that scrolling a little shows no blanks.
const SCROLL_MARGIN: f64 = 96.0;

#[derive(Default)]
pub struct Canvas {
    picture: Query<(Same<Scene>, PictureRequest), Picture>,
}

struct Picture {
    /// The strips, one under another.
    texture: TextureHandle,
    range: TimeRange,
    strips: HashMap<Strip, DrawnStrip>,
    /// The colour and label of the routines in boxes.
    routines: HashMap<RoutineId, (Colour, String)>,
}

struct DrawnStrip {
    texel_rows: Range<usize>,
    boxes: Vec<(RoutineId, TimeRange)>,
}

impl Canvas {
    pub fn ui(&mut self, ui: &Ui, placed: Placed, shared: &Shared) {
        let context = ui.ctx().clone();
        let question = (shared.drawn.clone(), request(ui, placed, shared));
        let make = move |(scene, request): (Same<Scene>, _)| Picture::new(&scene, request, &context);
        let Some(picture) = self.picture.ask(shared.jobs, question, make) else {
            let (room, colour) = (shared.scale.rect(placed.rect.y_range()), theme::colours(ui).weak_text);
            return widgets::fitted_text(ui.painter(), room, Align::Center, "Working…", theme::bold(13.0), colour);
        };

        let (scale, canvas) = (shared.scale, theme::colours(ui).canvas);
        let painter = ui.painter_at(scale.rect(placed.rect.y_range()));
        let (mut texels, mut boxes, mut labels) =
            (Mesh::with_texture(picture.texture.id()), Mesh::default(), Vec::new());
        for (strip, extent) in placed.rows().iter().flat_map(|row| row.strips(&placed.visible())) {
            let Some(drawn) = picture.strips.get(&strip) else { continue };
            let down = placed.on_screen(extent);
            scale.add_texels(
                &mut texels,
                &picture.texture,
                picture.range,
                drawn.texel_rows.clone(),
                down,
                shared.focus.run().extent,
            );
            for (routine, range) in &drawn.boxes {
                let across = scale.span(*range);
                let rect = Rect::from_x_y_ranges(across.min.round()..=across.max.round(), down);
                let (colour, label) = &picture.routines[routine];
                let fill = canvas.blend(color32(*colour));
                boxes.add_colored_rect(rect, fill);
                if rect.width() >= LEAST_BOX_WIDTH {
                    boxes.add_colored_rect(rect.with_max_x(rect.left() + 1.0), fill.lerp_to_gamma(canvas, 0.55));
                }
                let room = rect.intersect(scale.rect(down)).shrink2(egui::vec2(4.0, 0.0));
                if room.width() >= LEAST_LABEL_SIZE.x && room.height() >= LEAST_LABEL_SIZE.y {
                    labels.push((room, label, *colour));
                }
            }
        }
        painter.extend([texels.into(), boxes.into()]);
        for (room, label, colour) in labels {
            widgets::fitted_text(&painter, room, Align::Center, label, theme::small(), theme::text_on(ui, colour));
        }
        veil_unselected_lanes(ui, &painter, placed, shared);
    }
}

fn veil_unselected_lanes(ui: &Ui, painter: &Painter, placed: Placed, shared: &Shared) {
    let selected = &shared.focus.lanes;
    let mut veil = Mesh::default();
    for row in placed.rows().iter().filter(|row| !selected.is_empty() && !selected.contains_any(&row.lanes)) {
        let rect = shared.scale.rect(placed.on_screen(row.top..row.top + row.height));
        veil.add_colored_rect(rect, theme::colours(ui).canvas.gamma_multiply(0.6));
    }
    painter.add(veil);
}

fn request(ui: &Ui, placed: Placed, shared: &Shared) -> PictureRequest {
    let (scale, visible) = (shared.scale, placed.visible());
    let [top, bottom] = [visible.start, visible.end].map(|y| (y / SCROLL_MARGIN).round() * SCROLL_MARGIN);
    let near = top - SCROLL_MARGIN..bottom + SCROLL_MARGIN;
    let rows = placed.layout.rows_in(&near);
    let is_thin = rows.first().is_some_and(|row| row.kind == RowKind::Band && row.height < LEAST_BOX_HEIGHT);
    // A bucket narrower than a pixel could fall between two, and take a lit call with it.
    let pixel = if is_thin { 1.5 } else { 1.0 / scale.pixels_per_point };
    PictureRequest {
        strips: rows
            .iter()
            .flat_map(|row| row.strips(&near))
            .map(|(strip, y)| (strip, (y.end - y.start).round() as usize))
            .collect(),
        buckets: scale.texture_buckets(ui, pixel, shared.focus.run().extent),
        least_box_ns: (!is_thin).then(|| (scale.nanos(LEAST_BOX_WIDTH) as u64).next_power_of_two() as i64),
        colouring: shared.choices.colouring,
    }
}

impl Picture {
    fn new(scene: &Scene, request: PictureRequest, context: &egui::Context) -> Self {
        let drawn = draw(scene, &request);
        let pixels = drawn.iter().flat_map(|strip| &strip.pixels);
        let mut pixels: Vec<_> = pixels.map(|&[r, g, b, a]| Color32::from_rgba_premultiplied(r, g, b, a)).collect();
        let width = request.buckets.count();
        pixels.resize(pixels.len().max(width), Color32::TRANSPARENT);
        let size = [width, pixels.len() / width];

        let mut routines = HashMap::new();
        for &(id, _) in drawn.iter().flat_map(|strip| &strip.boxes) {
            let name = || names::short(&scene.index.layer().routine(id).name);
            routines.entry(id).or_insert_with(|| (scene.colour(scene.look_of(id), request.colouring), name()));
        }
        let mut next_row = 0;
        let strips = request.strips.into_iter().zip(drawn).map(|((strip, _), drawn)| {
            let texel_rows = next_row..next_row + drawn.pixels.len() / width;
            next_row = texel_rows.end;
            (strip, DrawnStrip { texel_rows, boxes: drawn.boxes })
        });
        Self {
            texture: context.load_texture("lanes", ColorImage::new(size, pixels), TextureOptions::NEAREST),
            range: request.buckets.range(),
            strips: strips.collect(),
            routines,
        }
    }
}
