//! Merges the pages that cover the current time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use raceway_core::query::LaneSet;
use raceway_core::{LoadError, Nanos, Progress, Record, RecordCursor};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::index::{Decoded, Index, Page};
use super::{Raw, Stream};

/// A page with records that are still to come. The one whose record is next is the greatest.
struct Open<Kind> {
    /// The time of the record at `position`, and the page's rank.
    key: (Nanos, u32),
    position: u32,
    stream: u32,
    decoded: Box<Decoded<Kind>>,
}

impl<Kind> Open<Kind> {
    fn at<State>(time: Nanos, page: &Page<State>, decoded: Box<Decoded<Kind>>) -> Option<Self> {
        let position = decoded.entries.partition_point(|entry| entry.time < time);
        let key = (decoded.entries.get(position)?.time, page.rank);
        Some(Self { key, position: position as u32, stream: page.stream, decoded })
    }
}

impl<Kind> Ord for Open<Kind> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<Kind> PartialOrd for Open<Kind> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Kind> PartialEq for Open<Kind> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<Kind> Eq for Open<Kind> {}

pub struct Cursor<S: Stream> {
    index: Index<S>,
    open: BinaryHeap<Open<S::Kind>>,
    /// The first of the index's pages that has not been reached.
    upcoming: usize,
    /// Whether the record on top has been given out. It stays there while it is borrowed.
    is_taken: bool,
}

/// A record, with the stream that understands it.
type Found<'a, S> = (&'a S, Raw<'a, <S as Stream>::Kind>);

impl<S: Stream> Cursor<S> {
    /// Over the records of `only` these lanes, or else all.
    pub fn new(streams: Vec<S>, only: Option<LaneSet>, progress: &Progress) -> Result<Self, LoadError> {
        Ok(Self { index: Index::new(streams, only, progress)?, open: BinaryHeap::new(), upcoming: 0, is_taken: false })
    }

    #[inline]
    pub fn next_raw(&mut self) -> Result<Option<Found<'_, S>>, LoadError> {
        if std::mem::replace(&mut self.is_taken, true)
            && let Some(mut top) = self.open.peek_mut()
        {
            top.position += 1;
            match top.decoded.entries.get(top.position as usize) {
                Some(entry) => top.key.0 = entry.time,
                None => _ = PeekMut::pop(top),
            }
        }
        while let Some(page) = self.index.pages.get(self.upcoming)
            && self.open.peek().is_none_or(|top| (page.first, page.rank) < top.key)
        {
            self.upcoming += 1;
            match self.index.decode(page) {
                Ok(decoded) => self.open.extend(Open::at(page.first, page, Box::new(decoded))),
                Err(error) => {
                    self.end();
                    return Err(error);
                }
            }
        }
        Ok(self
            .open
            .peek()
            .map(|top| (&self.index.streams[top.stream as usize], top.decoded.get(top.position as usize))))
    }

    /// Returns the pages that were open.
    fn end(&mut self) -> BinaryHeap<Open<S::Kind>> {
        self.upcoming = self.index.pages.len();
        std::mem::take(&mut self.open)
    }
}

impl<S: Stream> Iterator for Cursor<S> {
    type Item = Result<Record, LoadError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_raw().transpose().map(|found| found.map(|(stream, raw)| super::in_words(stream, raw)))
    }
}

impl<S: Stream> RecordCursor for Cursor<S> {
    fn seek(&mut self, time: Nanos) -> Result<(), LoadError> {
        let mut known: FxHashMap<_, _> = self.end().into_iter().map(|open| (open.key.1, open.decoded)).collect();
        let index = &self.index;
        let begun = &index.pages[..index.pages.partition_point(|page| page.first < time)];
        let (mut open, mut unknown) = (Vec::new(), Vec::new());
        for page in begun.iter().filter(|page| page.last >= time) {
            match known.remove(&page.rank) {
                Some(decoded) => open.extend(Open::at(time, page, decoded)),
                None => unknown.push(page),
            }
        }
        drop(known);
        let read = |page| Ok(Open::at(time, page, Box::new(index.decode(page)?)));
        let read: Result<Vec<_>, LoadError> = unknown.into_par_iter().with_min_len(64).map(read).collect();
        open.extend(read?.into_iter().flatten());
        (self.open, self.upcoming, self.is_taken) = (open.into(), begun.len(), false);
        Ok(())
    }
}
