//! A page as SVG. Text stays text, so that it can be searched and edited.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::page::{Anchor, Page, Rect, Shape, on_paper};
use crate::raster;

/// Texts are measured in the first. The next are narrower, so they fit too.
const FONTS: &str = "Inter, Helvetica, Arial, 'Liberation Sans', sans-serif";

pub fn write(page: &Page) -> String {
    let Page { width, height, .. } = page;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" \
         height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-family=\"{FONTS}\" xml:space=\"preserve\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n"
    );
    svg.extend(page.shapes.iter().map(element));
    svg + "</svg>\n"
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Rects(rects, colour) => {
            format!("<path fill=\"{}\" d=\"{}\"/>\n", hex(*colour), rects.iter().map(outline).collect::<String>())
        }
        Shape::Image(rect, image) => format!(
            "<image x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" \
             image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" \
             xlink:href=\"data:image/png;base64,{}\"/>\n",
            rect.across.start,
            rect.down.start,
            rect.width(),
            rect.height(),
            BASE64_STANDARD.encode(raster::encode(image, None))
        ),
        Shape::Text { text, x, baseline, anchor, style } => format!(
            "<text x=\"{}\" y=\"{}\" font-size=\"{}\" font-weight=\"{}\" fill=\"{}\"{}>{}</text>\n",
            rounded(*x),
            rounded(*baseline),
            style.size,
            style.weight.number(),
            hex(on_paper(style.colour)),
            match anchor {
                Anchor::Start => "",
                Anchor::Middle => " text-anchor=\"middle\"",
                Anchor::End => " text-anchor=\"end\"",
            },
            escaped(text)
        ),
    }
}

fn outline(Rect { across, down }: &Rect) -> String {
    let [left, right, top, bottom] = [across.start, across.end, down.start, down.end].map(rounded);
    format!("M{left} {top}H{right}V{bottom}H{left}z")
}

fn rounded(points: f32) -> f32 {
    (points * 10.0).round() / 10.0
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Of a text that has no control codes. XML has no way to write the last two characters of the first plane.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
