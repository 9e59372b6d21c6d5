//! The form that asks which lanes and which time of a run to load.

use eframe::egui::{Align, Button, Grid, Key, Layout, RichText, TextEdit, Ui, vec2};
use raceway_core::LoadError;
use raceway_core::build::Part;
use raceway_core::query::LaneSet;
use raceway_formats::FoundRun;
use raceway_view::{part, units};

use crate::action::{Action, Actions};
use crate::run::Focus;
use crate::theme;

pub struct PartForm {
    pub run: FoundRun,
    /// Why the form is shown, if the user did not ask for it.
    pub reason: Option<String>,
    /// 0 if it is not known.
    lane_count: usize,
    lanes: String,
    from: String,
    to: String,
}

impl PartForm {
    pub fn new(run: FoundRun, reason: Option<String>, lane_count: usize) -> Self {
        let [from, to] = [run.part.from, run.part.to].map(|time| time.map(units::exact).unwrap_or_default());
        let lanes = run.part.lanes.as_ref().map(part::lanes_text).unwrap_or_default();
        Self { run, reason, lane_count, lanes, from, to }
    }

    /// Suggests as many of the lanes as take half of the memory that is free.
    pub fn for_too_large(mut run: FoundRun, needed: u64, free: u64, lane_count: usize) -> Self {
        let tried = run.part.lanes(lane_count);
        let fitting = (tried.len() as f64 * free as f64 / needed.max(1) as f64 / 2.0) as usize;
        if fitting > 0 {
            run.part.lanes = Some(tried.iter().take(fitting).collect());
        }
        let reason = format!("It {}.", LoadError::shortage(needed, free));
        Self::new(run, Some(reason), lane_count)
    }

    /// Starts from what is selected in an open run.
    pub fn for_selection(focus: &Focus) -> Option<Self> {
        let (run, mut found) = (focus.run(), FoundRun::of(focus.run())?);
        if let Some(range) = focus.range {
            [found.part.from, found.part.to] = [range.start, range.end].map(|time| Some(time - run.origin()));
        }
        found.part.lanes = Some(focus.lanes.clone()).filter(|lanes| !lanes.is_empty()).or(found.part.lanes);
        Some(Self::new(found, None, run.lanes.len()))
    }

    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Actions) {
        self.reason.iter().for_each(|reason| _ = ui.label(reason));
        ui.weak("Memory follows the part that you load. An empty field sets no bound.");
        ui.add_space(14.0);
        let lanes_help = match self.lane_count {
            0 => "such as 0-15,32".into(),
            count => format!("among {}", part::lanes_text(&LaneSet::from(0..count as u32))),
        };
        let fields = |ui: &mut Ui| {
            let lanes = field(ui, ["Lanes", "all", &lanes_help], &mut self.lanes, part::parse_lanes);
            let from = field(ui, ["From", "the start", "such as 1.5s or 200ms"], &mut self.from, part::parse_time);
            let to = field(ui, ["To", "the end", "on the timeline's clock"], &mut self.to, part::parse_time);
            Some(Part { lanes: lanes?, share: None, from: from?, to: to? })
        };
        let grid = |ui: &mut Ui| Grid::new("part").spacing([10.0, 8.0]).show(ui, fields).inner;
        let chosen = ui.allocate_ui_with_layout(vec2(400.0, 0.0), Layout::top_down(Align::Min), grid).inner;
        ui.add_space(14.0);
        let button = Button::new("Load").fill(ui.visuals().selection.bg_fill).min_size(vec2(130.0, 30.0));
        if ui.add_enabled(chosen.is_some(), button).clicked() || ui.input(|input| input.key_pressed(Key::Enter)) {
            actions.extend(chosen.map(|part| Action::Load(vec![FoundRun { part, ..self.run.clone() }])));
        }
    }
}

/// A row of the form. Returns `None` for a text that cannot be read, and `Some(None)` for none.
fn field<T>(
    ui: &mut Ui,
    [name, when_empty, help]: [&str; 3],
    text: &mut String,
    parse: fn(&str) -> Result<T, &'static str>,
) -> Option<Option<T>> {
    let (label, colours) = (ui.label(name), theme::colours(ui));
    let edit = TextEdit::singleline(text).hint_text(when_empty).background_color(colours.raised);
    ui.add_sized([190.0, 24.0], edit).labelled_by(label.id);
    let value = Some(text.trim()).filter(|text| !text.is_empty()).map(parse).transpose();
    match value {
        Ok(_) => _ = ui.weak(help),
        Err(expected) => _ = ui.label(RichText::new("Cannot be read").color(colours.warning)).on_hover_text(expected),
    }
    ui.end_row();
    value.ok()
}
