//! The lanes of a timeline: one image of time shares, with boxes on top for what is wide enough to have edges.

use std::collections::BTreeMap;
use std::ops::Range;

use raceway_core::RoutineId;
use raceway_view::layout::RowKind;
use raceway_view::palette::Colour;
use raceway_view::picture::{self, PictureRequest, StripPicture};
use rayon::prelude::*;

use crate::page::{Anchor, Image, LABEL, PAPER, Page, Rect, Shape, Style, WEAK_INK, on_paper};
use crate::panel::Subject;
use crate::rows::Rows;
use crate::scale::Scale;

const LEAST_BOX_WIDTH: f32 = 3.0;
const LEAST_BOX_HEIGHT: f64 = 6.0;
const EDGE_WIDTH: f32 = 0.5;
const LABEL_PADDING: f32 = 3.0;

pub struct Strips {
    request: PictureRequest,
    /// Each with its vertical extent among the rows.
    pictures: Vec<(StripPicture, Range<f64>)>,
    pixels_per_point: f32,
}

impl Strips {
    pub fn new(subject: &Subject, rows: &Rows, scale: &Scale, pixels_per_point: f32) -> Self {
        let is_thin = rows.0.iter().any(|row| row.kind == RowKind::Band && row.height < LEAST_BOX_HEIGHT);
        let (strips, extents): (Vec<_>, Vec<_>) = rows.0.iter().flat_map(|row| row.strips(&(0.0..f64::MAX))).unzip();
        let heights = extents.iter().map(|extent| (extent.end - extent.start).round() as usize);
        let request = PictureRequest {
            strips: strips.into_iter().zip(heights).collect(),
            // A bucket narrower than a pixel could fall between two, and take a lit call with it.
            buckets: scale.buckets(subject.range(), 1.0),
            least_box_ns: (!is_thin).then(|| scale.nanos(LEAST_BOX_WIDTH)),
            colouring: subject.panel.colouring,
        };
        let pictures = picture::draw(&subject.scene, &request).into_iter().zip(extents).collect();
        Self { request, pictures, pixels_per_point }
    }

    pub fn draw(&self, page: &mut Page, subject: &Subject, scale: &Scale, down: Range<f32>) {
        let across = scale.span(subject.range());
        let area = Rect::new(across.start.round()..across.end.round().max(across.start.round() + 1.0), down);
        page.shapes.push(Shape::Image(area.clone(), self.image(subject, scale, &area)));

        let mut boxes = BTreeMap::<RoutineId, Vec<Rect>>::new();
        for (picture, extent) in &self.pictures {
            let [top, bottom] = [extent.start, extent.end].map(|y| area.down.start + y.round() as f32);
            for &(routine, range) in &picture.boxes {
                let across = scale.span(range.clipped(subject.range()));
                boxes.entry(routine).or_default().push(Rect::new(across, top..bottom));
            }
        }
        // Unrecorded time has the lowest id, and lies over the calls that are open during it.
        for (&routine, rects) in boxes.iter().rev() {
            draw_boxes(page, rects, &subject.name(routine), subject.colour(routine));
        }
    }

    /// A row of pixels for each point. Strips that are thinner share them.
    fn image(&self, subject: &Subject, scale: &Scale, area: &Rect) -> Image {
        let (width, buckets) = ((area.width() * self.pixels_per_point).round() as usize, self.request.buckets);
        let bucket_of = |column: usize| {
            let time = scale.time_at(area.across.start + (column as f32 + 0.5) / self.pixels_per_point);
            buckets.holding(time.min(subject.range().end - 1).max(subject.range().start)).unwrap_or_default()
        };
        let columns: Vec<_> = (0..width).map(bucket_of).collect();
        let mut pixels = vec![[0; 3]; width * area.height() as usize];
        pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
            let (y, mut mixed) = (y as f64, vec![Colour::default(); buckets.count()]);
            let first = self.pictures.partition_point(|(_, extent)| extent.end <= y);
            for (picture, extent) in self.pictures[first..].iter().take_while(|(_, extent)| extent.start < y + 1.0) {
                let cover = (extent.end.min(y + 1.0) - extent.start.max(y)) as f32;
                let levels = picture.pixels.len() / buckets.count();
                let level = ((y + 0.5 - extent.start) / (extent.end - extent.start) * levels as f64) as usize;
                for (sum, pixel) in mixed.iter_mut().zip(&picture.pixels[level.min(levels - 1) * buckets.count()..]) {
                    *sum = sum.plus(Colour(pixel.map(f32::from)).faded(cover));
                }
            }
            let colours: Vec<_> = mixed.into_iter().map(on_paper).collect();
            row.iter_mut().zip(&columns).for_each(|(pixel, &bucket)| *pixel = colours[bucket]);
        });
        Image { width, pixels }
    }
}

fn draw_boxes(page: &mut Page, rects: &[Rect], name: &str, colour: Colour) {
    page.fill(rects.iter().cloned(), colour);
    let edge = |rect: &Rect| Rect::new(rect.across.start..rect.across.start + EDGE_WIDTH, rect.down.clone());
    page.fill(rects.iter().filter(|rect| rect.width() >= LEAST_BOX_WIDTH).map(edge), colour.faded(0.3));
    let ink = match colour {
        _ if colour.opacity() < 1.0 => WEAK_INK,
        _ if colour.is_light() => LABEL.colour,
        _ => PAPER,
    };
    let style = Style { size: 10.5, colour: ink, ..LABEL };
    for Rect { across, down } in rects.iter().filter(|rect| rect.height() >= style.size + 1.0) {
        let room = Rect::new(across.start + LABEL_PADDING..across.end - LABEL_PADDING, down.clone());
        page.write(name, room, Anchor::Middle, style);
    }
}
