//! How long one routine's calls took: a histogram, and the longest of them.

use std::ops::Range;

use eframe::egui::Ui;
use egui_plot::{LineStyle, VLine};
use raceway_core::query::{Calls, Scope, Span};
use raceway_core::{LaneId, LayerId, Nanos, RoutineId, Run, Sheet, Value};
use raceway_view::durations::LengthBins;
use raceway_view::palette::Colour;
use raceway_view::{names, units};

use super::charts::Binned;
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::Focus;
use crate::table::{Listed, Table, WithMoments};
use crate::theme::{self, color32};
use crate::{frames, widgets};

type Subject = (Scope, RoutineId);
type Call = (LayerId, LaneId, Span);

pub struct Durations {
    is_logarithmic: bool,
    /// The bar that was clicked, and of which calls.
    picked: Option<(Subject, Range<Nanos>)>,
    /// Whether to go to the longest call of that bar, once it is known.
    wants_call: bool,
    all: Query<Subject, (RoutineId, Calls, Same<Listed<Call>>)>,
    of_bar: Query<(Subject, Range<Nanos>), Same<Listed<Call>>>,
    table: Table<Call>,
}

impl Default for Durations {
    fn default() -> Self {
        let (picked, wants_call, all, of_bar) = Default::default();
        Self { is_logarithmic: true, picked, wants_call, all, of_bar, table: Table::new("calls") }
    }
}

impl Durations {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let [mut left, mut right] = widgets::columns(ui, [0.62, 0.38]);
        let mut routine = None;
        frames::controls(&mut left, |ui| {
            routine = widgets::routine_choice(ui, focus, actions);
            axis_switch(ui, &mut self.is_logarithmic);
            let select = RunAction::SelectRoutine(routine.map(|routine| (focus.layer, routine)));
            for (name, step) in [("‹ Previous", RunAction::Previous), ("Next ›", RunAction::Next)] {
                if focus.layer == focus.drawn_layer && ui.button(name).clicked() {
                    actions.extend(focus.routine_in(focus.layer).is_none().then_some(select.clone()));
                    actions.send(step);
                }
            }
            widgets::working(ui, self.all.is_working() || self.of_bar.is_working());
        });
        let Some(subject) = routine.map(|routine| (focus.scope(), routine)) else { return };
        self.picked.take_if(|picked| picked.0 != subject);

        let (run, lengthy) = (focus.same_run(), jobs.lengthy());
        let all = self.all.ask(&lengthy, subject.clone(), move |(scope, routine)| {
            let calls = Calls::of(&run, &scope, routine, 0..Nanos::MAX);
            let longest = listed(&run, scope.layer, &calls);
            (routine, calls, longest)
        });
        let Some((_, calls, longest)) = all.as_deref().filter(|all| all.0 == subject.1) else { return };
        widgets::note(&mut left, figures(calls));
        let series = [(focus.loaded.colour(focus.layer, subject.1), calls, "Calls")];
        let picked = self.picked.as_ref().map(|picked| picked.1.clone());
        if let Some(lengths) =
            (LengthChart { series: &series, is_logarithmic: self.is_logarithmic, picked: picked.clone() })
                .show(&mut left)
        {
            self.picked = Some((subject, lengths)).filter(|own| Some(&own.1) != picked.as_ref());
            self.wants_call = self.picked.is_some();
        }

        let run = focus.same_run();
        let of_bar = self.picked.clone().and_then(|question| {
            self.of_bar.ask_exactly(&lengthy, question, move |((scope, routine), lengths)| {
                listed(&run, scope.layer, &Calls::of(&run, &scope, routine, lengths))
            })
        });
        let go_to = |&(layer, lane, span): &Call| (layer == focus.layer).then_some(RunAction::GoToCall(lane, span));
        if let Some(listed) = of_bar.as_deref().filter(|_| self.wants_call) {
            actions.extend(listed.rows.first().and_then(go_to));
            self.wants_call = false;
        }
        frames::controls(&mut right, |ui| {
            let bar = self.picked.as_ref().map(|(_, lengths)| [lengths.start, lengths.end].map(units::duration));
            ui.heading(bar.map_or("Longest calls".into(), |[low, high]| format!("Longest from {low} to {high}")));
            self.table.export_buttons(ui, actions);
        });
        let is_selected = |&(_, lane, span): &Call| focus.call == Some((lane, span));
        let style = WithMoments { title: "Start", period_ns: focus.placed_range().duration(), is_selected };
        let click = self.table.show(&mut right, jobs, of_bar.as_deref().unwrap_or(longest).clone(), style);
        actions.extend(click.and_then(|click| go_to(&click.row)));
    }
}

fn listed(run: &Run, layer: LayerId, calls: &Calls) -> Same<Listed<Call>> {
    let mut sheet = Sheet::new([
        ("Lane", "Where the call began"),
        ("Start", "On the run's clock"),
        ("Duration", "With all that it calls"),
    ]);
    for &(lane, Span { range, .. }) in &calls.longest {
        sheet.push([
            names::lane(run, lane).into(),
            Value::Time(range.start - run.origin()),
            Value::Time(range.duration()),
        ]);
    }
    Same::new(Listed::new(sheet, calls.longest.iter().map(|&(lane, span)| (layer, lane, span)).collect()))
}

fn figures(calls: &Calls) -> String {
    let named = [("shortest", 0), ("median", 50), ("99th percentile", 99), ("longest", 100)];
    let named =
        named.map(|(name, percent)| calls.percentile(percent).map(|ns| format!("  ·  {name} {}", units::duration(ns))));
    let count = match calls.continued {
        0 => units::counted(calls.lengths.len(), "call"),
        continued => format!(
            "{}, of which {} go on with an interrupted call",
            units::counted(calls.lengths.len(), "span"),
            units::count(continued as u64)
        ),
    };
    [count].into_iter().chain(named.into_iter().flatten()).collect()
}

pub fn axis_switch(ui: &mut Ui, is_logarithmic: &mut bool) {
    *is_logarithmic =
        widgets::switch(ui, *is_logarithmic, &[(true, "Log"), (false, "Linear")]).unwrap_or(*is_logarithmic);
}

/// A histogram of call lengths. Several series are laid over each other, each as shares of its own calls.
pub struct LengthChart<'a> {
    pub series: &'a [(Colour, &'a Calls, &'a str)],
    pub is_logarithmic: bool,
    pub picked: Option<Range<Nanos>>,
}

impl LengthChart<'_> {
    /// Returns the lengths of the bar that was clicked.
    pub fn show(&self, ui: &mut Ui) -> Option<Range<Nanos>> {
        let Some(bins) = LengthBins::new(self.series.iter().map(|series| series.1), self.is_logarithmic) else {
            widgets::placeholder(ui, "The selection has no calls of this routine.");
            return None;
        };
        let is_overlay = self.series.len() > 1;
        let height = |calls: &Calls, bin| {
            calls.count_in(bins.lengths(bin)) as f64
                * if is_overlay { 100.0 / calls.lengths.len().max(1) as f64 } else { 1.0 }
        };
        let mut bars = Vec::new();
        for (colour, calls, _) in self.series {
            for bin in (0..bins.count()).filter(|&bin| height(calls, bin) > 0.0) {
                let is_dimmed = self.picked.as_ref().is_some_and(|picked| *picked != bins.lengths(bin));
                let colour = colour.faded(if is_overlay {
                    0.6
                } else if is_dimmed {
                    0.4
                } else {
                    1.0
                });
                bars.push((bin, height(calls, bin), colour));
            }
        }
        let percentiles: &[_] = if is_overlay { &[50] } else { &[50, 99] };
        let lines = self.series.iter().flat_map(|series| percentiles.iter().map(move |&percent| (series, percent)));
        let lines = lines.filter_map(|(&(colour, calls, _), percent)| {
            let line = VLine::new("", bins.position_of(calls.percentile(percent)?)).style(LineStyle::dashed_dense());
            Some(line.color(if is_overlay { color32(colour) } else { theme::colours(ui).weak_text }).allow_hover(false))
        });
        let chart = Binned {
            name: "Calls by duration",
            count: bins.count(),
            edge_text: &|edge| units::duration(bins.edge(edge)),
            height_text: &|height| format!("{}{}", units::number(height), if is_overlay { "%" } else { "" }),
        };
        let lines = lines.collect();
        let (bin, response) = chart.show(ui, bars, lines)?;
        let lengths = bins.lengths(bin);
        widgets::tooltip(&response, |ui| {
            ui.heading(format!("{} to {}", units::duration(lengths.start), units::duration(lengths.end)));
            for &(colour, calls, name) in self.series {
                widgets::pair(ui, Some(colour), name, &units::count(calls.count_in(lengths.clone()) as u64));
            }
        });
        let has_calls = self.series.iter().any(|series| series.1.count_in(lengths.clone()) > 0);
        (response.clicked() && has_calls).then_some(lengths)
    }
}
