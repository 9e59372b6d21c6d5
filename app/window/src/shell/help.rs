use eframe::egui::{Grid, Ui};

use super::commands;
use crate::action::{Action, Actions};

const MOUSE: [(&str, &str); 14] = [
    ("Ctrl+wheel, pinch", "Zoom at the pointer"),
    ("Wheel", "Scroll the lanes"),
    ("Shift+drag, middle drag", "Pan"),
    ("Drag", "Select and measure a range; Alt does not snap"),
    ("Click", "Set the cursor"),
    ("Click an arrow", "Select its message"),
    ("Click a call", "Select it and light up its routine"),
    ("Double-click a call", "Fit it"),
    ("Click or drag lane names", "Select lanes; Ctrl adds to them"),
    ("Right-click a lane name", "Pin, hide or sort lanes"),
    ("Right-click a run's tab", "Rename it, or make it the baseline"),
    ("Double-click a lane name", "Leave the heat map at that lane"),
    ("Drag in the overview", "Move the view, or frame a new one"),
    ("Double-click a table row", "Go to the routine's next call"),
];

pub fn help(ui: &Ui, actions: &mut Actions) {
    let commands = commands::moving().into_iter().chain(commands::viewing()).chain(commands::going());
    let commands = commands.chain(commands::comparing()).chain(commands::opening()).chain(commands::filing());
    let keys: Vec<_> = commands.map(|command| (commands::keys(ui, &command.shortcut), command.name)).collect();
    let mouse = MOUSE.map(|(gesture, effect)| (gesture.into(), effect));
    let modal = crate::frames::modal(ui, "help").show(ui, |ui| {
        ui.horizontal_top(|ui| {
            for (title, lines) in [("Keys", &keys[..]), ("Mouse", &mouse[..])] {
                Grid::new(title).spacing([16.0, 5.0]).show(ui, |ui| {
                    ui.heading(title);
                    ui.end_row();
                    for (input, effect) in lines {
                        ui.weak(input);
                        ui.label(*effect);
                        ui.end_row();
                    }
                });
                ui.add_space(24.0);
            }
        });
        ui.separator();
        ui.horizontal(|ui| {
            let is_closed = ui.button("Close").clicked();
            ui.weak(concat!("Raceway ", env!("CARGO_PKG_VERSION")));
            is_closed
        })
    });
    if modal.should_close() || modal.inner.inner {
        actions.send(Action::ShowHelp(false));
    }
}
