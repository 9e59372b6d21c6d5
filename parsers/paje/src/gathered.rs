//! Sorts a trace's events by the stack, variable or link that they belong to.

use raceway_core::Nanos;
use raceway_core::build::Reach;
use raceway_parsing::Losses;
use rustc_hash::FxHashMap;

use crate::lanes::Stack;
use crate::layouts::Kind;
use crate::lines::{self, Event, Place, Word};
use crate::links::{End, Links};
use crate::states::{Change, Changes};
use crate::things::{ContainerId, Things};
use crate::variables::Variable;

/// A container, unless it is the root, and a type.
pub type VariableId = (Option<ContainerId>, Word);

pub struct Marker {
    pub time: Nanos,
    pub container: Word,
    pub of_type: Word,
    pub text: Box<[u8]>,
}

/// Things of one sort, found by the words for their container and type.
pub struct Table<Id, T> {
    by_words: FxHashMap<u64, Option<u32>>,
    by_id: FxHashMap<Id, u32>,
    pub entries: Vec<(Id, T)>,
}

impl<Id, T> Default for Table<Id, T> {
    fn default() -> Self {
        Self { by_words: FxHashMap::default(), by_id: FxHashMap::default(), entries: Vec::new() }
    }
}

impl<Id: Copy + Eq + std::hash::Hash, T: Default> Table<Id, T> {
    /// `resolve` is asked once for each pair of words.
    #[inline(always)]
    fn index(&mut self, [one, other]: [Word; 2], resolve: impl FnOnce() -> Option<Id>) -> Option<u32> {
        let words = u64::from(one) << 32 | u64::from(other);
        self.by_words.get(&words).copied().unwrap_or_else(|| self.add(words, resolve()))
    }

    #[cold]
    fn add(&mut self, words: u64, id: Option<Id>) -> Option<u32> {
        let index = id.map(|id| *self.by_id.entry(id).or_insert(self.entries.len() as u32));
        self.entries.extend(id.filter(|_| index == Some(self.entries.len() as u32)).map(|id| (id, T::default())));
        self.by_words.insert(words, index);
        index
    }

    fn emptied(mut self, empty: impl Fn(&T) -> T) -> Self {
        self.entries.iter_mut().for_each(|(_, entry)| *entry = empty(entry));
        self
    }
}

#[derive(Default)]
struct Life {
    stacks: Vec<u32>,
    end: Option<Nanos>,
}

#[derive(Default)]
pub struct Gathered {
    /// Unless the user chose one, it is settled at the first event.
    pub unit_ns: Option<Nanos>,
    pub stacks: Table<Stack, Changes>,
    /// The type and the word of each value that a state has.
    pub values: Table<[Word; 2], ()>,
    pub variables: Table<VariableId, Variable>,
    pub links: Links,
    pub markers: Vec<Marker>,
    lives: FxHashMap<ContainerId, Life>,
    /// How many of the stacks are in `lives`.
    living_stacks: usize,

    pub reach: Reach,
    pub losses: Losses,
    pub event_count: u64,
    pub state_count: u64,
    pub marker_count: u64,
    /// State changes in containers that were never made.
    pub strays: u64,
}

impl Gathered {
    pub fn new(unit_ns: Option<Nanos>) -> Self {
        Self { unit_ns, ..Self::default() }
    }

    /// For another reading of the file, in which everything has the same index and is known to be in order or not.
    pub fn restarted(self) -> Self {
        Self {
            unit_ns: self.unit_ns,
            stacks: self.stacks.emptied(Changes::restarted),
            values: self.values,
            variables: self.variables.emptied(Variable::restarted),
            ..Self::default()
        }
    }

    /// Keeps only what there is, and the counts.
    pub fn forget(&mut self) {
        self.stacks.entries.iter_mut().for_each(|(_, changes)| changes.clear());
        self.variables.entries.iter_mut().for_each(|(_, variable)| variable.clear());
        self.links.paired.clear();
        self.markers.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, event: &Event, text: &[u8], things: &mut Things) {
        let &Event { kind, of_type, container, value, number, .. } = event;
        let time = lines::nanos(event.time, *self.unit_ns.get_or_insert_with(|| things.likely_unit_ns()) as f64);
        self.losses.keep_record(time);
        self.reach.add_edge(time);
        self.event_count += 1;
        match kind {
            Kind::PushState | Kind::SetState | Kind::PopState | Kind::ResetState => {
                let begins = matches!(kind, Kind::PushState | Kind::SetState);
                self.state_count += u64::from(begins);
                let stack = || Some((things.refer_to_container(container)?, things.refer_to_type(of_type)));
                let Some(index) = self.stacks.index([container, of_type], stack) else {
                    // Resetting a stack that never has a state does no harm.
                    return self.strays += u64::from(kind != Kind::ResetState);
                };
                if index as usize >= self.living_stacks {
                    self.enliven();
                }
                let mut value = || self.values.index([of_type, value], || Some([things.refer_to_type(of_type), value]));
                let change = match kind {
                    Kind::PushState => Change::push(value().unwrap_or_default()),
                    Kind::SetState => Change::set(value().unwrap_or_default()),
                    Kind::PopState => Change::POP,
                    _ => Change::RESET,
                };
                self.stacks.entries[index as usize].1.add(time, change);
            }
            Kind::SetVariable | Kind::AddVariable | Kind::SubVariable => {
                let id = || Some((things.refer_to_container(container), things.refer_to_type(of_type)));
                let index = self.variables.index([container, of_type], id).unwrap_or_default();
                let number = if kind == Kind::SubVariable { -number } else { number };
                self.variables.entries[index as usize].1.add(time, number, kind != Kind::SetVariable);
            }
            Kind::StartLink | Kind::EndLink => {
                let end = End { is_start: kind == Kind::StartLink, container: value, time, bytes: number as u64 };
                self.links.add([container, things.refer_to_type(of_type)], lines::at(text, &event.text), end);
            }
            Kind::NewEvent => self.add_marker(time, [container, of_type], text, &event.text),
            _ => self.destroy(things.refer_to_container(container), time, things),
        }
    }

    #[inline(never)]
    fn add_marker(&mut self, time: Nanos, [container, of_type]: [Word; 2], text: &[u8], place: &Place) {
        self.markers.push(Marker { time, container, of_type, text: lines::at(text, place).into() });
        self.marker_count += 1;
    }

    /// Ties new stacks to their containers. Out of time order, the line of a container's end can come before them.
    #[cold]
    fn enliven(&mut self) {
        let first = self.living_stacks;
        for (((container, _), changes), index) in self.stacks.entries[first..].iter_mut().zip(first as u32..) {
            let life = self.lives.entry(*container).or_default();
            life.stacks.push(index);
            life.end.into_iter().for_each(|end| changes.add(end, Change::RESET));
        }
        self.living_stacks = self.stacks.entries.len();
    }

    /// Ends the states of a container and of those inside it.
    #[cold]
    fn destroy(&mut self, container: Option<ContainerId>, time: Nanos, things: &Things) {
        let mut ended = Vec::from_iter(container);
        while let Some(container) = ended.pop() {
            let life = self.lives.entry(container).or_default();
            life.stacks.iter().for_each(|&stack| self.stacks.entries[stack as usize].1.add(time, Change::RESET));
            if life.end.replace(time).is_none() {
                ended.extend(&things.containers[container].children);
            }
        }
    }
}
