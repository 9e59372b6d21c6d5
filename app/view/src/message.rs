//! What there is to say about one message.

use raceway_core::query::{Period, Scope, Span, awaited_message, calls_of, last_message, profile};
use raceway_core::{LaneId, LayerId, Message, Nanos, RoutineId, Run, TimeRange};

/// A way to name a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageChoice {
    This(Message),
    /// The one that a call waited for.
    AwaitedBy(LaneId, Span),
    /// The last to reach a lane up to a moment: the next link of a chain, going back.
    Before(LaneId, Nanos),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageStory {
    pub message: Message,
    /// The innermost calls in which it was sent and received.
    pub calls: [Option<Span>; 2],
    /// If the receiving call began before the send: by how much, and where the sender spent the most of that time.
    pub late: Option<(Nanos, RoutineId)>,
}

impl MessageStory {
    pub fn of(run: &Run, layer: LayerId, choice: MessageChoice) -> Option<Self> {
        let message = match choice {
            MessageChoice::This(message) => message,
            MessageChoice::AwaitedBy(lane, call) => awaited_message(run, run.layer(layer), lane, call)?,
            MessageChoice::Before(lane, time) => last_message(run, lane, time)?,
        };
        let calls = calls_of(run.layer(layer), &message);
        let waited = calls[1].map(|call| TimeRange::new(call.range.start, message.sent.min(call.range.end)));
        let late = waited.filter(|waited| !waited.is_empty()).and_then(|waited| {
            let meanwhile = profile(run, &Scope { layer, period: Period::Range(waited), lanes: message.from.into() });
            Some((waited.duration(), meanwhile.rows.first()?.routine))
        });
        Some(Self { message, calls, late })
    }
}
