//! Follows a trace's events in time order.

use std::collections::{BTreeMap, BTreeSet};

use raceway_core::build::{Channel, MessageEnds, Pairing, Repairs, RunBuilder, TrackBuilder};
use raceway_core::{Counter, CounterKind, Marker, MarkerKind, Nanos, RoutineId, TIME_LIMIT, TimeRange};
use raceway_parsing::classes;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lanes::{self, Lanes, Stack};
use crate::layouts::Kind;
use crate::records::{Event, Records, Word};
use crate::things::{ContainerId, Things};

const MILLISECOND: Nanos = 1_000_000;
const SECOND: Nanos = 1_000_000_000;

pub fn replay(Records { words, definitions, mut events, .. }: Records, run: &mut RunBuilder) {
    let things = Things::new(words, &definitions);
    let is_starpu = lanes::is_starpu(&things);
    let unit_ns = run.assume_time_unit(if is_starpu { MILLISECOND } else { SECOND }) as f64;
    // StarPU's raw output is not in time order.
    if !events.is_sorted_by(|one, next| one.time <= next.time) {
        events.par_sort_by(|one, other| one.time.total_cmp(&other.time));
    }

    let (stacks, state_count) = stacks_of(&events, &things);
    let mut replay = Replay {
        lanes: lanes::add(&things, &stacks, run),
        things: &things,
        is_starpu,
        tracks: stacks.iter().map(|_| TrackBuilder::default()).collect(),
        stacks: stacks.into_iter().collect(),
        known_stacks: FxHashMap::default(),
        routines: FxHashMap::default(),
        variables: BTreeMap::new(),
        open_links: FxHashMap::default(),
        whole_links: 0,
        ends: MessageEnds::default(),
        markers: 0,
        strays: 0,
    };

    let mut end = 0;
    for event in &events {
        end = nanos(event.time, unit_ns);
        run.cover(TimeRange::at(end));
        replay.strays += u64::from(replay.follow(event, end, run).is_none());
    }
    run.set_records((definitions.len() + events.len()) as u64);
    run.count("containers", "Containers", things.containers.len() as u64);
    run.count("states", "States", state_count);
    replay.finish(end, run);
}

/// The stacks that ever have a state, and the number of states.
pub fn stacks_of(events: &[Event], things: &Things) -> (BTreeSet<Stack>, u64) {
    let states = events.iter().filter(|event| matches!(event.kind, Kind::PushState | Kind::SetState));
    let (mut references, mut state_count) = (FxHashSet::default(), 0);
    for state in states {
        references.insert((state.container, state.of_type));
        state_count += 1;
    }
    let stack_of = |(container, of_type)| Some((things.container(container)?, things.type_of(of_type)));
    (references.into_iter().filter_map(stack_of).collect(), state_count)
}

pub fn nanos(time: f64, unit_ns: f64) -> Nanos {
    (time * unit_ns).round().clamp(-TIME_LIMIT as f64, TIME_LIMIT as f64) as Nanos
}

/// A container, unless it is the root, and a type.
type Variable = (Option<ContainerId>, Word);

struct Replay<'a> {
    things: &'a Things,
    is_starpu: bool,
    lanes: Lanes,
    /// In order, each with its track at the same index.
    stacks: Vec<Stack>,
    tracks: Vec<TrackBuilder>,
    /// By the words that refer to a stack: its index and layer.
    known_stacks: FxHashMap<(Word, Word), Option<(usize, usize)>>,
    routines: FxHashMap<(usize, Word, Word), RoutineId>,
    variables: BTreeMap<Variable, Vec<(Nanos, f64)>>,
    /// By container, type and key: how many more starts than ends were seen.
    open_links: FxHashMap<[Word; 3], i64>,
    whole_links: u64,
    ends: MessageEnds,
    markers: u64,
    /// State changes in containers that were never made.
    strays: u64,
}

impl Replay<'_> {
    fn follow(&mut self, event: &Event, time: Nanos, run: &mut RunBuilder) -> Option<()> {
        let things = self.things;
        match event.kind {
            Kind::PushState | Kind::SetState | Kind::PopState | Kind::ResetState => self.change_state(event, time)?,
            Kind::DestroyContainer => {
                let mut ended = Vec::from_iter(things.container(event.container));
                while let Some(container) = ended.pop() {
                    let [first, end] =
                        [container, container + 1].map(|id| self.stacks.partition_point(|stack| stack.0 < id));
                    self.tracks[first..end].iter_mut().for_each(|track| track.leave_to(time, 0));
                    ended.extend(&things.containers[container].children);
                }
            }
            Kind::NewEvent => {
                let lane = things.container(event.container).and_then(|id| self.lanes.of_container.get(&id)).copied();
                let text = things.value_name(event.of_type, event.value);
                run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane, text });
                self.markers += 1;
            }
            Kind::StartLink | Kind::EndLink => self.add_link_end(event, time),
            _ => {
                let points = self
                    .variables
                    .entry((things.container(event.container), things.type_of(event.of_type)))
                    .or_default();
                let value = match (event.kind, points.last().map_or(0.0, |&(_, value)| value)) {
                    (Kind::AddVariable, before) => before + event.number,
                    (Kind::SubVariable, before) => before - event.number,
                    _ => event.number,
                };
                points.pop_if(|last| last.0 == time);
                points.push((time, value));
            }
        }
        Some(())
    }

    fn change_state(&mut self, event: &Event, time: Nanos) -> Option<()> {
        let things = self.things;
        let find = || {
            let stack = (things.container(event.container)?, things.type_of(event.of_type));
            Some((self.stacks.binary_search(&stack).ok()?, self.lanes.of_stack[&stack].0))
        };
        let Some((index, layer)) = *self.known_stacks.entry((event.container, event.of_type)).or_insert_with(find)
        else {
            // Resetting a stack that never has a state does no harm.
            return (event.kind == Kind::ResetState).then_some(());
        };
        let track = &mut self.tracks[index];
        match event.kind {
            Kind::PopState => track.leave_innermost(time),
            Kind::SetState | Kind::ResetState => track.leave_to(time, 0),
            _ => {}
        }
        if let Kind::PushState | Kind::SetState = event.kind {
            let describe = || lanes::routine(things.value_name(event.of_type, event.value), self.is_starpu);
            let intern = || self.lanes.layers[layer].intern(describe());
            track.enter(time, *self.routines.entry((layer, event.of_type, event.value)).or_insert_with(intern));
        }
        Some(())
    }

    /// Only a link between lanes is a message. SimGrid also uses links for the shape of its network.
    fn add_link_end(&mut self, event: &Event, time: Nanos) {
        let (key, step) = (
            [event.container, self.things.type_of(event.of_type), event.value],
            if event.kind == Kind::StartLink { 1 } else { -1 },
        );
        let open = self.open_links.entry(key).or_default();
        self.whole_links += u64::from(*open * step < 0);
        *open += step;
        if *open == 0 {
            self.open_links.remove(&key);
        }

        let channel = Some(Channel([key[0], key[1], key[2], 0]));
        match self.things.container(event.endpoint).and_then(|id| self.lanes.of_container.get(&id)) {
            Some(&lane) if step == 1 => self.ends.send(channel, lane, time, event.number as u64),
            Some(&lane) => self.ends.receive(channel, lane, time, time),
            None => {}
        }
    }

    fn finish(mut self, end: Nanos, run: &mut RunBuilder) {
        // A state that was set lasts until the next one, so those that are still open need no repair.
        let mut repairs = Repairs::default();
        for (stack, mut track) in self.stacks.iter().zip(self.tracks) {
            repairs.stray_leaves += track.close(end).stray_leaves;
            let (layer, lane) = self.lanes.of_stack[stack];
            self.lanes.layers[layer].set_track(lane, track.finish());
        }
        classes::mark_main_phase(&self.lanes.layers[0], run);
        self.lanes.layers.into_iter().for_each(|layer| run.add_layer(layer));

        for ((container, of_type), points) in self.variables {
            let lane = container.and_then(|id| self.lanes.of_container.get(&id)).copied();
            let mut name = self.things.type_name(of_type).to_string();
            name.extend(
                container.filter(|_| lane.is_none()).map(|id| format!(" ({})", self.things.container_name(id))),
            );
            run.events.counters.push(Counter { name, unit: String::new(), kind: CounterKind::Level, lane, points });
        }
        run.count("links", "Links", self.whole_links);
        run.count("events", "Events", self.markers);
        run.report_repairs(repairs);
        run.warn_count("State changes in unknown containers", self.strays, "They are skipped.");
        run.warn_count(
            "Links with only one end",
            self.open_links.values().map(|open| open.unsigned_abs()).sum(),
            "They are left out.",
        );
        run.set_messages(MessageEnds::matched(vec![self.ends], Pairing::InOrder), !self.open_links.is_empty());
    }
}
