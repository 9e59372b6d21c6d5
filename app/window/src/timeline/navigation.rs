//! Zooming, panning and selecting a range with the mouse and the keys.

use eframe::egui::{CursorIcon, Event, Key, PointerButton, Pos2, Response, Ui};
use raceway_core::{Nanos, TimeRange};

use super::Scale;
use crate::action::{Actions, RunAction};

/// A key acts at once as if held this many seconds, so that a tap does something.
const TAP: f64 = 0.1;
const DOUBLINGS_PER_SECOND: f64 = 5.0;
const WIDTHS_PER_SECOND: f64 = 1.2;

#[derive(Default)]
pub struct Navigation {
    /// Where the range that is being dragged out began.
    anchor: Option<Nanos>,
}

impl Navigation {
    /// `edge_near` gives the moment that a dragged range's end snaps to.
    pub fn handle(
        &mut self,
        ui: &Ui,
        response: &Response,
        scale: Scale,
        takes_keys: bool,
        edge_near: impl Fn(Pos2) -> Option<Nanos>,
        actions: &mut Actions,
    ) {
        let snaps = !ui.input(|input| input.modifiers.alt);
        let time_at = |at: Pos2| edge_near(at).filter(|_| snaps).unwrap_or(scale.time_at(scale.across.clamp(at.x)));
        let pointer = response.hover_pos().map_or(0.5, |pointer| scale.position(pointer.x));
        let widths = |points: f32| f64::from(-points / scale.across.span());
        let (mut zoom, mut pan) = (1.0, 0.0);
        if response.contains_pointer() {
            zoom *= f64::from(ui.input(|input| input.zoom_delta()));
            pan += widths(ui.input(|input| input.smooth_scroll_delta.x));
        }
        if takes_keys && !ui.text_edit_focused() {
            zoom *= (DOUBLINGS_PER_SECOND * (held(ui, Key::W) - held(ui, Key::S))).exp2();
            pan += WIDTHS_PER_SECOND * (held(ui, Key::D) - held(ui, Key::A));
        }

        if response.drag_started() {
            let selects = response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
            self.anchor = ui.input(|input| input.pointer.press_origin()).filter(|_| selects).map(time_at);
        }
        // In a slow frame, the pointer can have moved on since the button came up.
        let release = |event: &Event| {
            if let Event::PointerButton { pos, pressed: false, .. } = event { Some(*pos) } else { None }
        };
        let released_at = ui.input(|input| input.events.iter().find_map(release));
        match self.anchor.zip(released_at.or(response.interact_pointer_pos())) {
            _ if !response.dragged() && !response.drag_stopped() => {}
            Some((anchor, pointer)) => {
                actions.send(RunAction::SelectRange(Some(TimeRange::between(anchor, time_at(pointer)))));
            }
            None => {
                ui.set_cursor_icon(CursorIcon::Grabbing);
                pan += widths(response.drag_delta().x);
            }
        }

        if zoom != 1.0 {
            actions.send(RunAction::Zoom(zoom, pointer));
        }
        if pan != 0.0 {
            actions.send(RunAction::Pan(pan));
        }
    }
}

/// For how many seconds of this frame a key counts.
fn held(ui: &Ui, wanted: Key) -> f64 {
    ui.input(|input| {
        let is_tap =
            |event: &&_| matches!(event, Event::Key { key, pressed: true, repeat: false, .. } if *key == wanted);
        match input.events.iter().filter(is_tap).count() {
            _ if input.modifiers.command => 0.0,
            0 if input.key_down(wanted) => f64::from(input.stable_dt).min(TAP),
            taps => taps as f64 * TAP,
        }
    })
}
