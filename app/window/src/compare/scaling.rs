//! Speed-up and efficiency against the ideal, and the routines that do not scale.

use eframe::egui::{Ui, vec2};
use egui_plot::{GridMark, Line, LineStyle, PlotBounds, Points};
use raceway_view::compare::{Scaling, ScalingPoint};
use raceway_view::palette::Colour;
use raceway_view::{names, units};

use super::{Answer, Shared};
use crate::action::Actions;
use crate::jobs::{Query, Same};
use crate::table::{self, Cell, Listed, Style, Table};
use crate::theme::{self, color32};
use crate::{frames, widgets};

struct Scaled {
    of: Same<Answer>,
    points: Vec<ScalingPoint>,
    runs: Same<Listed<()>>,
    /// Each row is an entry of the matching.
    routines: Same<Listed<usize>>,
}

pub struct ScalingView {
    scaled: Query<Same<Answer>, Scaled>,
    runs: Table<()>,
    routines: Table<usize>,
}

impl Default for ScalingView {
    fn default() -> Self {
        Self { scaled: Query::default(), runs: Table::new("runs"), routines: Table::new("growing routines") }
    }
}

impl ScalingView {
    /// Returns the entry that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, shared: &Shared, actions: &mut Actions) -> Option<usize> {
        let scaled = self.scaled.ask(shared.jobs, shared.answer.clone(), |answer| {
            let Scaling { points, runs, growing, routines } = Scaling::new(&answer.comparison);
            let entries = growing.into_iter().map(|row| answer.comparison.rows[row].entry).collect();
            let runs = Same::new(Listed::new(runs, vec![(); points.len()]));
            Scaled { points, runs, routines: Same::new(Listed::new(routines, entries)), of: answer }
        })?;
        let (comparison, jobs) = (&scaled.of.comparison, shared.jobs);
        if comparison.has_equal_lanes() {
            frames::controls(ui, |ui| {
                self.runs.export_buttons(ui, actions);
                widgets::note(ui, "The efficiencies are those of the POP centre. Point at a heading for its meaning.");
            });
            self.runs.show(ui, jobs, scaled.runs.clone(), |_: &()| false);
            return None;
        }

        let [mut first, mut second, mut tables] = widgets::columns(ui, [0.19, 0.19, 0.62]);
        let baseline = comparison.lanes(0) as f64;
        // With both axes logarithmic, the ideal is a straight line, as are those between the runs.
        let speed_up =
            Scale { place: f64::log2, step: 1.0, text: |power| format!("{}×", units::number(power.exp2())) };
        chart(
            &mut first,
            "Speed-up",
            &scaled.points,
            |point| [point.speed_up, point.lanes as f64 / baseline],
            speed_up,
        );
        let percent = Scale { place: |share| share, step: 0.25, text: |share| format!("{:.0}%", share * 100.0) };
        chart(&mut second, "Efficiency", &scaled.points, |point| [point.efficiency, 1.0], percent);
        let height = (40.0 + 21.0 * scaled.points.len() as f32).min(tables.available_height() * 0.45);
        tables.allocate_ui(vec2(tables.available_width(), height), |ui| {
            self.runs.show(ui, jobs, scaled.runs.clone(), |_: &()| false)
        });
        frames::controls(&mut tables, |ui| {
            ui.weak("Runs");
            self.runs.export_buttons(ui, actions);
            ui.add_space(12.0);
            ui.weak("Routines");
            self.routines.controls(ui, actions);
        });
        // Entries of an earlier matching mean nothing in this one.
        let is_current = std::sync::Arc::ptr_eq(&comparison.matching, &shared.answer.comparison.matching);
        let look = Look { shared, listed: is_current.then_some(&scaled.routines) };
        let click = self.routines.show(&mut tables, jobs, scaled.routines.clone(), look)?;
        self.routines
            .arranged
            .as_ref()
            .filter(|arranged| is_current && arranged.listed == scaled.routines)
            .map(|_| click.row)
    }
}

struct Look<'a> {
    shared: &'a Shared<'a>,
    /// The rows whose entries are of the present matching.
    listed: Option<&'a Same<Listed<usize>>>,
}

impl Style<usize> for Look<'_> {
    fn is_selected(&self, entry: &usize) -> bool {
        self.shared.selected == Some(*entry)
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<usize>) {
        match cell.value() {
            raceway_core::Value::Text(name)
                if self.listed.is_some_and(|listed| std::ptr::eq(&**listed, cell.listed)) =>
            {
                table::routine(ui, (self.shared.colour)(*cell.subject()), names::short(name).into(), name);
            }
            _ => cell.plain(ui),
        }
    }
}

/// A chart's vertical axis.
struct Scale {
    place: fn(f64) -> f64,
    /// The least distance between marks.
    step: f64,
    text: fn(f64) -> String,
}

/// Over the lanes, on a logarithmic axis. `values` gives the measured one and the ideal one.
fn chart(ui: &mut Ui, title: &str, points: &[ScalingPoint], values: impl Fn(&ScalingPoint) -> [f64; 2], scale: Scale) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.heading(title);
        widgets::note(ui, "by lanes; the ideal is dashed");
    });
    let place =
        |point: &ScalingPoint, which: usize| [(point.lanes.max(1) as f64).log2(), (scale.place)(values(point)[which])];
    let [measured, ideal] = [0, 1].map(|which| points.iter().map(|point| place(point, which)).collect::<Vec<_>>());
    let (Some(&[left, _]), Some(&[right, _])) = (ideal.first(), ideal.last()) else { return };
    let best = measured
        .chunk_by(|one, next| one[0] == next[0])
        .map(|runs| [runs[0][0], runs.iter().map(|run| run[1]).fold(f64::MIN, f64::max)]);
    let [low, high] =
        [f64::min, f64::max].map(|pick| measured.iter().chain(&ideal).map(|point| point[1]).fold(0.0, pick));
    let step = scale.step * ((high - low) / scale.step / 5.0).ceil().max(1.0);
    let (low, high) = ((low / step).floor(), (high / step).ceil());
    let marks =
        |values: Vec<f64>| values.into_iter().map(|value| GridMark { value, step_size: 1e3 }).collect::<Vec<_>>();
    let x_marks = marks(ideal.iter().map(|point| point[0]).collect());
    let y_marks = marks((low as i32..=high as i32).map(|index| f64::from(index) * step).collect());

    let colours = theme::colours(ui);
    let plot = widgets::fixed_plot(title).grid_color(colours.line).y_axis_min_width(32.0);
    let plot = plot
        .x_grid_spacer(move |_| x_marks.clone())
        .x_axis_formatter(|mark, _| units::count(mark.value.exp2().round() as u64));
    let plot = plot.y_grid_spacer(move |_| y_marks.clone()).y_axis_formatter(|mark, _| (scale.text)(mark.value));
    let shown = plot.show(ui, |plot| {
        let margin = (right - left).max(0.1) * 0.12;
        plot.set_plot_bounds(PlotBounds::from_min_max(
            [left - margin, (low - 0.2) * step],
            [right + margin, (high + 0.2) * step],
        ));
        let straight = vec![ideal[0], ideal[ideal.len() - 1]];
        plot.line(
            Line::new("Ideal", straight).color(colours.weak_text).style(LineStyle::dashed_dense()).allow_hover(false),
        );
        plot.line(Line::new(title, best.collect::<Vec<_>>()).color(colours.accent).width(1.5).allow_hover(false));
        for (point, &place) in points.iter().zip(&measured) {
            plot.points(
                Points::new("", place).radius(4.5).color(color32(Colour::of_series(point.run))).allow_hover(false),
            );
        }
    });
    widgets::name(&shown.response, &format!("Chart: {title}"));
}
