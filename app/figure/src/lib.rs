//! Draws runs as SVG or PNG, from the same shapes as the window, with no display and no GUI library.
//!
//! [`Panel`]s are laid out as a page of plain shapes, which either format then writes. The number of shapes follows
//! the figure's size, not the runs'.

mod bars;
mod compose;
mod font;
mod legend;
mod page;
mod panel;
mod raster;
mod rows;
mod scale;
mod strips;
mod svg;
mod utilization;

use std::io::{Error, ErrorKind, Result};
use std::ops::RangeInclusive;
use std::path::Path;

pub use panel::Panel;

/// In points, which are the pixels of an ordinary screen. Values are kept within their limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    /// The height to fit the panels into. A few lanes take less, and call stacks or many panels can take more.
    pub height: u32,
    pub pixels_per_point: f32,
}

impl Size {
    pub const WIDTHS: RangeInclusive<u32> = 320..=4000;
    pub const HEIGHTS: RangeInclusive<u32> = 200..=4000;
    pub const PIXELS_PER_POINT: RangeInclusive<f32> = 1.0..=4.0;

    fn limited(self) -> Self {
        Self {
            width: self.width.clamp(*Self::WIDTHS.start(), *Self::WIDTHS.end()),
            height: self.height.clamp(*Self::HEIGHTS.start(), *Self::HEIGHTS.end()),
            pixels_per_point: self
                .pixels_per_point
                .clamp(*Self::PIXELS_PER_POINT.start(), *Self::PIXELS_PER_POINT.end()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    Svg,
    Png,
}

impl FileType {
    /// By the extension. The error is of the kind `InvalidInput`.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            _ => Err(Error::new(ErrorKind::InvalidInput, "its name must end in .png or .svg")),
        }
    }
}

/// The panels one under another. Several are on one time scale, each counted from its zero.
pub fn svg(panels: &[Panel], size: Size) -> String {
    svg::write(&compose::page(panels, size.limited()))
}

/// The same picture as [`svg`].
pub fn png(panels: &[Panel], size: Size) -> Vec<u8> {
    let size = size.limited();
    raster::write(&compose::page(panels, size), size.pixels_per_point)
}

pub fn file(panels: &[Panel], size: Size, file_type: FileType) -> Vec<u8> {
    match file_type {
        FileType::Svg => svg(panels, size).into_bytes(),
        FileType::Png => png(panels, size),
    }
}
