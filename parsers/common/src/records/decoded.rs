//! One page in memory.

use std::ops::Range;

use raceway_core::{LaneId, Nanos, Record};

use super::{Raw, Stream};

/// Names can be of any length, so a page is put into words only until they take this many times its own bytes.
const MOST_WORDS_PER_BYTE: usize = 16;

pub struct Entry<Kind> {
    pub time: Nanos,
    lane: Option<LaneId>,
    kind: Kind,
    bytes: Range<u32>,
    /// Empty until it is put into words.
    words: Range<u32>,
}

/// A page's wanted records, in time order.
pub struct Decoded<Kind> {
    bytes: Vec<u8>,
    pub entries: Vec<Entry<Kind>>,
    words: String,
}

impl<Kind: Copy> Decoded<Kind> {
    pub fn new<S: Stream<Kind = Kind>>(
        stream: &S,
        bytes: Vec<u8>,
        mut state: S::State,
        is_wanted: impl Fn(Option<LaneId>) -> bool,
    ) -> Self {
        let (mut rest, mut entries) = (&bytes[..], Vec::with_capacity(bytes.len() / 10));
        while let Some(Raw { time, lane, kind, bytes: own }) = stream.take(&mut rest, &mut state) {
            let start = own.first().and_then(|first| bytes.element_offset(first)).unwrap_or(0) as u32;
            if is_wanted(lane) {
                entries.push(Entry { time, lane, kind, bytes: start..start + own.len() as u32, words: 0..0 });
            }
        }
        entries.sort_by_key(|entry| entry.time);
        Self { bytes, entries, words: String::new() }
    }

    /// Doing so for all its records at once keeps the stream's tables in the processor's cache.
    pub fn put_into_words(&mut self, stream: &impl Stream<Kind = Kind>) {
        let (mut words, mut text) = (String::with_capacity(3 * self.bytes.len()), String::new());
        for index in 0..self.entries.len() {
            text.clear();
            stream.describe(self.raw(index), &mut text);
            if words.len() + text.len() > MOST_WORDS_PER_BYTE * self.bytes.len() {
                break;
            }
            self.entries[index].words = words.len() as u32..(words.len() + text.len()) as u32;
            words.push_str(&text);
        }
        self.words = words;
    }

    #[inline]
    pub fn raw(&self, index: usize) -> Raw<'_, Kind> {
        let Entry { time, lane, kind, ref bytes, .. } = self.entries[index];
        Raw { time, lane, kind, bytes: &self.bytes[bytes.start as usize..bytes.end as usize] }
    }

    #[inline]
    pub fn copy_into(&self, record: &mut Record, index: usize, stream: &impl Stream<Kind = Kind>) {
        let (raw, words) = (self.raw(index), &self.entries[index].words);
        (record.time, record.lane, record.is_secret) = (raw.time, raw.lane, stream.is_secret(raw));
        record.text.clear();
        match &self.words[words.start as usize..words.end as usize] {
            "" => stream.describe(raw, &mut record.text),
            words => record.text.push_str(words),
        }
    }
}
