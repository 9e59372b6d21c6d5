//! The choices of the Lanes view.

use std::collections::BTreeSet;

use eframe::egui::{DragValue, Ui};
use raceway_core::{LaneId, LayerId};
use raceway_view::breakdown::{Measure, Options, Order};
use raceway_view::names;

use crate::jobs::Memo;
use crate::run::Focus;
use crate::widgets;

/// Fewer lanes than this fit any window.
const MANY_LANES: usize = 8;

pub struct Controls {
    pub options: Options,
    pub fits_all_lanes: bool,
    groups: Memo<LayerId, BTreeSet<String>>,
}

impl Default for Controls {
    fn default() -> Self {
        Self { options: Options::default(), fits_all_lanes: true, groups: Memo::default() }
    }
}

impl Controls {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus) {
        let (run, options) = (focus.run(), &mut self.options);
        let layer = run.layer(focus.layer);
        let measures = Measure::ALL.into_iter().filter(|measure| layer.info.counts_calls || !measure.needs_calls());
        let measures: Vec<_> = measures.map(|measure| (measure, measure.name().into())).collect();
        let is_offered = measures.iter().any(|(measure, _)| *measure == options.measure);
        let current = if is_offered { options.measure } else { Measure::Exclusive };
        options.measure = widgets::list(ui, "Show", current, &measures).unwrap_or(current);
        ui.add_enabled_ui(options.measure != Measure::PerCall, |ui| {
            options.in_percent = widgets::switch(ui, options.in_percent, &[(false, "Value"), (true, "Percent")])
                .unwrap_or(options.in_percent);
        });

        let reference = if let Order::AsOnLane(lane) = options.order {
            lane
        } else {
            focus.lanes.iter().next().unwrap_or(LaneId(0))
        };
        let orders =
            [(Order::ByValue, "by value"), (Order::ByName, "by name"), (Order::AsOnLane(reference), "as on lane")];
        options.order = widgets::list(ui, "Order", options.order, &orders.map(|(order, name)| (order, name.into())))
            .unwrap_or(options.order);
        if let Order::AsOnLane(lane) = &mut options.order {
            let number = ui.add(DragValue::new(&mut lane.0).range(0..=run.lanes.len() - 1).speed(0.1));
            number.labelled_by(ui.weak(names::lane(run, *lane)).id);
        }

        let label = ui.weak("Top");
        let top = ui.add(DragValue::new(&mut options.top).range(1..=60).speed(0.1)).labelled_by(label.id);
        top.on_hover_text("How many routines a stacked bar shows apart");

        let groups = self.groups.get(focus.layer, |_| {
            let rows = focus.loaded.rankings[focus.layer.0].rows.iter();
            rows.map(|row| layer.routine(row.routine).group.to_string()).collect()
        });
        let title = match groups.intersection(&options.hidden_groups).count() {
            0 => "Groups".into(),
            hidden => format!("Groups ({hidden} hidden)"),
        };
        crate::widgets::lasting_menu(ui, title, |ui| {
            eframe::egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
                for group in groups {
                    let (mut is_shown, name) = (!options.hidden_groups.contains(group), names::printable(group));
                    if ui
                        .checkbox(&mut is_shown, if name.is_empty() { "Time outside routines" } else { &name })
                        .changed()
                    {
                        _ = options.hidden_groups.remove(group) || options.hidden_groups.insert(group.clone());
                    }
                }
            });
        });
        if run.lanes.len() > MANY_LANES {
            ui.checkbox(&mut self.fits_all_lanes, "Fit all bars")
                .on_hover_text("Squeeze the bars rather than scroll them");
        }
    }
}
