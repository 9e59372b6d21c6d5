//! The Lanes view, after RACY and ParaProf. What is selected decides what it shows: one lane as a bar for each
//! routine, one routine as a bar for each lane, and otherwise a stacked bar for each lane.

mod controls;

use std::ops::Range;

use eframe::egui::{Label, RichText, Ui, vec2};
use raceway_core::query::{LaneSet, Scope};
use raceway_core::{LaneId, Layer, RoutineId, Statistics};
use raceway_view::breakdown::{Breakdown, Options, Order};
use raceway_view::palette::Colour;
use raceway_view::utilization::other_routines;
use raceway_view::{names, units};

use super::bars::{self, Bar, Bars, Hit, Statistic};
use super::charts::Histogram;
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::{Focus, Loaded};
use crate::timeline::Pane;
use crate::{frames, theme, widgets};

const HISTOGRAM_STEPS: usize = 20;
const LANE_LABEL_WIDTH: f32 = 170.0;

const STATISTICS: [Statistic; 4] = [
    ("Mean", |values| values.mean),
    ("Min", |values| values.min),
    ("Max", |values| values.max),
    ("Std. deviation", Statistics::deviation),
];

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    AllLanes,
    Lane(LaneId),
    Routine(RoutineId),
}

#[derive(Clone, PartialEq)]
struct Question {
    loaded: Same<Loaded>,
    scope: Scope,
    options: Options,
    subject: Subject,
}

struct Answer {
    question: Question,
    breakdown: Breakdown,
    /// The length of the longest lane's bar.
    longest_lane: f64,
}

#[derive(Default)]
pub struct LanesView {
    controls: controls::Controls,
    query: Query<Question, Answer>,
}

impl LanesView {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        frames::controls(ui, |ui| self.controls.ui(ui, focus));
        let scope = focus.scope();
        let subject = match (scope.lanes.len(), scope.lanes.iter().next(), focus.routine_in(focus.layer)) {
            (1, Some(lane), _) => Subject::Lane(lane),
            (.., Some(routine)) => Subject::Routine(routine),
            _ => Subject::AllLanes,
        };
        let question =
            Question { loaded: focus.loaded.clone(), scope, options: self.controls.options.clone(), subject };
        let Some(answer) = self.query.ask(jobs, question, Answer::new) else { return };

        answer.heading(ui, focus, actions);
        let squeezes = self.controls.fits_all_lanes;
        match answer.question.subject {
            _ if answer.breakdown.columns.is_empty() => _ = ui.weak("There is nothing to show with these choices."),
            Subject::AllLanes => answer.statistics_and_lanes(ui, squeezes, actions),
            Subject::Lane(_) => answer.routines(ui, focus, actions),
            Subject::Routine(routine) => {
                let [mut left, mut right] = widgets::columns(ui, [0.64, 0.36]);
                answer.statistics_and_lanes(&mut left, squeezes, actions);
                answer.histogram(&mut right, routine, focus, actions);
            }
        }
    }

    /// Only a stacked bar for each lane, as a pane of a comparison.
    pub fn pane_ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, pane: Pane, actions: &mut Actions) {
        let (options, subject) = (Options { order: Order::ByClass, top: 8, ..Options::default() }, Subject::AllLanes);
        let question = Question { loaded: focus.loaded.clone(), scope: focus.scope(), options, subject };
        let Some(answer) = self.query.ask(jobs, question, Answer::new) else { return };
        let (header, rest) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + 28.0);
        let (title, legend) = header.split_left_right_at_x(header.left() + LANE_LABEL_WIDTH + 10.0);
        ui.painter().rect_filled(header, 0, theme::colours(ui).panel);
        pane.title(ui, title);
        answer.heading(&mut widgets::child(ui, "legend", legend.shrink2(vec2(0.0, 4.0))), focus, actions);
        let bars = &mut widgets::child(ui, "bars", rest.shrink2(vec2(10.0, 4.0)));
        answer.lanes(bars, answer.longest_lane.max(pane.longest_bar), true, actions);
    }
}

impl Answer {
    fn new(question: Question) -> Self {
        let Question { loaded, scope, options, subject } = &question;
        let breakdown = match *subject {
            Subject::AllLanes => Breakdown::of_routines(&loaded.run, scope, options),
            Subject::Lane(_) => {
                Breakdown::of_routines(&loaded.run, scope, &Options { top: usize::MAX, ..options.clone() })
            }
            Subject::Routine(routine) => Breakdown::of_routine(&loaded.run, scope, options, routine),
        };
        let longest_lane = breakdown.lanes.iter().map(|(_, values)| values.iter().sum()).fold(0.0, f64::max);
        Self { question, breakdown, longest_lane }
    }

    fn layer(&self) -> &Layer {
        self.question.loaded.run.layer(self.question.scope.layer)
    }

    fn text(&self, value: f64) -> String {
        self.question.options.text(self.layer(), value)
    }

    fn colour(&self, column: usize) -> Colour {
        let colour = |routine| self.question.loaded.colour(self.question.scope.layer, routine);
        self.breakdown.columns[column].map_or_else(|| other_routines().1, colour)
    }

    fn name(&self, column: usize) -> String {
        self.breakdown.columns[column]
            .map_or_else(|| other_routines().0, |id| names::short(&self.layer().routine(id).name))
    }

    fn select_routine(&self, column: usize) -> RunAction {
        RunAction::SelectRoutine(self.breakdown.columns[column].map(|routine| (self.question.scope.layer, routine)))
    }

    /// Says what is shown, and leads back to all lanes.
    fn heading(&self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        let title = match self.question.subject {
            Subject::AllLanes => {
                return widgets::legend(ui, (0..self.breakdown.columns.len()).map(|c| (self.colour(c), self.name(c))));
            }
            Subject::Lane(lane) => names::lane(focus.run(), lane),
            Subject::Routine(_) => self.name(0),
        };
        ui.horizontal(|ui| {
            if focus.run().lanes.len() > 1 && ui.button("‹ All lanes").clicked() {
                actions.send(RunAction::SelectLanes(LaneSet::default()));
                actions.send(RunAction::SelectRoutine(None));
            }
            ui.add(Label::new(RichText::new(title).heading()).truncate());
        });
    }

    fn bar(&self, label: String, values: &[f64]) -> Bar {
        let parts = values.iter().enumerate().map(|(column, &value)| (self.colour(column), value)).collect();
        let has_sum = values.len() == 1 || self.question.options.measure.adds_up();
        Bar { label, parts, value: if has_sum { self.text(values.iter().sum()) } else { String::new() } }
    }

    /// The statistics over lanes, and under them a bar for each lane.
    fn statistics_and_lanes(&self, ui: &mut Ui, squeezes: bool, actions: &mut Actions) {
        let Breakdown { statistics, columns, .. } = &self.breakdown;
        let statistic = |row: usize| -> Vec<f64> { statistics.iter().copied().map(STATISTICS[row].1).collect() };
        // The greatest values of all routines together can be several lanes long, and must not dwarf the lanes.
        let longest = statistic(2).iter().sum::<f64>().min(1.15 * self.longest_lane);
        let list = Bars {
            name: "Statistics over lanes",
            count: STATISTICS.len(),
            longest,
            label_width: LANE_LABEL_WIDTH,
            squeezes: false,
        };
        let size = vec2(ui.available_width(), STATISTICS.len() as f32 * bars::ROW_HEIGHT);
        // Each routine has its least and greatest value on another lane, so their sums mean nothing.
        let summary = |rows: Range<usize>| {
            let mut values = statistic(rows.start);
            let scale = (longest / values.iter().sum::<f64>()).min(1.0);
            values.iter_mut().for_each(|value| *value *= scale);
            match self.bar(STATISTICS[rows.start].0.into(), &values) {
                bar if scale < 0.999 => Bar { value: format!("scaled to {:.0}%", scale * 100.0), ..bar },
                bar if rows.start > 0 && columns.len() > 1 => Bar { value: String::new(), ..bar },
                bar => bar,
            }
        };
        if let Some(hit) = ui.allocate_ui(size, |ui| list.show(ui, summary)).inner {
            self.describe(&hit, STATISTICS[hit.rows.start].0, &statistic(hit.rows.start));
            hit.part
                .filter(|_| hit.response.clicked())
                .into_iter()
                .for_each(|column| actions.send(self.select_routine(column)));
        }
        ui.separator();
        self.lanes(ui, longest, squeezes, actions);
    }

    /// A bar of the length `longest` fills its row.
    fn lanes(&self, ui: &mut Ui, longest: f64, squeezes: bool, actions: &mut Actions) {
        let (run, Breakdown { lanes, columns, .. }) = (&self.question.loaded.run, &self.breakdown);
        let mean_of = |rows: Range<usize>| -> Vec<f64> {
            let sum = |column| lanes[rows.clone()].iter().map(|(_, values)| values[column]).sum::<f64>();
            (0..columns.len()).map(|column| sum(column) / rows.len() as f64).collect()
        };
        let label = |rows: &Range<usize>| names::lane(run, lanes[rows.start].0);
        let list = Bars { name: "Bars by lane", count: lanes.len(), longest, label_width: LANE_LABEL_WIDTH, squeezes };
        let Some(hit) = list.show(ui, |rows| self.bar(label(&rows), &mean_of(rows))) else { return };
        let others =
            (hit.rows.len() > 1).then(|| format!(" and {} more, mean", units::count(hit.rows.len() as u64 - 1)));
        self.describe(&hit, &(label(&hit.rows) + &others.unwrap_or_default()), &mean_of(hit.rows.clone()));
        match hit.part.filter(|&column| self.question.subject == Subject::AllLanes && columns[column].is_some()) {
            _ if !hit.response.clicked() => {}
            Some(column) => actions.send(self.select_routine(column)),
            None => actions.send(RunAction::SelectLanes(lanes[hit.rows].iter().map(|&(lane, _)| lane).collect())),
        }
    }

    fn describe(&self, hit: &Hit, title: &str, values: &[f64]) {
        let is_listed = |&column: &usize| hit.part.map_or(values[column] > 0.0, |part| part == column);
        let columns = (0..values.len()).filter(is_listed).take(16);
        widgets::tooltip(&hit.response, |ui| {
            ui.heading(title);
            columns.for_each(|c| _ = widgets::pair(ui, Some(self.colour(c)), &self.name(c), &self.text(values[c])));
        });
    }

    /// A bar for each routine of one lane.
    fn routines(&self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        let [(_, values)] = &self.breakdown.lanes[..] else { return };
        let (longest, label_width) =
            (values.iter().copied().fold(0.0, f64::max), (ui.available_width() * 0.36).min(420.0));
        let selected = focus.routine_in(self.question.scope.layer);
        let bar = |Range { start: column, .. }| {
            let is_dimmed = selected.is_some() && selected != self.breakdown.columns[column];
            let colour = self.colour(column).faded(if is_dimmed { 0.45 } else { 1.0 });
            Bar { label: self.name(column), parts: vec![(colour, values[column])], value: self.text(values[column]) }
        };
        let list = Bars { name: "Bars by routine", count: values.len(), longest, label_width, squeezes: false };
        if let Some(Hit { rows, .. }) = list.show(ui, bar).filter(|hit| hit.response.clicked()) {
            actions.send(RunAction::SelectLanes(LaneSet::default()));
            actions.send(self.select_routine(rows.start));
        }
    }

    fn histogram(&self, ui: &mut Ui, routine: RoutineId, focus: &Focus, actions: &mut Actions) {
        let Statistics { min, max, .. } = self.breakdown.statistics[0];
        ui.heading("Lanes by value");
        if min == max {
            ui.weak(format!("Every lane has {}.", self.text(min)));
            return;
        }
        let colour = Some(self.question.loaded.colour(self.question.scope.layer, routine))
            .filter(|colour| colour.opacity() > 0.0);
        let edge_text = &|edge| self.text(min + (max - min) * edge as f64 / HISTOGRAM_STEPS as f64);
        let ranges = &self.breakdown.histogram(HISTOGRAM_STEPS);
        Histogram { name: "Lanes by value", ranges, colour: colour.unwrap_or(Colour::NEUTRAL), edge_text }
            .show(ui, focus, actions);
    }
}
