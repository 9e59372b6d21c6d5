//! What the timeline's strips show: a row of pixels each, and boxes for what is wide enough to have edges.
//!
//! A pixel mixes the colours of all that happens in it by their share of its time, so the picture is true at any zoom.

use std::ops::Range;

use raceway_core::query::Buckets;
use raceway_core::{LaneId, Nanos, RoutineId, TimeRange};
use rayon::prelude::*;

use crate::palette::Colour;
use crate::scene::{Colouring, Scene};

/// A pixel with any of the lit routine in it is at least this much its colour.
const LEAST_LIT: f32 = 0.7;
/// A pixel with anything in it is at least this opaque, so that a short call in a long pause can be seen.
const LEAST_OPACITY: f32 = 0.16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Strip {
    /// The innermost routines of one lane, or the mean of several.
    Innermost(Range<u32>),
    /// One level of a lane's stack.
    Depth(LaneId, u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PictureRequest {
    pub strips: Vec<Strip>,
    pub buckets: Buckets,
    /// What lasts this long gets a box. `None` where the strips are too thin for boxes.
    pub least_box_ns: Option<Nanos>,
    pub colouring: Colouring,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StripPicture {
    /// By bucket.
    pub pixels: Vec<[u8; 4]>,
    /// Later ones are drawn over earlier ones.
    pub boxes: Vec<(RoutineId, TimeRange)>,
}

/// A picture for each strip of the request.
pub fn draw(scene: &Scene, request: &PictureRequest) -> Vec<StripPicture> {
    let colours = scene.looks.iter().map(|&look| scene.colour(look, request.colouring)).collect();
    let painter = Painter { scene, request, colours, lit: scene.looks.iter().position(|look| look.is_lit) };
    let one_stack = |one: &Strip, next: &Strip| match (one, next) {
        (Strip::Depth(lane, depth), Strip::Depth(next_lane, next_depth)) => {
            lane == next_lane && depth + 1 == *next_depth
        }
        _ => false,
    };
    let pictures = request.strips.par_chunk_by(one_stack).flat_map_iter(|strips| match &strips[0] {
        Strip::Innermost(lanes) => vec![painter.innermost(lanes.clone())],
        &Strip::Depth(lane, depth) => painter.stack(lane, depth..depth + strips.len() as u32),
    });
    pictures.collect()
}

struct Painter<'a> {
    scene: &'a Scene,
    request: &'a PictureRequest,
    /// By category.
    colours: Vec<Colour>,
    lit: Option<usize>,
}

impl Painter<'_> {
    fn innermost(&self, lanes: Range<u32>) -> StripPicture {
        let (index, buckets) = (&self.scene.index, self.request.buckets);
        let lanes: Vec<_> = lanes.map(LaneId).collect();
        let pixels = index.innermost(&lanes, buckets).iter().map(|times| self.mix(times, times.iter().sum())).collect();
        let mut boxes = Vec::new();
        if let (&[lane], Some(least_ns)) = (&lanes[..], self.request.least_box_ns) {
            boxes.extend(
                index.layer().track(lane).into_iter().flat_map(|t| t.long_stretches(buckets.range(), least_ns)),
            );
            boxes.extend(self.unrecorded(lane, least_ns));
        }
        StripPicture { pixels, boxes }
    }

    fn stack(&self, lane: LaneId, depths: Range<u32>) -> Vec<StripPicture> {
        let (index, buckets) = (&self.scene.index, self.request.buckets);
        let mut strips = vec![StripPicture::default(); depths.len()];
        for times in index.by_depth(lane, depths.clone(), buckets).iter() {
            for (strip, times) in strips.iter_mut().zip(times.chunks_exact(index.category_count())) {
                strip.pixels.push(self.mix(times, buckets.width_ns() as f64));
            }
        }
        if let Some((track, least_ns)) = index.layer().track(lane).zip(self.request.least_box_ns) {
            for span in track.long_spans(buckets.range(), least_ns).iter().filter(|span| depths.contains(&span.depth)) {
                strips[(span.depth - depths.start) as usize].boxes.push((span.routine, span.range));
            }
            strips[0].boxes.extend(self.unrecorded(lane, least_ns));
        }
        strips
    }

    fn unrecorded(&self, lane: LaneId, least_ns: Nanos) -> impl Iterator<Item = (RoutineId, TimeRange)> {
        let ranges = self.scene.index.run().lane(lane).unrecorded_in(self.request.buckets.range());
        ranges.filter(move |range| range.duration() >= least_ns).map(|range| (RoutineId::UNRECORDED, range))
    }

    fn mix(&self, times: &[f64], total: f64) -> [u8; 4] {
        let scale = 1.0 / total.max(1.0) as f32;
        let parts = times.iter().zip(&self.colours).map(|(&time, colour)| colour.faded(time as f32 * scale));
        let mixed = parts.fold(Colour::default(), Colour::plus);
        let shown = match self.lit {
            Some(lit) if times[lit] > 0.0 => self.colours[lit].faded(LEAST_LIT).plus(mixed.faded(1.0 - LEAST_LIT)),
            None if mixed.opacity() > 0.0 => mixed.faded((LEAST_OPACITY / mixed.opacity()).max(1.0)),
            _ => mixed,
        };
        shown.bytes()
    }
}
