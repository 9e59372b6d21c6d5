use eframe::egui::{Button, RichText, Ui};
use raceway_view::{names, units};

use super::Focus;
use crate::action::{Actions, RunAction};
use crate::panels::Panel;
use crate::theme;

pub fn ui(ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
    let run = focus.run();
    let parts = [
        Some(run.format_name.into()),
        Some(units::counted(run.lanes.len(), "lane")),
        run.records.map(|records| units::counted(records as usize, "record")),
        Some(format!("opened in {}", units::duration(focus.loaded.load_time.as_nanos() as i64))),
    ];
    ui.horizontal(|ui| {
        ui.label(RichText::new(parts.into_iter().flatten().collect::<Vec<_>>().join("  ·  ")).small().weak());
        if let Some(first) = run.warnings.first() {
            // The folder is known, and would crowd out the rest.
            let folder = run.path.with_file_name("").display().to_string();
            let text = format!("{}: {}", units::counted(run.warnings.len(), "warning"), first.replace(&folder, ""));
            let text = RichText::new(names::printable(&text)).small().color(theme::colours(ui).warning);
            if ui.add(Button::new(text).small().frame_when_inactive(false).truncate()).clicked() {
                actions.send(RunAction::ShowPanel(Panel::Info));
            }
        }
    });
}
