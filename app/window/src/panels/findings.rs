//! Why the run is slow: efficiencies, ranked findings and the critical path.

use eframe::egui::{self, Align, Frame, Label, Layout, RichText, ScrollArea, Sense, Ui, vec2};
use raceway_core::analysis::{CriticalPath, Diagnosis, Evidence, Finding, diagnose};
use raceway_core::query::{LaneSet, Period};
use raceway_core::{Class, LayerId, Run, TimeRange};
use raceway_view::findings::{self, FilterFormat};
use raceway_view::palette::Shade;
use raceway_view::trail::Trail;
use raceway_view::{names, units};

use crate::action::{Action, Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::Focus;
use crate::shell::Export;
use crate::{table, theme, widgets};

const PATH_ROUTINES: usize = 8;

/// A period and lanes.
type Part = (Period, LaneSet);

struct Answer {
    part: Part,
    diagnosis: Diagnosis,
    path: Option<Same<Trail>>,
}

#[derive(Default)]
pub struct FindingsView {
    query: Query<(Same<Run>, Part), Answer>,
    clicked: Option<Clicked>,
}

/// A click selects a finding's evidence, and that selection must not replace the list that was clicked in.
struct Clicked {
    finding: usize,
    diagnosed: Part,
    selection: (Period, Option<TimeRange>, LaneSet),
}

impl FindingsView {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        self.clicked.take_if(|clicked| clicked.selection != (focus.period, focus.range, focus.lanes.clone()));
        let part = self.clicked.as_ref().map_or((focus.placed_period(), focus.scope().lanes), |c| c.diagnosed.clone());
        let answer = self.query.ask(&jobs.lengthy(), (focus.same_run(), part), |(run, part)| {
            let mut diagnosis = diagnose(&run, part.0, &part.1);
            let places = diagnosis.critical_path.as_mut().map(|path| std::mem::take(&mut path.segments));
            let path =
                places.map(|places| Same::new(Trail { name: "The critical path".into(), places, is_joined: true }));
            Answer { part, diagnosis, path }
        });
        let Some(answer) = answer else { return widgets::placeholder(ui, "Analysing…") };

        let [mut left, mut right] = widgets::columns(ui, [0.7, 0.3]);
        ScrollArea::vertical().auto_shrink(false).show(&mut left, |ui| self.list(ui, focus, &answer, actions));
        ScrollArea::vertical().auto_shrink(false).show(&mut right, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            efficiencies(ui, &answer.diagnosis);
            if let Some((path, trail)) = answer.diagnosis.critical_path.as_ref().zip(answer.path.as_ref()) {
                critical_path(ui, focus, path, trail, actions);
            }
        });
    }

    fn list(&mut self, ui: &mut Ui, focus: &Focus, Answer { part, diagnosis, .. }: &Answer, actions: &mut Actions) {
        let run = focus.run();
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let (lanes, period) = (units::counted(part.1.len(), "lane"), focus.period_text(diagnosis.range));
            widgets::working(ui, self.query.is_working());
            let hint = if diagnosis.findings.is_empty() { "" } else { " Click a finding to see its evidence." };
            widgets::note(ui, format!("Of {lanes} over {period}.{hint}"));
        });
        for (index, finding) in diagnosis.findings.iter().enumerate() {
            let is_selected = self.clicked.as_ref().is_some_and(|clicked| clicked.finding == index);
            if card(ui, run, diagnosis, index, is_selected, actions) {
                let selection = show_evidence(focus, part, &finding.evidence, actions);
                self.clicked = Some(Clicked { finding: index, diagnosed: part.clone(), selection });
            }
        }
        findings::verdict(run, diagnosis).into_iter().for_each(|verdict| _ = ui.label(verdict));
        for &reason in &diagnosis.left_out {
            ui.label(RichText::new(format!("Not analysed. {}", findings::left_out(reason))).small().weak());
        }
    }
}

/// Returns whether it was clicked.
fn card(ui: &mut Ui, run: &Run, diagnosis: &Diagnosis, index: usize, is_selected: bool, actions: &mut Actions) -> bool {
    let (finding, colours) = (&diagnosis.findings[index], theme::colours(ui));
    let fill = if is_selected { ui.visuals().selection.bg_fill } else { colours.panel };
    let contents = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let lost = Some(findings::lost_share(diagnosis, finding)).filter(|&share| share > 0.0);
                let lost = lost.map(|share| format!("{} of the time", units::percent(share)));
                lost.into_iter().for_each(|lost| _ = ui.label(RichText::new(lost).heading().color(colours.warning)));
                let title = RichText::new(format!("{}. {}", index + 1, findings::title(run, finding))).heading();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(title).truncate()));
            });
        });
        ui.label(findings::sentence(run, finding));
        findings::remarks(run, diagnosis, finding).into_iter().for_each(|remark| _ = ui.weak(remark));
        filter_buttons(ui, run, finding, actions);
    };
    let card = ui.scope_builder(egui::UiBuilder::new().id_salt(index).sense(Sense::click()), |ui| {
        Frame::new().fill(fill).corner_radius(5).inner_margin(vec2(10.0, 5.0)).show(ui, contents);
    });
    card.response.widget_info(|| {
        egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, format!("Finding {}", index + 1))
    });
    card.response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}

fn filter_buttons(ui: &mut Ui, run: &Run, finding: &Finding, actions: &mut Actions) {
    let files: Vec<_> = FilterFormat::ALL
        .into_iter()
        .filter_map(|format| Some((format, findings::filter_file(run, finding, format)?)))
        .collect();
    if !files.is_empty() {
        ui.horizontal(|ui| {
            for (format, text) in files {
                let export = Export::text(format.file_name(), move || Ok(text.clone().into_bytes()));
                let name = format!("Save a {} filter file…", format.name());
                widgets::export_button(ui, &name, name.clone(), Action::Save(export), actions);
            }
        });
    }
}

/// Returns the selection that this makes.
fn show_evidence(
    focus: &Focus,
    (period, _): &Part,
    evidence: &Evidence,
    actions: &mut Actions,
) -> (Period, Option<TimeRange>, LaneSet) {
    let run = focus.run();
    let diagnosed = if let Period::Range(range) = *period { Some(range) } else { None };
    let range = evidence
        .range
        .or(diagnosed)
        .filter(|range| !range.is_empty() && run.has_timeline())
        .map(|range| range.clipped(run.extent));
    let lanes = Some(evidence.lanes.clone())
        .filter(|lanes| *lanes != raceway_core::query::LaneSet::all(run))
        .unwrap_or_default();
    actions.extend((focus.layer != LayerId::PRIMARY).then_some(RunAction::SetLayer(LayerId::PRIMARY)));
    actions.extend([
        RunAction::SelectRange(range),
        RunAction::SelectLanes(lanes.clone()),
        RunAction::SelectRoutine(evidence.routine.map(|routine| (LayerId::PRIMARY, routine))),
        range.map_or(RunAction::FitAll, |range| RunAction::SetViewport(focus.viewport.showing(range).zoomed(0.6, 0.5))),
    ]);
    // Many lanes are best seen in the heat map.
    actions.extend(lanes.iter().next().filter(|_| lanes.len() <= 2).map(RunAction::RevealLane));
    (focus.period, range, lanes)
}

fn efficiencies(ui: &mut Ui, diagnosis: &Diagnosis) {
    for efficiency in &diagnosis.efficiencies {
        ui.add_space(6.0);
        let of_kind = format!("Efficiency of {} lanes", efficiency.kind.name());
        ui.heading(if diagnosis.efficiencies.len() > 1 { &of_kind } else { "Efficiency" });
        for figure in findings::figures(efficiency, diagnosis.hybrid) {
            let row = ui.horizontal(|ui| {
                ui.allocate_ui_with_layout(vec2(130.0, 18.0), Layout::left_to_right(Align::Center), |ui| {
                    ui.set_min_width(130.0);
                    ui.label(figure.label);
                });
                ui.allocate_ui_with_layout(
                    vec2(ui.available_width(), 18.0),
                    Layout::left_to_right(Align::Center),
                    |ui| {
                        table::share_bar(ui, 1.0, Default::default());
                        table::share_bar(ui, figure.value, Shade::of(Class::Useful).colour());
                        table::right(ui, units::percent(figure.value));
                    },
                );
            });
            row.response.on_hover_text(figure.meaning);
        }
    }
}

fn critical_path(ui: &mut Ui, focus: &Focus, path: &CriticalPath, trail: &Same<Trail>, actions: &mut Actions) {
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        ui.heading("Critical path").on_hover_text("The chain of work that the end of the period waited for");
        let mut is_drawn = focus.trail.as_ref() == Some(trail);
        let is_changed = ui.checkbox(&mut is_drawn, "Draw it").changed();
        actions.extend(is_changed.then(|| RunAction::Follow(is_drawn.then(|| trail.clone()))));
    });
    for &(routine, ns) in path.routines.iter().take(PATH_ROUTINES) {
        let name = names::short(&focus.run().layer(LayerId::PRIMARY).routine(routine).name);
        let row = widgets::pair(ui, Some(focus.loaded.colour(LayerId::PRIMARY, routine)), &name, &units::duration(ns));
        let is_clicked = widgets::area(ui, row.rect, &format!("{name} on the critical path"), Sense::click()).clicked();
        actions.extend(is_clicked.then_some(RunAction::SelectRoutine(Some((LayerId::PRIMARY, routine)))));
    }
    widgets::and_more(ui, path.routines.len().saturating_sub(PATH_ROUTINES));
}
