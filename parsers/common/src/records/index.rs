//! The pages of all streams, and reading one of them again.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use raceway_core::query::LaneSet;
use raceway_core::{LaneId, LoadError, Nanos, Progress};
use rayon::prelude::*;

use super::decoded::Decoded;
use super::{Content, Raw, Stream};

/// A seek decodes a page of each stream, so pages shrink for that to stay near this many bytes.
const SEEK_LEN: usize = 4 << 20;
/// Smaller ones would cost more in opening files and in the index, which takes about 56 bytes for each.
const LEAST_PAGE_LEN: usize = 1 << 10;
const USUAL_PAGE_LEN: usize = 8 << 10;

pub struct Page<State> {
    /// The least and the greatest time of its wanted records.
    pub first: Nanos,
    pub last: Nanos,
    /// Its place among all pages, stream after stream.
    pub rank: u32,
    pub stream: u32,
    offset: u64,
    len: usize,
    state: State,
}

pub struct Index<S: Stream> {
    pub streams: Vec<S>,
    /// By first time, then by rank.
    pub pages: Vec<Page<S::State>>,
    /// `None` wants every record.
    only: Option<LaneSet>,
    /// The content of compressed files. It has no name, so nothing is left of it however the program ends.
    spool: Option<Mutex<File>>,
}

impl<S: Stream> Index<S> {
    pub fn new(streams: Vec<S>, only: Option<LaneSet>, progress: &Progress) -> Result<Self, LoadError> {
        let mut index = Self { streams, pages: Vec::new(), only, spool: None };
        let mut streams = std::mem::take(&mut index.streams);
        streams.retain(|stream| stream.only_lane().is_none_or(|lane| index.wants(Some(lane))));
        super::expect(streams.iter(), progress);
        if streams.iter().any(|stream| matches!(stream.content(), Content::Compressed(_))) {
            index.spool = Some(Mutex::new(tempfile::tempfile().map_err(spool_error)?));
        }
        index.streams = streams;

        let scans = (0..index.streams.len() as u32).into_par_iter().map(|stream| index.scan(stream, progress));
        index.pages = scans.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        index.pages.iter_mut().zip(0..).for_each(|(page, rank)| page.rank = rank);
        index.pages.par_sort_unstable_by_key(|page| (page.first, page.rank));
        Ok(index)
    }

    #[inline]
    fn wants(&self, lane: Option<LaneId>) -> bool {
        self.only.as_ref().is_none_or(|only| lane.is_some_and(|lane| only.contains(lane)))
    }

    fn scan(&self, number: u32, progress: &Progress) -> Result<Vec<Page<S::State>>, LoadError> {
        let (stream, mut pages, mut spooled) = (&self.streams[number as usize], Vec::new(), Ok(()));
        let page_len = (SEEK_LEN / self.streams.len()).clamp(LEAST_PAGE_LEN, USUAL_PAGE_LEN);
        stream.scan(progress, |mut offset, piece: &[u8], state: &mut S::State| {
            if let Content::Compressed(_) = stream.content() {
                match self.in_spool(|spool| Ok((spool.seek(SeekFrom::End(0))?, spool.write_all(piece)?))) {
                    Ok((start, ())) => offset = start,
                    Err(error) => spooled = Err(error),
                }
            }
            let (mut rest, mut has_more) = (piece, true);
            while has_more {
                let (first, last, before) = (Nanos::MAX, Nanos::MIN, rest.len());
                let offset = offset + (piece.len() - before) as u64;
                let mut page = Page { first, last, rank: 0, stream: number, offset, len: 0, state: *state };
                while page.len < page_len {
                    let Some(Raw { time, lane, .. }) = stream.take(&mut rest, state) else {
                        has_more = false;
                        break;
                    };
                    page.len = before - rest.len();
                    if self.wants(lane) {
                        (page.first, page.last) = (page.first.min(time), page.last.max(time));
                    }
                }
                pages.extend(Some(page).filter(|page| page.first <= page.last));
            }
        })?;
        spooled.map(|()| pages)
    }

    pub fn decode(&self, page: &Page<S::State>) -> Result<Box<Decoded<S::Kind>>, LoadError> {
        let (stream, mut bytes) = (&self.streams[page.stream as usize], vec![0; page.len]);
        let mut read =
            |file: &mut File| file.seek(SeekFrom::Start(page.offset)).and_then(|_| file.read_exact(&mut bytes));
        match stream.content() {
            Content::File(path) => {
                File::open(path).and_then(|mut file| read(&mut file)).map_err(LoadError::reading(path))?
            }
            Content::Compressed(_) => self.in_spool(read)?,
            Content::Memory(_, all) => bytes.copy_from_slice(&all[page.offset as usize..][..page.len]),
        }

        Ok(Box::new(Decoded::new(stream, bytes, page.state, |lane| self.wants(lane))))
    }

    fn in_spool<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, LoadError> {
        let spool = self.spool.as_ref().expect("it is made if any stream is compressed");
        work(&mut spool.lock().unwrap_or_else(PoisonError::into_inner)).map_err(spool_error)
    }
}

fn spool_error(cause: io::Error) -> LoadError {
    LoadError::Unwritable { path: std::env::temp_dir(), cause }
}
