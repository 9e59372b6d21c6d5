//! The selected message, and the way back along its chain.

use eframe::egui::{Label, RichText, Ui};
use raceway_core::query::Span;
use raceway_core::{LaneId, Nanos};
use raceway_view::message::{MessageChoice, MessageStory};
use raceway_view::{names, units};

use super::{heading, wide_buttons};
use crate::action::{Actions, RunAction};
use crate::run::Focus;
use crate::theme;
use crate::widgets::pair;

pub fn ui(ui: &mut Ui, focus: &Focus, MessageStory { message, calls, late }: MessageStory, actions: &mut Actions) {
    let (run, layer) = (focus.run(), focus.run().layer(focus.drawn_layer));
    let title = match focus.message_choice {
        Some(MessageChoice::AwaitedBy(_, call)) if message.received == call.range.start => "Message that started it",
        Some(MessageChoice::AwaitedBy(..)) => "Message received",
        Some(MessageChoice::Before(..)) => "Last message before the send",
        _ => "Message",
    };
    heading(ui, title, None);
    if let Some((late_ns, routine)) = late {
        let (sender, routine) = (names::lane(run, message.from), names::short(&layer.routine(routine).name));
        let text = format!(
            "{sender} kept the receive waiting for {}. Its longest routine meanwhile was {routine}.",
            units::duration(late_ns)
        );
        ui.add(Label::new(RichText::new(text).color(theme::colours(ui).warning)).wrap());
    }
    let mut end = |label: &str, lane: LaneId, time: Nanos, call: Option<Span>| {
        pair(ui, None, label, &names::lane(run, lane));
        let call = call.map(|call| names::short(&layer.routine(call.routine).name)).unwrap_or_default();
        pair(ui, None, &format!("   {call}"), &focus.time_text(time, message.latency().abs() / 100));
    };
    end("From", message.from, message.sent, calls[0]);
    end("To", message.to, message.received, calls[1]);
    pair(ui, None, "Latency", &units::duration(message.latency()));
    pair(ui, None, "Size", &units::bytes(message.bytes));
    wide_buttons(ui, [("Go to sender", RunAction::GoToSender)], actions);
}
