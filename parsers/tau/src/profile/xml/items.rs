//! What one piece of the XML says. Its ids mean nothing without the definitions in the pieces before it.

use std::ops::Range;

use memchr::{memchr, memmem};
use raceway_parsing::{Piece, leading_float, text};

use crate::profile::markup::{Element, Elements};
use crate::threads::ThreadId;

pub const BLOCK_START: &[u8] = b"<profile_xml>";
pub const BLOCK_END: &[u8] = b"</profile_xml>";

/// An id and five statistics.
pub const EVENT_ROW_LEN: usize = 6;

/// A range of a piece's bytes.
type Place = Range<usize>;

pub enum Item {
    Thread { id: Option<ThreadId>, metadata: Place },
    Definitions(Place),
    Profile(Snapshot),
}

/// Its rows are ranges of [`Items::numbers`].
#[derive(Default)]
pub struct Snapshot {
    pub metrics: Vec<i64>,
    pub timers: Range<usize>,
    pub user_events: Range<usize>,
    pub has_bad_rows: bool,
}

impl Snapshot {
    /// An id, calls, child calls, and the exclusive and inclusive value by each metric.
    pub fn timer_row_len(&self) -> usize {
        3 + 2 * self.metrics.len()
    }
}

#[derive(Default)]
pub struct Items {
    /// Each with the key of its thread.
    pub items: Vec<(Place, Item)>,
    pub numbers: Vec<f64>,
    /// The offsets in the content of those that a newer TAU may write.
    pub unknown_elements: Vec<u64>,
    /// The offset in the content of the first element that has no end.
    pub damage: Option<u64>,
}

/// Ends a piece after a profile or a block.
pub fn cut(text: &[u8]) -> usize {
    let mut end_tags = memmem::rfind_iter(text, b"</profile").take(2);
    end_tags.find_map(|start| Some(start + memchr(b'>', &text[start..])? + 1)).unwrap_or(0)
}

impl Items {
    pub fn parse(&mut self, piece: &Piece) {
        self.items.clear();
        self.numbers.clear();
        self.unknown_elements.clear();
        self.damage = None;
        // Block by block, so that damage in one spares the next.
        let (text, mut start) = (piece.bytes(), 0);
        for end in memmem::find_iter(text, BLOCK_START).chain([text.len()]) {
            let mut elements = Elements { rest: &text[std::mem::replace(&mut start, end)..end] };
            elements.by_ref().for_each(|element| self.add(element, piece));
            self.note_rest(elements, piece);
        }
    }

    fn note_rest(&mut self, Elements { rest }: Elements, piece: &Piece) {
        self.damage = self.damage.or((!rest.is_empty()).then(|| piece.offset_of(rest)));
    }

    fn add(&mut self, element: Element, piece: &Piece) {
        let (key, item) = match element.name {
            b"thread" => {
                let [node, context, thread] =
                    ["node", "context", "thread"].map(|name| text::integer(element.attribute(name)?));
                let id = node.zip(context).zip(thread).map(|((n, c), t)| [n, c, t].map(|number| number as u32));
                let metadata = element.child("metadata").map_or(0..0, |all| piece.place_of(all.content));
                ("id", Item::Thread { id, metadata })
            }
            b"definitions" => ("thread", Item::Definitions(piece.place_of(element.content))),
            b"profile" => ("thread", Item::Profile(self.snapshot(element, piece))),
            // Statistics over threads.
            name if name == b"derivedentity" || name.ends_with(b"derivedprofile") => return,
            _ => return self.unknown_elements.push(piece.offset_of(element.name)),
        };
        match element.attribute(key) {
            Some(key) => self.items.push((piece.place_of(key), item)),
            None => self.note_rest(Elements { rest: element.name }, piece),
        }
    }

    fn snapshot(&mut self, profile: Element, piece: &Piece) -> Snapshot {
        let (mut snapshot, mut children) = (Snapshot::default(), profile.children());
        for child in children.by_ref() {
            match child.name {
                b"interval_data" => {
                    let metrics = child.attribute("metrics").unwrap_or_default();
                    snapshot.metrics = text::words(metrics).filter_map(text::integer).collect();
                    snapshot.timers =
                        self.add_rows(child.content, snapshot.timer_row_len(), &mut snapshot.has_bad_rows);
                }
                b"atomic_data" => {
                    snapshot.user_events = self.add_rows(child.content, EVENT_ROW_LEN, &mut snapshot.has_bad_rows)
                }
                b"name" | b"timestamp" => {}
                _ => self.unknown_elements.push(piece.offset_of(child.name)),
            }
        }
        snapshot.has_bad_rows |=
            !children.rest.is_empty() || snapshot.metrics.is_empty() && !snapshot.timers.is_empty();
        self.note_rest(children, piece);
        snapshot
    }

    /// Takes the first `row_len` numbers of each line that starts with so many.
    #[inline(never)]
    fn add_rows(&mut self, text: &[u8], row_len: usize, has_bad_rows: &mut bool) -> Range<usize> {
        let first = self.numbers.len();
        // How many numbers the row still needs, and where the latest word ended.
        let (mut wanted, mut end) = (0, 0);
        let mut drop_row = |numbers: &mut Vec<f64>, wanted| {
            numbers.truncate(numbers.len() + wanted - row_len);
            *has_bad_rows = true;
        };
        for start in text::starts(text, |byte| byte.wrapping_sub(1) < b' ') {
            let starts_line = if start == end + 1 { text[end] == b'\n' } else { text[end..start].contains(&b'\n') };
            if starts_line || end == 0 {
                if wanted > 0 {
                    drop_row(&mut self.numbers, wanted);
                }
                wanted = row_len;
            }
            match leading_float(&text[start..]).filter(|&(_, len)| text.get(start + len) != Some(&0)) {
                Some((number, len)) if wanted > 0 => {
                    self.numbers.push(number);
                    (wanted, end) = (wanted - 1, start + len);
                }
                _ => {
                    if wanted > 0 {
                        drop_row(&mut self.numbers, wanted);
                    }
                    (wanted, end) = (0, start + 1);
                }
            }
        }
        if wanted > 0 {
            drop_row(&mut self.numbers, wanted);
        }
        first..self.numbers.len()
    }
}
