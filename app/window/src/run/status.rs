use eframe::egui::{Button, Label, RichText, Ui};
use raceway_view::{names, part, units};

use super::RunView;
use crate::action::{Actions, RunAction};
use crate::panels::Panel;
use crate::theme;

pub fn ui(ui: &mut Ui, view: &RunView, actions: &mut Actions) {
    let (focus, run) = (&view.focus, view.focus.run());
    let parts = [
        Some(run.format_name.into()),
        Some(units::counted(run.lanes.len(), "lane")),
        part::loaded(run).map(|part| format!("loaded: {}", names::cut(&part, 80))),
        run.records.map(|records| units::counted(records as usize, "record")),
        Some(format!("opened in {}", units::duration(focus.loaded.load_time.as_nanos() as i64))),
    ];
    ui.horizontal(|ui| {
        ui.label(RichText::new(parts.into_iter().flatten().collect::<Vec<_>>().join("  ·  ")).small().weak());
        view.reload_ui(ui);
        if let Some(warning) = view.first_warning() {
            let text = RichText::new(warning).small().color(theme::colours(ui).warning);
            if ui.add(Button::new(text).small().frame_when_inactive(false).truncate()).clicked() {
                actions.send(RunAction::ShowPanel(Panel::Info));
            }
        }
    });
}

impl RunView {
    /// With the number of all.
    pub fn first_warning(&self) -> Option<String> {
        let run = self.focus.run();
        // The folder is known, and would crowd out the rest.
        let first = run.warnings.first()?.replace(&run.path.with_file_name("").display().to_string(), "");
        Some(format!("{}: {}", units::counted(run.warnings.len(), "warning"), names::printable(&first)))
    }

    /// Says how far a reload has come, or why it failed.
    pub fn reload_ui(&self, ui: &mut Ui) {
        if let Some(loading) = &self.reloading {
            ui.label(
                RichText::new(format!("Reloading {}: {:.0}%", self.name, loading.progress.fraction() * 100.0)).small(),
            );
            ui.request_repaint_after(std::time::Duration::from_millis(150));
        } else if let Some(failure) = &self.reload_failure {
            let text = RichText::new(format!("{} was not reloaded: {}", self.name, names::printable(failure)));
            ui.add(Label::new(text.small().color(theme::colours(ui).warning)).truncate());
        }
    }
}
