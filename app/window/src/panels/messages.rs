//! Messages: who sent to whom, how large they were, and when.

use std::ops::Range;

use eframe::egui::{Response, Ui};
use raceway_core::query::{Flow, LaneBlocks, LaneSet, Traffic};
use raceway_core::{Class, Run, Sheet, TimeRange, Value};
use raceway_view::palette::Shade;
use raceway_view::{names, sheet, units};

use super::charts::Binned;
use super::matrix;
use crate::action::{Action, Actions, RunAction};
use crate::jobs::{Jobs, Query};
use crate::run::Focus;
use crate::shell::Export;
use crate::{frames, widgets};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Measure {
    #[default]
    Count,
    Bytes,
    Latency,
}

impl Measure {
    fn of(self, flow: &Flow) -> f64 {
        match self {
            Self::Count => flow.count as f64,
            Self::Bytes => flow.bytes as f64,
            Self::Latency => flow.mean_latency() as f64,
        }
    }

    fn text(self, value: f64) -> String {
        match self {
            Self::Count => units::number(value),
            Self::Bytes => units::bytes(value as u64),
            Self::Latency => units::duration(value as i64),
        }
    }
}

#[derive(Default)]
pub struct MessagesView {
    measure: Measure,
    /// The senders and receivers of the block of the matrix that was opened.
    block: Option<[Range<u32>; 2]>,
    traffic: Query<(TimeRange, LaneSet, [LaneBlocks; 2]), Traffic>,
}

impl MessagesView {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let (run, all) = (focus.same_run(), 0..focus.run().lanes.len() as u32);
        let sides = self.block.clone().unwrap_or([all.clone(), all]).map(LaneBlocks);
        let question = (focus.placed_range(), focus.scope().lanes, sides);
        let count = move |(range, lanes, sides)| Traffic::of(&run, range, &lanes, sides);
        let Some(traffic) = self.traffic.ask(&jobs.lengthy(), question, count) else { return };
        let total = traffic.total();
        frames::controls(ui, |ui| {
            let measures = [(Measure::Count, "Count"), (Measure::Bytes, "Bytes"), (Measure::Latency, "Mean latency")];
            self.measure = widgets::switch(ui, self.measure, &measures).unwrap_or(self.measure);
            self.block.take_if(|_| ui.button("‹ All lanes").clicked());
            total
                .slowest
                .into_iter()
                .for_each(|message| widgets::item(ui, "Go to the slowest", RunAction::GoToMessage(message), actions));
            let (run, traffic) = (focus.same_run(), traffic.clone());
            let export = Export::text("messages.csv", move || csv(&run, &traffic));
            widgets::export_button(
                ui,
                "Matrix as CSV…",
                "Save the matrix as CSV…".into(),
                Action::Save(export),
                actions,
            );
            widgets::working(ui, self.traffic.is_working());
            let (count, bytes) = (units::counted(total.count as usize, "message"), units::bytes(total.bytes));
            widgets::note(
                ui,
                format!("{count} with both ends, {bytes}, mean latency {}", units::duration(total.mean_latency())),
            );
        });
        if total.count == 0 {
            return widgets::placeholder(ui, "No message was sent in the selection.");
        }
        let [mut left, mut middle, mut right] = widgets::columns(ui, [0.38, 0.26, 0.36]);
        self.matrix(&mut left, focus.run(), &traffic, actions);

        middle.heading("By size");
        let sizes = || traffic.by_size.iter().enumerate().filter(|(_, flow)| flow.count > 0).map(|(bits, _)| bits);
        let (first, last) = (sizes().min().unwrap_or(0).saturating_sub(2), (sizes().max().unwrap_or(0) + 2).min(64));
        let size = |edge: usize| units::bytes(((1u128 << (first + edge)) / 2).min(u64::MAX.into()) as u64);
        if let Some((index, response)) =
            self.chart(&mut middle, "Messages by size", &traffic.by_size[first..=last], &size)
        {
            let flow = &traffic.by_size[first + index];
            describe(
                &response,
                &format!("From {} to under {}", size(index), size(index + 1)),
                flow,
                "go to the slowest",
            );
            actions.extend(flow.slowest.filter(|_| response.clicked()).map(RunAction::GoToMessage));
        }

        right.heading(format!("Over time, per {}", units::duration(traffic.buckets.width_ns())));
        let time =
            |edge| focus.time_text(traffic.buckets.range_of(edge).start, traffic.buckets.range().duration() / 100);
        if let Some((index, response)) = self.chart(&mut right, "Messages over time", &traffic.over_time, &time) {
            let range = traffic.buckets.range_of(index);
            describe(&response, &focus.period_text(range), &traffic.over_time[index], "show this on the timeline");
            actions.extend(response.clicked().then(|| RunAction::SetViewport(focus.viewport.around(range))));
        }
    }

    fn matrix(&mut self, ui: &mut Ui, run: &Run, traffic: &Traffic, actions: &mut Actions) {
        ui.horizontal(|ui| {
            ui.heading("Senders (rows) to receivers");
            let lanes = traffic.senders.lanes_per_block();
            widgets::note(ui, if lanes > 1 { format!("{lanes} lanes to a row") } else { String::new() });
        });
        let pointed = matrix::show(ui, run, traffic, |flow| self.measure.of(flow), |value| self.measure.text(value));
        let Some(matrix::Pointed { flow, lanes, response }) = pointed else { return };
        let is_block = lanes.iter().any(|lanes| lanes.len() > 1);
        let [from, to] = lanes.clone().map(|lanes| names::lanes(run, lanes));
        describe(
            &response,
            &format!("{from} › {to}"),
            flow,
            if is_block { "open this block" } else { "go to the slowest" },
        );
        match flow.slowest.filter(|_| response.clicked()) {
            Some(_) if is_block => self.block = Some(lanes),
            slowest => actions.extend(slowest.map(RunAction::GoToMessage)),
        }
    }

    /// Returns the bar under the pointer.
    fn chart(
        &self,
        ui: &mut Ui,
        name: &str,
        flows: &[Flow],
        edge_text: &dyn Fn(usize) -> String,
    ) -> Option<(usize, Response)> {
        let filled = flows.iter().enumerate().filter(|(_, flow)| flow.count > 0);
        let bars =
            filled.map(|(index, flow)| (index, self.measure.of(flow), Shade::of(Class::Waiting).colour())).collect();
        Binned { name, count: flows.len(), edge_text, height_text: &|value| self.measure.text(value) }.show(
            ui,
            bars,
            Vec::new(),
        )
    }
}

fn describe(response: &Response, title: &str, flow: &Flow, click: &str) {
    widgets::tooltip(response, |ui| {
        ui.heading(title);
        widgets::pair(ui, None, "Messages", &units::count(flow.count));
        if let Some(slowest) = flow.slowest {
            widgets::pair(ui, None, "Bytes", &units::bytes(flow.bytes));
            widgets::pair(ui, None, "Mean latency", &units::duration(flow.mean_latency()));
            widgets::pair(ui, None, "Longest latency", &units::duration(slowest.latency()));
            ui.weak(format!("Click to {click}."));
        }
    });
}

fn csv(run: &Run, traffic: &Traffic) -> std::io::Result<Vec<u8>> {
    let mut table = Sheet::new(["From", "To", "Messages", "Bytes", "Mean latency"].map(|title| (title, "")));
    let columns = traffic.receivers.count();
    for (index, flow) in traffic.matrix.iter().enumerate().filter(|(_, flow)| flow.count > 0) {
        let [from, to] = [traffic.senders.lanes(index / columns), traffic.receivers.lanes(index % columns)]
            .map(|lanes| names::lanes(run, lanes).into());
        let [count, bytes] = [flow.count, flow.bytes].map(Value::count);
        table.push([from, to, count, bytes, Value::Time(flow.mean_latency())]);
    }
    sheet::exported(b',', &table, &Vec::from_iter(0..table.row_count()))
}
