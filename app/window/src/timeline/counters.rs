//! Counters as tracks on the time axis. A track shows the least, mean and greatest value of each place.

use eframe::egui::{Align, Mesh, Rect, Response, Ui};
use raceway_core::query::{Buckets, CounterFamily, LaneSet, Level};
use raceway_core::{CounterKind, Run};
use raceway_view::palette::Colour;
use raceway_view::{names, units};

use super::Shared;
use crate::jobs::Query;
use crate::theme::{self, color32};
use crate::widgets::{self, LINE_HEIGHT};

const LEAST_STEP_WIDTH: f32 = 1.5;
/// Of a whole, only the largest parts have a colour of their own.
const COLOURED_PARTS: usize = 7;

/// The names of the counters, the lanes and the buckets.
type Question = (Vec<String>, LaneSet, Buckets);

#[derive(Default)]
pub struct CounterTracks(Query<Question, (Buckets, Vec<Track>)>);

struct Track {
    family: CounterFamily,
    /// How many counters it stands for.
    members: usize,
    values: Values,
    /// The values at its bottom and its top.
    bounds: [f64; 2],
}

enum Values {
    Levels(Vec<Option<Level>>),
    /// From the bottom up.
    Parts(Vec<(String, Colour, Vec<f64>)>),
}

impl CounterTracks {
    pub fn ui(&mut self, ui: &Ui, rect: Rect, shared: &Shared, response: &Response) {
        if !rect.is_positive() {
            return;
        }
        let (focus, loaded) = (shared.focus, shared.focus.loaded.clone());
        let names = shared.choices.counters.iter().cloned().collect();
        let question = (names, focus.scope().lanes, shared.scale.buckets(LEAST_STEP_WIDTH, focus.run().extent));
        let answer = self.0.ask(shared.jobs, question, move |(names, lanes, buckets)| {
            let shown = loaded.counters.iter().filter(|family| names.contains(&family.name));
            (buckets, shown.map(|family| Track::new(&loaded.run, family, &lanes, buckets)).collect())
        });
        let Some((buckets, tracks)) = answer.as_deref() else { return };
        let height = rect.height() / tracks.len() as f32;
        for (index, track) in tracks.iter().enumerate() {
            let top = (rect.top() + index as f32 * height).round();
            let row = Rect::from_x_y_ranges(rect.x_range(), top..=(top + height).round());
            track.label(ui, row.with_max_x(shared.scale.across.min));
            track.paint(ui, shared.scale.rect(row.top() + 4.0..=row.bottom()), *buckets, shared);
            ui.painter().hline(row.x_range(), row.top() + 0.5, (1.0, theme::colours(ui).line));
            let pointer = response.hover_pos().filter(|&pointer| row.contains(pointer) && !response.dragged());
            if let Some(bucket) = pointer.and_then(|pointer| buckets.holding(shared.scale.time_at(pointer.x))) {
                widgets::tooltip(response, |ui| {
                    track.describe(ui, bucket, &focus.period_text(buckets.range_of(bucket)))
                });
            }
        }
    }
}

impl Track {
    fn new(run: &Run, family: &CounterFamily, lanes: &LaneSet, buckets: Buckets) -> Self {
        let (values, extremes): (_, Vec<f64>) = if family.kind == CounterKind::Part {
            let part = |(index, (name, means)): (usize, (Option<&str>, _))| match name {
                Some(name) => (names::printable(name).into(), Colour::of_series(index + 1), means),
                None => ("All others".into(), Colour::of_series(0), means),
            };
            let parts: Vec<(_, _, Vec<f64>)> =
                family.parts(run, COLOURED_PARTS, buckets).into_iter().enumerate().map(part).collect();
            let sums = (0..buckets.count()).map(|bucket| parts.iter().map(|part| part.2[bucket]).sum()).collect();
            (Values::Parts(parts), sums)
        } else {
            let levels = family.levels(run, lanes, buckets);
            let extremes = levels.iter().flatten().flat_map(|level| [level.min, level.max]).collect();
            (Values::Levels(levels), extremes)
        };
        let bounds = [f64::min, f64::max].map(|pick| extremes.iter().copied().fold(0.0, pick));
        Self { members: family.members(run, lanes).len(), family: family.clone(), values, bounds }
    }

    fn text(&self, value: f64) -> String {
        format!("{}{}", units::measured(value, &self.family.unit), if self.family.is_rate() { "/s" } else { "" })
    }

    fn label(&self, ui: &Ui, gutter: Rect) {
        let colours = theme::colours(ui);
        let line = |index: f32| {
            let top = gutter.top() + 4.0 + index * (LINE_HEIGHT + 1.0);
            Rect::from_x_y_ranges(gutter.left() + 10.0..=gutter.right() - 8.0, top..=top + LINE_HEIGHT)
        };
        let name = names::printable(&self.family.name);
        widgets::fitted_text(ui.painter(), line(0.0), Align::Min, &name, theme::bold(11.5), colours.text);
        if line(1.0).bottom() <= gutter.bottom() {
            let [low, high] = self.bounds.map(|value| self.text(value));
            let range = match &self.values {
                Values::Levels(levels) if levels.iter().all(Option::is_none) => "no value in view".into(),
                _ if self.bounds[0] < 0.0 => format!("{low} to {high}"),
                _ => format!("up to {high}"),
            };
            widgets::fitted_text(ui.painter(), line(1.0), Align::Min, &range, theme::small(), colours.weak_text);
        }
    }

    fn paint(&self, ui: &Ui, rect: Rect, buckets: Buckets, shared: &Shared) {
        let ([low, high], mut mesh) = (self.bounds, Mesh::default());
        let y =
            |value: f64| rect.bottom() - ((value - low) / (high - low).max(f64::MIN_POSITIVE)) as f32 * rect.height();
        let accent = theme::colours(ui).accent;
        for bucket in 0..buckets.count() {
            let across = shared.scale.span(buckets.range_of(bucket).clipped(shared.focus.run().extent));
            let mut block = |from: f32, to: f32, colour| {
                mesh.add_colored_rect(Rect::from_x_y_ranges(across, from.min(to)..=from.max(to)), colour);
            };
            match &self.values {
                Values::Levels(levels) => levels[bucket].into_iter().for_each(|level| {
                    block(y(level.min), y(level.max), accent.gamma_multiply(0.3));
                    block(y(0.0), y(level.mean()), accent.gamma_multiply(0.25));
                    block(y(level.mean()) - 0.75, y(level.mean()) + 0.75, accent);
                }),
                Values::Parts(parts) => {
                    let mut sum = 0.0;
                    for (_, colour, means) in parts.iter().filter(|part| part.2[bucket] > 0.0) {
                        block(y(sum), y(sum + means[bucket]), color32(*colour));
                        sum += means[bucket];
                    }
                }
            }
        }
        ui.painter_at(rect.expand2(eframe::egui::vec2(0.0, 1.0))).add(mesh);
    }

    fn describe(&self, ui: &mut Ui, bucket: usize, period: &str) {
        ui.heading(names::printable(&self.family.name));
        ui.weak(period);
        match &self.values {
            Values::Parts(parts) => {
                parts.iter().rev().for_each(|(name, colour, means)| {
                    _ = widgets::pair(ui, Some(*colour), name, &self.text(means[bucket]))
                });
            }
            Values::Levels(levels) => match levels[bucket] {
                None => _ = ui.weak("No value here"),
                Some(level) if level.min == level.max => _ = widgets::pair(ui, None, "Value", &self.text(level.max)),
                Some(level) => {
                    let mean = if self.members > 1 {
                        format!("Mean of {}", units::counted(self.members, "lane"))
                    } else {
                        "Mean".into()
                    };
                    for (name, value) in [("Max", level.max), (&mean, level.mean()), ("Min", level.min)] {
                        widgets::pair(ui, None, name, &self.text(value));
                    }
                }
            },
        }
    }
}
