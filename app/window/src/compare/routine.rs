//! One routine in every run: its calls' durations laid over each other, and its bars by lane.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui, vec2};
use raceway_core::query::{Calls, Scope};
use raceway_core::{LaneId, Nanos};
use raceway_view::breakdown::{Breakdown, Measure, Options, Order};
use raceway_view::compare::{Comparison, Matching};
use raceway_view::palette::Colour;
use raceway_view::{names, units};

use crate::jobs::{Jobs, Query, Same};
use crate::panels::{Bar, Bars, LengthChart, axis_switch};
use crate::widgets;

type Question = (Same<Matching>, Vec<Scope>, usize, Measure);

/// The routine in one run.
struct Side {
    /// `None` if the run has only totals or bins.
    calls: Option<Calls>,
    lanes: Vec<(LaneId, f64)>,
}

pub struct RoutineCharts {
    is_logarithmic: bool,
    sides: Query<Question, (Question, Vec<Side>)>,
}

impl Default for RoutineCharts {
    fn default() -> Self {
        Self { is_logarithmic: true, sides: Query::default() }
    }
}

impl RoutineCharts {
    pub fn ui(&mut self, ui: &mut Ui, comparison: &Comparison, entry: Option<usize>, jobs: &Jobs) {
        ui.take_available_space();
        let Some(entry) = entry else { return };
        let (matching, measure) = (&comparison.matching, comparison.options.measure);
        ui.add_space(2.0);
        ui.add(Label::new(RichText::new(names::short(&matching.routine(entry).name)).heading()).truncate());
        let question = (Same(matching.clone()), comparison.scopes.clone(), entry, measure);
        let answer = self.sides.ask(&jobs.lengthy(), question, |question| (question.clone(), sides(question)));
        let is_wanted = |(question, _): &&(Question, _)| {
            Arc::ptr_eq(&question.0.0, matching) && (question.2, question.3) == (entry, measure)
        };
        let Some((_, sides)) = answer.as_deref().filter(is_wanted) else { return widgets::working(ui, true) };

        let series = sides.iter().zip(&comparison.names).enumerate();
        let series = series
            .filter_map(|(run, (side, name))| Some((Colour::of_series(run), side.calls.as_ref()?, name.as_str())));
        let series: Vec<_> = series.filter(|series| !series.1.lengths.is_empty()).collect();
        if !series.is_empty() {
            ui.horizontal(|ui| {
                ui.weak("Calls by duration");
                axis_switch(ui, &mut self.is_logarithmic);
            });
            let chart = LengthChart { series: &series, is_logarithmic: self.is_logarithmic, picked: None };
            ui.allocate_ui(vec2(ui.available_width(), (ui.available_height() * 0.36).min(220.0)), |ui| chart.show(ui));
            ui.spacing_mut().item_spacing.y = 1.0;
            for &(colour, calls, name) in series.iter().take(4) {
                let [median, slow] = [50, 99].map(|percent| units::duration(calls.percentile(percent).unwrap_or(0)));
                widgets::pair(ui, Some(colour), name, &format!("median {median}, 99% {slow}"));
            }
            ui.add_space(6.0);
        }
        ui.weak(format!("{} by lane", measure.name()));
        lane_bars(ui, comparison, sides);
    }
}

fn sides((matching, scopes, entry, measure): Question) -> Vec<Side> {
    let options = Options { measure, order: Order::ByName, ..Options::default() };
    let side = |(index, scope): (usize, &Scope)| {
        let (run, layer) = (&matching.runs[index], matching.layer(index));
        let Some(routine) = matching.routine_in(entry, index) else { return Side { calls: None, lanes: Vec::new() } };
        let calls = layer.has_single_calls().then(|| Calls::of(run, scope, routine, 0..Nanos::MAX));
        let lanes = Breakdown::of_routine(run, scope, &options, routine).lanes;
        Side { calls, lanes: lanes.into_iter().map(|(lane, values)| (lane, values[0])).collect() }
    };
    scopes.iter().enumerate().map(side).collect()
}

/// Each run's lanes in turn, on one scale.
fn lane_bars(ui: &mut Ui, comparison: &Comparison, sides: &[Side]) {
    let options = Options { measure: comparison.options.measure, ..Options::default() };
    let step = |run| if options.measure == Measure::Calls { 1.0 } else { comparison.step(run) };
    let values = sides.iter().enumerate().flat_map(|(run, side)| side.lanes.iter().map(move |lane| lane.1 * step(run)));
    let (longest, mut runs_left) =
        (values.fold(0.0, f64::max), sides.iter().filter(|side| !side.lanes.is_empty()).count());
    for (run, Side { lanes, .. }) in sides.iter().enumerate().filter(|(_, side)| !side.lanes.is_empty()) {
        let name = format!("Lanes of {}", comparison.names[run]);
        let bar = |rows: std::ops::Range<usize>| {
            let mean = lanes[rows.clone()].iter().map(|lane| lane.1).sum::<f64>() / rows.len() as f64;
            let label = names::lane(&comparison.matching.runs[run], lanes[rows.start].0);
            Bar {
                label,
                parts: vec![(Colour::of_series(run), mean * step(run))],
                value: options.text(comparison.matching.layer(run), mean),
            }
        };
        let height = (ui.available_height() / runs_left as f32 - 6.0).min(lanes.len() as f32 * 20.0);
        let list = Bars { name: &name, count: lanes.len(), longest, label_width: 90.0, squeezes: true };
        if let Some(hit) = ui.allocate_ui(vec2(ui.available_width(), height), |ui| list.show(ui, bar)).inner {
            let Bar { label, value, .. } = bar(hit.rows);
            widgets::tooltip(&hit.response, |ui| {
                _ = widgets::pair(ui, None, &format!("{}, {label}", comparison.names[run]), &value)
            });
        }
        ui.add_space(5.0);
        runs_left -= 1;
    }
}
