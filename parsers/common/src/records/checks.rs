//! The checks that suit any trace of calls and messages. Each stream is followed in the order of its file.

use raceway_core::build::Channel;
use raceway_core::{Check, Fault, LaneId, LoadError, Nanos, Progress, Record};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{FILES, Raw, Stream, file_fault, in_words};

/// What a record means to the checks. A stack is any number that is unique within a stream.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Enter {
        stack: u64,
        routine: u32,
    },
    /// It may say which routine it leaves.
    Leave {
        stack: u64,
        routine: Option<u32>,
    },
    /// Rightly ends all that is open, and then perhaps enters something.
    Reset {
        stack: u64,
        enters: bool,
    },
    /// Tracing is switched off or on, so a leave may follow whose enter was not traced.
    Gap {
        stack: u64,
    },
    /// `None` if the other side is nobody that the trace defines.
    Send(Option<Channel>),
    Receive(Option<Channel>),
    /// Its lane can do nothing else until this time.
    BusyUntil(Nanos),
    /// It is written after its time, by design.
    Late,
    Senseless,
    Other,
}

pub trait Checked: Stream {
    /// Whether every call must end.
    const ENDS_ALL_CALLS: bool = true;
    /// Whether every send must have its receive, and the other way round.
    const PAIRS_MESSAGES: bool = true;

    fn step(&self, record: Raw<Self::Kind>) -> Step;
}

/// Where to find a record again. The earlier is the less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    time: Nanos,
    stream: u32,
    number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    place: Place,
    why: &'static str,
    clashes_with: Option<Place>,
}

/// Keeps the first of the faults of one check.
#[derive(Clone, Copy, Default)]
struct First(Option<Suspect>);

impl First {
    #[cold]
    fn add(&mut self, place: Place, why: &'static str, clashes_with: Option<Place>) {
        *self = self.or(Self(Some(Suspect { place, why, clashes_with })));
    }

    fn or(self, other: Self) -> Self {
        Self(self.0.into_iter().chain(other.0).min())
    }
}

#[derive(Default)]
struct Stack {
    open: Vec<(u32, Place)>,
    had_gap: bool,
}

#[derive(Default)]
struct Walk {
    /// By lane: the time before which no record may follow, and the record that says so.
    clocks: FxHashMap<Option<LaneId>, (Nanos, Place)>,
    stacks: FxHashMap<u64, Stack>,
    sends: Vec<(Channel, Place)>,
    receives: Vec<(Channel, Place)>,
    damage: Option<Fault>,
    senseless: First,
    order: First,
    nesting: First,
    messages: First,
}

impl Walk {
    #[inline]
    fn follow(&mut self, step: Step, lane: Option<LaneId>, place: Place) {
        if !matches!(step, Step::Late | Step::Senseless) {
            let until = if let Step::BusyUntil(until) = step { until } else { place.time };
            if let Some((earliest, before)) = self.clocks.insert(lane, (until, place))
                && place.time < earliest
            {
                let why = match place.time < before.time {
                    true => "A record is earlier than one that was written before it.",
                    false => "A task starts before the one before it has ended.",
                };
                self.order.add(place, why, Some(before));
            }
        }
        match step {
            Step::Enter { stack, routine } => self.stacks.entry(stack).or_default().open.push((routine, place)),
            Step::Leave { stack, routine } => self.leave(stack, routine, place),
            Step::Reset { stack, enters } => {
                let open = &mut self.stacks.entry(stack).or_default().open;
                open.clear();
                open.extend(enters.then_some((0, place)));
            }
            Step::Gap { stack } => _ = self.stacks.insert(stack, Stack { open: Vec::new(), had_gap: true }),
            Step::Send(Some(channel)) => self.sends.push((channel, place)),
            Step::Receive(Some(channel)) => self.receives.push((channel, place)),
            Step::Send(None) | Step::Receive(None) => {
                self.messages.add(place, "The other side of a message is nobody that the trace defines.", None)
            }
            Step::Senseless => self.senseless.add(place, "A record makes no sense.", None),
            Step::BusyUntil(_) | Step::Late | Step::Other => {}
        }
    }

    #[inline]
    fn leave(&mut self, stack: u64, routine: Option<u32>, place: Place) {
        let stack = self.stacks.entry(stack).or_default();
        match stack.open.pop() {
            None if !stack.had_gap => self.nesting.add(place, "A call ends while none is open.", None),
            Some((innermost, entered)) if routine.is_some_and(|routine| routine != innermost) => {
                self.nesting.add(place, "A call ends that is not the innermost open one.", Some(entered))
            }
            _ => {}
        }
    }
}

/// `damage` is what is already known to be wrong with the run's files.
pub fn validate<S: Checked>(
    streams: &[S],
    damage: Option<String>,
    progress: &Progress,
) -> Result<Vec<Check>, LoadError> {
    super::expect(streams.iter(), progress);
    let walks = (0..streams.len() as u32).into_par_iter().map(|number| walk(streams, number, progress));
    let mut walks = walks.collect::<Result<Vec<_>, _>>()?;
    let first = |of: fn(&Walk) -> First| walks.iter().map(of).fold(First::default(), First::or);
    let [senseless, order, nesting, messages] =
        [first(|w| w.senseless), first(|w| w.order), first(|w| w.nesting), first(|w| w.messages)];
    let known = damage.map(|why| Fault { why, records: Vec::new() });
    let damage = known.or_else(|| walks.iter_mut().find_map(|walk| walk.damage.take()));

    let in_words = |First(suspect): First| {
        let fault = |Suspect { place, why, clashes_with }| {
            let places = [place].into_iter().chain(clashes_with);
            let records = places.filter_map(|place| find(streams, place, progress).transpose());
            Ok::<_, LoadError>(Fault { why: String::from(why), records: records.collect::<Result<_, _>>()? })
        };
        suspect.map(fault).transpose()
    };
    let mut checks = vec![
        Check { name: FILES, fault: damage.or(in_words(senseless)?) },
        Check { name: "order", fault: in_words(order)? },
        Check { name: "nesting", fault: in_words(nesting)? },
    ];
    if S::PAIRS_MESSAGES {
        checks.push(Check { name: "messages", fault: in_words(messages.or(unpaired(&mut walks)))? });
    }
    Ok(checks)
}

fn walk<S: Checked>(streams: &[S], number: u32, progress: &Progress) -> Result<Walk, LoadError> {
    let (stream, mut walk) = (&streams[number as usize], Walk::default());
    let damage = for_each(stream, progress, |record_number, record| {
        let place = Place { time: record.time, stream: number, number: record_number };
        walk.follow(stream.step(record), record.lane, place);
    })?;
    walk.damage = damage.map(|damage| file_fault(stream.content().path(), &damage));
    // After any other fault, what is left open is likely to be its consequence.
    if S::ENDS_ALL_CALLS && walk.nesting.0.is_none() {
        let innermost = walk.stacks.values().filter_map(|stack| stack.open.last());
        innermost.for_each(|&(_, entered)| walk.nesting.add(entered, "A call never ends.", None));
    }
    Ok(walk)
}

/// The n-th send of a channel goes with its n-th receive.
fn unpaired(walks: &mut [Walk]) -> First {
    let [sends, receives] = [true, false].map(|is_send| {
        let ends = walks.iter_mut().map(|walk| if is_send { &mut walk.sends } else { &mut walk.receives });
        let mut ends: Vec<_> = ends.flat_map(std::mem::take).collect();
        ends.par_sort_unstable();
        ends
    });
    let mut first = First::default();
    for (own, others, why) in [
        (&sends, &receives, "A message is sent and never received."),
        (&receives, &sends, "A message is received that was never sent."),
    ] {
        let mut others = others.iter().peekable();
        for &(channel, place) in own {
            while others.next_if(|other| other.0 < channel).is_some() {}
            if others.next_if(|other| other.0 == channel).is_none() {
                first.add(place, why, None);
            }
        }
    }
    first
}

/// `None` if the file has shrunk since.
fn find(streams: &[impl Stream], place: Place, progress: &Progress) -> Result<Option<Record>, LoadError> {
    let (stream, mut found) = (&streams[place.stream as usize], None);
    for_each(stream, progress, |number, record| {
        if number == place.number {
            found = Some(in_words(stream, record));
        }
    })?;
    Ok(found)
}

#[inline]
fn for_each<S: Stream>(
    stream: &S,
    progress: &Progress,
    mut visit: impl FnMut(u64, Raw<S::Kind>),
) -> Result<super::Damage, LoadError> {
    let mut number = 0;
    stream.scan(progress, |_, mut rest: &[u8], state: &mut S::State| {
        while let Some(record) = stream.take(&mut rest, state) {
            visit(number, record);
            number += 1;
        }
    })
}
