//! The plain shapes that a figure consists of, in points from its top left corner.

use std::ops::Range;

use raceway_view::names::printable;
use raceway_view::palette::Colour;

use crate::font::{Font, Weight};

pub const PAPER: Colour = Colour([255.0; 4]);
pub const INK: Colour = Colour([29.0, 33.0, 41.0, 255.0]);
pub const WEAK_INK: Colour = Colour([85.0, 93.0, 107.0, 255.0]);
pub const RULE: Colour = Colour([216.0, 220.0, 227.0, 255.0]);

pub const TITLE: Style = Style { size: 13.0, weight: Weight::Bold, colour: INK };
pub const HEADING: Style = Style { size: 11.5, ..TITLE };
pub const LABEL: Style = Style { weight: Weight::Regular, ..HEADING };
pub const NOTE: Style = Style { size: 11.0, colour: WEAK_INK, ..LABEL };

/// From one line of text to the next.
pub const LINE_HEIGHT: f32 = 18.0;

#[derive(Clone, Debug)]
pub struct Rect {
    pub across: Range<f32>,
    pub down: Range<f32>,
}

impl Rect {
    pub fn new(across: Range<f32>, down: Range<f32>) -> Self {
        Self { across, down }
    }

    pub fn width(&self) -> f32 {
        self.across.end - self.across.start
    }

    pub fn height(&self) -> f32 {
        self.down.end - self.down.start
    }

    pub fn middle(&self) -> f32 {
        self.down.start.midpoint(self.down.end)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub size: f32,
    pub weight: Weight,
    pub colour: Colour,
}

/// Which part of a text lies at its `x`.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    /// How much of a text's width lies before `x`.
    pub fn share(self) -> f32 {
        f32::from(self as u8) / 2.0
    }
}

/// Opaque pixels, row by row.
pub struct Image {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }
}

pub enum Shape {
    /// Filled as one, so that no seam shows between neighbours.
    Rects(Vec<Rect>, [u8; 3]),
    Image(Rect, Image),
    Text {
        text: String,
        x: f32,
        baseline: f32,
        anchor: Anchor,
        style: Style,
    },
}

pub struct Page {
    pub width: f32,
    pub height: f32,
    /// Later ones lie over earlier ones.
    pub shapes: Vec<Shape>,
    pub font: Font,
}

/// What a colour looks like on the paper. Opaque shapes print well, and look the same in every viewer.
pub fn on_paper(colour: Colour) -> [u8; 3] {
    let [red, green, blue, _] = colour.plus(PAPER.faded((1.0 - colour.opacity()).max(0.0))).bytes();
    [red, green, blue]
}

impl Page {
    pub fn new(width: f32) -> Self {
        Self { width, height: 0.0, shapes: Vec::new(), font: Font::new() }
    }

    /// Makes the page taller, and returns the new part.
    pub fn add_row(&mut self, height: f32) -> Range<f32> {
        self.height += height;
        self.height - height..self.height
    }

    pub fn fill(&mut self, rects: impl IntoIterator<Item = Rect>, colour: Colour) {
        let rects: Vec<_> = rects.into_iter().filter(|rect| rect.width() > 0.0 && rect.height() > 0.0).collect();
        if !rects.is_empty() {
            self.shapes.push(Shape::Rects(rects, on_paper(colour)));
        }
    }

    pub fn width_of(&self, text: &str, style: Style) -> f32 {
        self.font.width(&printable(text), style.weight) * style.size
    }

    /// Writes a line in the middle of `room`'s height, cut short if it is too wide.
    pub fn write(&mut self, text: &str, room: Rect, anchor: Anchor, style: Style) {
        if let Some(text) = self.font.fitted(&printable(text), style.weight, room.width() / style.size) {
            let x = room.across.start + room.width() * anchor.share();
            self.shapes.push(Shape::Text { text, x, baseline: room.middle() + 0.36 * style.size, anchor, style });
        }
    }
}
