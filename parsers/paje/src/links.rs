//! Pairs the two ends of links as they are read. A key is used for one link, so only the open ones need be remembered.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use raceway_core::{LaneId, Message, Nanos};
use raceway_parsing::ShortName;
use rustc_hash::FxHashMap;

use crate::lines::Word;

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Short(ShortName),
    Long(Box<[u8]>),
}

#[derive(Clone, Copy)]
pub struct End {
    pub is_start: bool,
    pub container: Word,
    pub time: Nanos,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Links {
    /// By container, type and key: the ends that wait for their other one, which are all starts or all not.
    open: FxHashMap<([Word; 2], Key), (End, VecDeque<End>)>,
    /// Their lanes are the words for their containers, until the lanes are known.
    pub paired: Vec<Message>,
    pub count: u64,
}

impl Links {
    #[inline]
    pub fn add(&mut self, container_and_type: [Word; 2], key: &[u8], end: End) {
        let key = ShortName::new(key).map_or_else(|| Key::Long(key.into()), Key::Short);
        let other = match self.open.entry((container_and_type, key)) {
            Entry::Vacant(entry) => {
                entry.insert((end, VecDeque::new()));
                return;
            }
            Entry::Occupied(entry) if entry.get().0.is_start == end.is_start => {
                return entry.into_mut().1.push_back(end);
            }
            Entry::Occupied(mut entry) => match entry.get_mut().1.pop_front() {
                Some(next) => std::mem::replace(&mut entry.get_mut().0, next),
                None => entry.remove().0,
            },
        };
        let (start, end) = if end.is_start { (end, other) } else { (other, end) };
        let (from, to) = (LaneId(start.container), LaneId(end.container));
        self.paired.push(Message { from, to, sent: start.time, received: end.time, bytes: start.bytes });
        self.count += 1;
    }

    pub fn unpaired(&self) -> impl Iterator<Item = &End> {
        self.open.values().flat_map(|(first, later)| [first].into_iter().chain(later))
    }
}
