//! Fonts and the colours of everything but routines.

use std::sync::Arc;

use eframe::egui::epaint::text::VariationCoords;
use eframe::egui::{self, Color32, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Stroke, TextStyle, Theme};
use eframe::egui::{Ui, Visuals, vec2};
use raceway_view::palette::Colour;

const BOLD: &str = "bold";

pub struct Colours {
    /// Behind the timeline, charts and tables.
    pub canvas: Color32,
    pub panel: Color32,
    /// Buttons and group headings.
    pub raised: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak_text: Color32,
    pub accent: Color32,
    pub warning: Color32,
    /// Of what is followed across the lanes. No class has a colour like it.
    pub trail: Color32,
}

const fn hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

const DARK: Colours = Colours {
    canvas: hex(0x14161b),
    panel: hex(0x1d2027),
    raised: hex(0x2b303a),
    line: hex(0x30353f),
    text: hex(0xdde1e8),
    weak_text: hex(0x949cab),
    accent: hex(0x6cb2f7),
    warning: hex(0xf2b555),
    trail: hex(0xff4d5e),
};

const LIGHT: Colours = Colours {
    canvas: hex(0xffffff),
    panel: hex(0xf3f4f7),
    raised: hex(0xe2e5eb),
    line: hex(0xd8dce3),
    text: hex(0x1d2129),
    weak_text: hex(0x5f6775),
    accent: hex(0x1768c4),
    warning: hex(0x9a5b00),
    trail: hex(0xd40f28),
};

pub fn colours(ui: &Ui) -> &'static Colours {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

pub fn color32(colour: Colour) -> Color32 {
    let [red, green, blue, opacity] = colour.bytes();
    Color32::from_rgba_premultiplied(red, green, blue, opacity)
}

/// The colour for text on a routine's box.
pub fn text_on(ui: &Ui, colour: Colour) -> Color32 {
    match colour {
        _ if colour.opacity() < 1.0 => colours(ui).weak_text,
        _ if colour.is_light() => Color32::from_rgb(12, 16, 24),
        _ => Color32::WHITE,
    }
}

pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (name, family, weight) in [("Inter", FontFamily::Proportional, 420.0), ("Inter bold", bold(0.0).family, 620.0)]
    {
        let tweak = FontTweak { coords: VariationCoords::new([(b"wght", weight)]), ..FontTweak::default() };
        let font = FontData::from_static(damascene_fonts_inter::INTER_VARIABLE).tweak(tweak);
        fonts.font_data.insert(name.into(), Arc::new(font));
        fonts.families.insert(family, [name.into()].into_iter().chain(fallbacks.clone()).collect());
    }
    context.set_fonts(fonts);

    for (theme, colours) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| {
            let body = FontId::proportional(13.0);
            let sizes = [(TextStyle::Body, body.clone()), (TextStyle::Button, body), (TextStyle::Small, small())];
            style.text_styles.extend(sizes.into_iter().chain([(TextStyle::Heading, bold(13.0))]));
            style.spacing.button_padding = vec2(8.0, 3.0);
            style.spacing.item_spacing = vec2(8.0, 5.0);
            style.spacing.scroll.floating_allocated_width = 7.0;
            style.interaction.selectable_labels = false;
            recolour(&mut style.visuals, colours);
        });
    }
}

fn recolour(visuals: &mut Visuals, colours: &Colours) {
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
        (colours.panel, colours.panel, colours.canvas);
    visuals.faint_bg_color = colours.panel.gamma_multiply(0.6);
    visuals.weak_text_color = Some(colours.weak_text);
    visuals.warn_fg_color = colours.warning;
    visuals.hyperlink_color = colours.accent;
    visuals.window_stroke = Stroke::new(1.0, colours.line);
    visuals.selection.bg_fill = colours.panel.lerp_to_gamma(colours.accent, 0.28);
    visuals.selection.stroke = Stroke::new(1.0, colours.text);

    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = colours.line;
    let hovered = colours.raised.lerp_to_gamma(colours.text, 0.08);
    for (widget, fill) in [
        (&mut widgets.noninteractive, colours.panel),
        (&mut widgets.inactive, colours.raised),
        (&mut widgets.hovered, hovered),
        (&mut widgets.active, hovered),
        (&mut widgets.open, colours.raised),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, colours.text);
        widget.corner_radius = 4.into();
    }
}
