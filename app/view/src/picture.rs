//! What the timeline's strips show: pixels, and boxes for what is wide enough to have edges.
//!
//! A crowded moment shows all that happens in it by share of time, so the picture is true at any zoom. A tall strip
//! stacks the classes like a bar chart, because blue and orange would mix to grey. Other strips are heat maps.

use std::ops::Range;

use raceway_core::query::{BucketTimes, Buckets};
use raceway_core::{Class, Grain, LaneId, Nanos, RoutineId, TimeRange};
use rayon::prelude::*;

use crate::palette::Colour;
use crate::scene::{Colouring, Scene};

/// A moment with any of the lit routine in it is at least this much its colour.
const LEAST_LIT: f32 = 0.4;
/// A moment with anything in it is at least this much coloured, so that a short call in a long pause can be seen.
const LEAST_OPACITY: f32 = 0.16;
const LEAST_STACKED_HEIGHT: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Strip {
    /// The innermost routines of one lane, or the mean of several.
    Innermost(Range<u32>),
    /// One level of a lane's stack.
    Depth(LaneId, u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PictureRequest {
    /// Each with its height in pixels.
    pub strips: Vec<(Strip, usize)>,
    pub buckets: Buckets,
    /// What lasts this long gets a box. `None` where the strips are too thin for boxes.
    pub least_box_ns: Option<Nanos>,
    pub colouring: Colouring,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StripPicture {
    /// One or more rows from the top, each with a pixel for each bucket.
    pub pixels: Vec<[u8; 4]>,
    /// Later ones are drawn over earlier ones.
    pub boxes: Vec<(RoutineId, TimeRange)>,
}

/// A picture for each strip of the request.
pub fn draw(scene: &Scene, request: &PictureRequest) -> Vec<StripPicture> {
    let colours = scene.looks.iter().map(|&look| scene.colour(look, request.colouring)).collect();
    let painter = Painter { scene, request, colours, lit: scene.looks.iter().position(|look| look.is_lit) };
    let one_stack = |(one, _): &(Strip, usize), (next, _): &(Strip, usize)| match (one, next) {
        (Strip::Depth(lane, depth), Strip::Depth(next_lane, next_depth)) => {
            lane == next_lane && depth + 1 == *next_depth
        }
        _ => false,
    };
    let pictures = request.strips.par_chunk_by(one_stack).flat_map_iter(|strips| match &strips[0] {
        (Strip::Innermost(lanes), height) => vec![painter.innermost(lanes.clone(), *height)],
        &(Strip::Depth(lane, depth), _) => painter.stack(lane, depth..depth + strips.len() as u32),
    });
    let mut pictures: Vec<_> = pictures.collect();
    pictures.iter_mut().for_each(|strip| strip.boxes.retain(|&(routine, _)| !scene.look_of(routine).shade.is_hidden));
    pictures
}

struct Painter<'a> {
    scene: &'a Scene,
    request: &'a PictureRequest,
    /// By category.
    colours: Vec<Colour>,
    lit: Option<usize>,
}

impl Painter<'_> {
    fn innermost(&self, lanes: Range<u32>, height: usize) -> StripPicture {
        let (index, buckets) = (&self.scene.index, self.request.buckets);
        let lanes: Vec<_> = lanes.map(LaneId).collect();
        let times = index.innermost(&lanes, buckets);
        let is_stacked = height >= LEAST_STACKED_HEIGHT && !matches!(index.layer().grain(lanes[0]), Grain::Bins(_));
        let mixed = || times.iter().map(|times| self.mix(times, times.iter().sum())).collect();
        let pixels = if is_stacked { self.stacked(&times, height) } else { mixed() };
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

    fn stacked(&self, times: &BucketTimes, height: usize) -> Vec<[u8; 4]> {
        let width = times.buckets.count();
        let mut pixels = vec![[0; 4]; width * height];
        let mut column = vec![Colour::default(); height];
        for (bucket, times) in times.iter().enumerate() {
            column.fill(Colour::default());
            let mut top = 0.0;
            for (colour, share) in self.parts(times).into_iter().filter(|(colour, _)| colour.opacity() > 0.0) {
                let (bottom, thickness) = (top, share * height as f32);
                top += if bottom == 0.0 { thickness.max(1.0) } else { thickness };
                for (level, pixel) in column.iter_mut().enumerate().take(top.ceil() as usize).skip(bottom as usize) {
                    *pixel = pixel.plus(colour.faded(top.min(level as f32 + 1.0) - bottom.max(level as f32)));
                }
            }
            column.iter().rev().enumerate().for_each(|(row, colour)| pixels[row * width + bucket] = colour.bytes());
        }
        pixels
    }

    /// The colour and share of the lit routine, then of the rest of each class.
    fn parts(&self, times: &[f64]) -> [(Colour, f32); 1 + Class::ALL.len()] {
        let scale = 1.0 / times.iter().sum::<f64>().max(1.0);
        let mut parts = [(Colour::default(), 0.0); _];
        for ((time, colour), look) in times.iter().zip(&self.colours).zip(&self.scene.looks) {
            let class = if look.shade.is_hidden { Class::Idle } else { look.shade.class };
            let (sum, share) = &mut parts[if look.is_lit { 0 } else { 1 + class as usize }];
            *sum = sum.plus(colour.faded((time * scale) as f32));
            *share += (time * scale) as f32;
        }
        let mut parts = parts.map(|(sum, share)| (if share > 0.0 { sum.faded(1.0 / share) } else { sum }, share));
        if parts[0].1 > 0.0 {
            parts[0].1 = parts[0].1.max(LEAST_LIT / 2.0);
        }
        parts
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
