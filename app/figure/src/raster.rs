//! A page as PNG.

use skrifa::outline::OutlinePen;
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Transform};

use crate::page::{Image, Page, Rect, Shape, on_paper};

/// Of a screen, at 96 to the inch.
const POINTS_PER_METRE: f32 = 96.0 / 0.0254;

pub fn write(page: &Page, pixels_per_point: f32) -> Vec<u8> {
    let [width, height] = [page.width, page.height].map(|points| (points * pixels_per_point).round() as u32);
    let mut pixmap = Pixmap::new(width, height).expect("a page has margins, and limits");
    pixmap.fill(Color::WHITE);
    let mut canvas = Canvas { pixmap, pixels_per_point };
    for shape in &page.shapes {
        match shape {
            Shape::Rects(rects, colour) => rects.iter().for_each(|rect| canvas.fill(rect, |_, _| *colour)),
            Shape::Image(rect, image) => canvas.fill(rect, |across, down| {
                image.pixels
                    [(down * image.height() as f32) as usize * image.width + (across * image.width as f32) as usize]
            }),
            Shape::Text { text, x, baseline, anchor, style } => {
                let mut x = x - page.width_of(text, *style) * anchor.share();
                for (glyph, advance) in page.font.glyphs(text, style.weight) {
                    let mut pen = Pen(PathBuilder::new());
                    page.font.trace(glyph, style.weight, style.size * pixels_per_point, &mut pen);
                    canvas.fill_glyph(pen, x, *baseline, on_paper(style.colour));
                    x += advance * style.size;
                }
            }
        }
    }
    let pixels = canvas.pixmap.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    encode(&Image { width: width as usize, pixels }, Some(pixels_per_point))
}

/// With `pixels_per_point`, the file says how large it is on paper.
pub fn encode(image: &Image, pixels_per_point: Option<f32>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    // Most rows repeat the one above.
    encoder.set_filter(png::Filter::Up);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let per_metre = pixels_per_point.map(|density| (density * POINTS_PER_METRE).round() as u32);
    encoder.set_pixel_dims(per_metre.map(|xppu| png::PixelDimensions { xppu, yppu: xppu, unit: png::Unit::Meter }));
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(image.pixels.as_flattened()));
    written.expect("an image has whole rows, and memory takes any bytes");
    file
}

struct Canvas {
    pixmap: Pixmap,
    pixels_per_point: f32,
}

impl Canvas {
    /// Colours the pixels whose centres lie in `rect`, so that edges are sharp and neighbours meet. `colour_at` gets
    /// their places in it, from 0 to 1.
    fn fill(&mut self, rect: &Rect, colour_at: impl Fn(f32, f32) -> [u8; 3]) {
        let (width, height) = (self.pixmap.width() as usize, self.pixmap.height() as usize);
        let edge = |points: f32, limit: usize| ((points * self.pixels_per_point).round() as usize).min(limit);
        let columns = edge(rect.across.start, width)..edge(rect.across.end, width);
        let rows = edge(rect.down.start, height)..edge(rect.down.end, height);
        let pixels = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for (y, row) in rows.clone().enumerate() {
            let down = (y as f32 + 0.5) / rows.len() as f32;
            for (x, pixel) in pixels[row * width..][columns.clone()].iter_mut().enumerate() {
                pixel[..3].copy_from_slice(&colour_at((x as f32 + 0.5) / columns.len() as f32, down));
            }
        }
    }

    fn fill_glyph(&mut self, Pen(outline): Pen, x: f32, baseline: f32, [red, green, blue]: [u8; 3]) {
        let Some(path) = outline.finish() else { return };
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, 255);
        let (x, y) = (x * self.pixels_per_point, (baseline * self.pixels_per_point).round());
        self.pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::from_row(1.0, 0.0, 0.0, -1.0, x, y), None);
    }
}

struct Pen(PathBuilder);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.0.quad_to(control_x, control_y, x, y);
    }

    fn curve_to(&mut self, first_x: f32, first_y: f32, second_x: f32, second_y: f32, x: f32, y: f32) {
        self.0.cubic_to(first_x, first_y, second_x, second_y, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
