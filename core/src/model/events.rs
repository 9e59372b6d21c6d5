use rustc_hash::FxHashMap;

use crate::{LaneId, Nanos, Report, UserEvent};

/// What a run holds beside its layers.
#[derive(Debug, Default)]
pub struct Events {
    pub messages: Messages,
    pub links: Vec<Link>,
    /// By lane, then in time order.
    pub collectives: Vec<Collective>,
    /// By communicator and lane: how many come before those, and before the part that is loaded.
    pub earlier_collectives: FxHashMap<(u32, LaneId), u32>,
    pub counters: Vec<Counter>,
    /// What a profile has in place of counters.
    pub user_events: Vec<UserEvent>,
    pub markers: Markers,
    pub reports: Vec<Box<dyn Report>>,
}

#[derive(Debug, Default)]
pub struct Messages {
    pub matched: Vec<Message>,
    /// All sends of the lanes that are loaded, with those that nobody was seen to receive.
    pub sends: u64,
    pub sent_bytes: u64,
    pub receives: u64,
    /// The sends in the part that is loaded for which `matched` has no message.
    pub unmatched_sends: u64,
    /// What those add up from. A lane may have several entries.
    pub by_lane: Vec<(LaneId, EndCounts)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EndCounts {
    pub sends: u64,
    pub sends_in_part: u64,
    pub sent_bytes: u64,
    pub receives: u64,
}

impl EndCounts {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.sends += other.sends;
        self.sends_in_part += other.sends_in_part;
        self.sent_bytes = self.sent_bytes.saturating_add(other.sent_bytes);
        self.receives += other.receives;
    }
}

/// A send with its receive. Where clocks disagree, it can arrive before it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    pub from: LaneId,
    pub to: LaneId,
    pub sent: Nanos,
    pub received: Nanos,
    pub bytes: u64,
}

/// A scheduler's action that reaches from one worker to another and carries no data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub kind: LinkKind,
    pub time: Nanos,
    pub from: LaneId,
    pub to: LaneId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    WakeUp,
    Migration,
    Steal,
}

/// One member's part in a collective operation. The n-th on a communicator is the same operation for each member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective {
    pub lane: LaneId,
    pub communicator: u32,
    pub operation: &'static str,
    pub start: Nanos,
    pub end: Nanos,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CounterKind {
    /// Each value stands by itself, like a heap size.
    Level,
    /// A running total, whose rate is what matters.
    Accumulated,
    /// The change since the previous value.
    Increment,
    /// A level that is one part of a whole, like a band of a heap profile. Its name is `whole: part`.
    Part,
}

#[derive(Clone, Debug)]
pub struct Counter {
    pub name: String,
    pub unit: String,
    pub kind: CounterKind,
    /// `None` for a value of a whole process or machine.
    pub lane: Option<LaneId>,
    /// In time order.
    pub points: Vec<(Nanos, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerKind {
    /// A place that the program named for a viewer.
    Bookmark,
    /// A line of a log.
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker<'a> {
    pub kind: MarkerKind,
    pub time: Nanos,
    pub lane: Option<LaneId>,
    pub text: &'a str,
}

/// Markers by kind, each kind in time order. A log can have millions, so their texts share one string.
#[derive(Debug, Default)]
pub struct Markers {
    entries: Vec<MarkerEntry>,
    texts: String,
}

#[derive(Debug)]
struct MarkerEntry {
    kind: MarkerKind,
    time: Nanos,
    lane: Option<LaneId>,
    text_start: usize,
    text_len: u32,
}

impl Markers {
    pub fn push(&mut self, Marker { kind, time, lane, text }: Marker) {
        self.entries.push(MarkerEntry { kind, time, lane, text_start: self.texts.len(), text_len: text.len() as u32 });
        self.texts.push_str(text);
    }

    pub fn append(&mut self, other: &Self) {
        (0..other.entries.len()).for_each(|index| self.push(other.get(index)));
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(Option<LaneId>) -> bool) {
        self.entries.retain(|entry| is_wanted(entry.lane));
    }

    pub(crate) fn sort(&mut self) {
        self.entries.sort_by_key(|entry| (entry.kind as u8, entry.time));
    }

    fn get(&self, index: usize) -> Marker<'_> {
        let MarkerEntry { kind, time, lane, text_start, text_len } = self.entries[index];
        Marker { kind, time, lane, text: &self.texts[text_start..][..text_len as usize] }
    }

    /// The markers of one kind at or after `time`, in time order.
    pub fn since(&self, kind: MarkerKind, time: Nanos) -> impl ExactSizeIterator<Item = Marker<'_>> {
        let first = self.entries.partition_point(|entry| (entry.kind as u8, entry.time) < (kind as u8, time));
        let end = self.entries.partition_point(|entry| entry.kind as u8 <= kind as u8);
        (first..end).map(|index| self.get(index))
    }
}
