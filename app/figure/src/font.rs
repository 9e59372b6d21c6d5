//! The built-in font. Lengths are in ems.

use skrifa::charmap::Charmap;
use skrifa::instance::{Location, Size};
use skrifa::metrics::GlyphMetrics;
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, GlyphId, MetadataProvider};

/// A text is left out rather than cut to fewer characters than this.
const SHORTEST_CUT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Regular,
    Bold,
}

impl Weight {
    pub fn number(self) -> u16 {
        match self {
            Self::Regular => 400,
            Self::Bold => 600,
        }
    }
}

pub struct Font {
    face: FontRef<'static>,
    characters: Charmap<'static>,
    /// By weight.
    instances: [Location; 2],
    units_per_em: f32,
}

impl Font {
    pub fn new() -> Self {
        let face = FontRef::new(damascene_fonts_inter::INTER_VARIABLE).expect("the built-in font is whole");
        let instance = |weight: Weight| face.axes().location([("wght", f32::from(weight.number()))]);
        Self {
            characters: face.charmap(),
            instances: [Weight::Regular, Weight::Bold].map(instance),
            units_per_em: face.metrics(Size::unscaled(), &Location::default()).units_per_em.into(),
            face,
        }
    }

    /// Each character's glyph, and how far it moves the next one along.
    pub fn glyphs(&self, text: &str, weight: Weight) -> impl Iterator<Item = (GlyphId, f32)> {
        let metrics = GlyphMetrics::new(&self.face, Size::unscaled(), &self.instances[weight as usize]);
        text.chars().map(move |character| match self.characters.map(character) {
            Some(glyph) => (glyph, metrics.advance_width(glyph).unwrap_or_default() / self.units_per_em),
            // An SVG viewer takes it from another font, most likely one of square characters.
            None => (GlyphId::NOTDEF, 1.0),
        })
    }

    pub fn width(&self, text: &str, weight: Weight) -> f32 {
        self.glyphs(text, weight).map(|(_, advance)| advance).sum()
    }

    /// As much of `text` as fits in `room`, with an ellipsis for the rest.
    pub fn fitted(&self, text: &str, weight: Weight, room: f32) -> Option<String> {
        let fitting = |mut room: f32| {
            let fits = |&(_, advance): &(GlyphId, f32)| {
                room -= advance;
                room >= -0.01
            };
            self.glyphs(text, weight).take_while(fits).count()
        };
        if fitting(room) == text.chars().count() {
            return (!text.is_empty()).then_some(text.into());
        }
        let kept = fitting(room - self.width("…", weight));
        (kept >= SHORTEST_CUT).then(|| raceway_view::names::cut(text, kept))
    }

    /// Traces a glyph that is `size` to the em, with its origin at zero and y pointing up.
    pub fn trace(&self, glyph: GlyphId, weight: Weight, size: f32, pen: &mut impl OutlinePen) {
        if let Some(outline) = self.face.outline_glyphs().get(glyph) {
            let settings = DrawSettings::unhinted(Size::new(size), &self.instances[weight as usize]);
            outline.draw(settings, pen).expect("the built-in font is whole");
        }
    }
}
