//! Utilization per lane, and the distribution of lanes by busy share.

use std::sync::Arc;

use eframe::egui::{Label, RichText, Ui};
use raceway_core::{Class, LaneId, LaneKind};
use raceway_view::palette::Shade;
use raceway_view::utilization::{LaneBar, lane_bars, lanes_by_busy_share};
use raceway_view::{names, units};

use super::charts::{Histogram, marks, select_on_click, show};
use crate::action::Actions;
use crate::frames;
use crate::jobs::{Memo, Same};
use crate::run::{Answer, Focus};
use crate::widgets::{self, bar, fixed_plot};

const MOST_BARS: usize = 256;
const BUSY_STEPS: usize = 20;

#[derive(Default)]
pub struct LaneCharts {
    kind: Option<LaneKind>,
    charts: Memo<(Same<Answer>, Option<LaneKind>), Charts>,
}

struct Charts {
    bars: Vec<LaneBar>,
    by_busy_share: Vec<Vec<LaneId>>,
    /// The least, mean and greatest busy share, in words.
    spread: String,
}

impl LaneCharts {
    fn controls(&mut self, ui: &mut Ui, focus: &Focus) {
        let kinds = &focus.loaded.kinds;
        let choices: Vec<_> = kinds.iter().map(|&kind| (Some(kind), kind.name())).collect();
        self.kind = self.kind.or(kinds.first().copied());
        if kinds.len() > 1 {
            self.kind = widgets::switch(ui, self.kind, &choices).unwrap_or(self.kind);
        }
        ui.weak("Click a bar to select its lanes.");
    }

    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, answer: Arc<Answer>, actions: &mut Actions) {
        frames::controls(ui, |ui| self.controls(ui, focus));
        let run = focus.run();
        let charts = self.charts.get((Same(answer), self.kind), |(answer, kind)| {
            let lanes: Vec<_> =
                answer.profile.lanes.iter().filter(|usage| Some(run.lane(usage.lane).kind) == *kind).copied().collect();
            let shares = || lanes.iter().map(|usage| usage.times.busy_share());
            let spread = [
                shares().fold(1.0, f64::min),
                shares().sum::<f64>() / lanes.len() as f64,
                shares().fold(0.0, f64::max),
            ];
            let [least, mean, most] = spread.map(units::percent);
            let spread = format!("min {least}, mean {mean}, max {most}");
            Charts {
                bars: lane_bars(&lanes, MOST_BARS),
                by_busy_share: lanes_by_busy_share(&lanes, BUSY_STEPS),
                spread,
            }
        });
        // The answer for the selected lanes stands in until that for all has come, and may have none of this kind.
        if charts.bars.is_empty() {
            return;
        }
        let distribution = |ui: &mut Ui, actions: &mut Actions| {
            ui.horizontal(|ui| {
                ui.heading("Lanes by busy share").on_hover_text("Busy is useful or unattributed time.");
                ui.add(Label::new(RichText::new(&charts.spread).weak()).truncate());
            });
            let (colour, edge_text) =
                (Shade::of(Class::Useful).colour(), &|edge| format!("{}%", edge * 100 / BUSY_STEPS));
            Histogram { name: "Lanes by busy share", ranges: &charts.by_busy_share, colour, edge_text }
                .show(ui, focus, actions);
        };
        let [mut left, mut right] = widgets::columns(ui, [0.64, 0.36]);
        per_lane(&mut left, focus, &charts.bars, actions);
        distribution(&mut right, actions);
    }
}

fn per_lane(ui: &mut Ui, focus: &Focus, lane_bars: &[LaneBar], actions: &mut Actions) {
    ui.horizontal(|ui| {
        ui.heading("Time of each lane");
        ui.weak("the rest of a bar is idle");
        if let Some(first) = lane_bars.first().filter(|first| first.lanes.len() > 1) {
            ui.weak(format!("·  a bar is the mean of {} lanes", first.lanes.len()));
        }
    });
    let margin = if lane_bars.len() > 96 { 0.0 } else { 0.1 };
    let mut bars = Vec::new();
    for (index, LaneBar { lanes, times }) in (0u32..).map(f64::from).zip(lane_bars) {
        let is_dimmed =
            !focus.lanes.is_empty() && !focus.lanes.contains_any(&(lanes[0].0..lanes[lanes.len() - 1].0 + 1));
        let mut base = 0.0;
        for class in Class::ALL.into_iter().filter(|&class| times[class] > 0) {
            let colour = Shade::of(class).colour().faded(if is_dimmed { 0.3 } else { 1.0 });
            if class != Class::Idle {
                bars.push(bar(index - 0.5 + margin..index + 0.5 - margin, base, 100.0 * times.share(class), colour));
            }
            base += 100.0 * times.share(class);
        }
    }

    let label = |index: usize| names::lane(focus.run(), lane_bars[index].lanes[0]);
    let label_width = 7.0 * label(lane_bars.len() - 1).chars().count() as f32 + 24.0;
    let step = ((lane_bars.len() as f32 * label_width / ui.available_width()).ceil() as usize).next_power_of_two();
    let plot = fixed_plot("lanes")
        .x_grid_spacer(move |_| marks(lane_bars.len() - 1, step))
        .x_axis_formatter(|mark, _| label(mark.value as usize))
        .y_grid_spacer(|_| marks(100, 25))
        .y_axis_formatter(|mark, _| format!("{}%", mark.value));
    let (response, across) = show(
        ui,
        plot,
        "Time of each lane",
        (bars, Vec::new()),
        [-0.5 - 0.02 * lane_bars.len() as f64, 1.02 * lane_bars.len() as f64 - 0.5],
        100.0,
    );
    if let Some(LaneBar { lanes, times }) = across.and_then(|across| lane_bars.get(across.round() as usize)) {
        select_on_click(&response, lanes, focus, actions);
        widgets::tooltip(&response, |ui| {
            ui.heading(names::lanes(focus.run(), lanes[0].0..lanes[lanes.len() - 1].0 + 1));
            widgets::class_shares(ui, times);
        });
    }
}
