//! `.ppk`, as `paraprof --pack` writes it: a gzipped row of big-endian lists, each with a 32-bit count before it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use nom::bytes::complete::{tag, take};
use nom::combinator::{all_consuming, cond};
use nom::multi::{length_count, length_data};
use nom::number::complete::{be_u16, be_u32};
use nom::{IResult, Parser};
use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Statistics};
use raceway_parsing::{Input, Piece, files, inflated_head};
use rustc_hash::FxHashSet;

use super::data::{Profile, Thread, Wanted};
use super::dictionary::{Dictionary, Timer};
use super::measurement::{Metric, Packer, Row};
use crate::threads::{self, ThreadId};

const MAGIC: &[u8] = b"\0P\0P\0K";
/// The first version that Raceway cannot read.
const NEWER: u32 = 3;
const EVENT_ROW_LEN: usize = 40;
/// Of one timer, which has two or three.
const MOST_GROUPS: usize = 16;

pub struct PackedProfile;

impl Format for PackedProfile {
    fn id(&self) -> &'static str {
        "tau-ppk"
    }

    fn name(&self) -> &'static str {
        "ParaProf packed profile"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        inflated_head(head).starts_with(MAGIC).then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        super::load(read, path, run, progress)
    }
}

fn read(path: &Path, wanted: &Wanted, progress: &Progress) -> Result<Profile, LoadError> {
    files::expect(progress, [path]);
    let (dictionary, header) = (Dictionary::default(), OnceLock::new());
    let cut = |bytes: &[u8]| {
        let Some((rest, header)) = header
            .get()
            .map(|known| (bytes, known))
            .or_else(|| Header::read(bytes, &dictionary).map(|(rest, read)| (rest, header.get_or_init(|| read))))
        else {
            return 0;
        };
        bytes.len() - header.threads(rest).last().map_or(rest, |(rest, _)| rest).len()
    };
    let parse = |piece: &Piece, (packer, parsed): &mut (Packer, Vec<Thread>)| {
        if let Some(header) = header.get() {
            let threads = header.threads(&piece.bytes()[if piece.is_first() { header.len } else { 0 }..]);
            parsed.extend(threads.map(|(_, rows)| wanted.sift(header.resolve(rows, packer))));
        }
    };
    let mut threads = Vec::new();
    let consume = |_: &Piece, (_, parsed): &mut (Packer, Vec<Thread>)| {
        if let Some(&Header { version, oldest_reader: NEWER.., .. }) = header.get() {
            return Err(LoadError::unsupported(path, format!("it is in version {version} of the packed format")));
        }
        // What follows the threads is for newer readers.
        let announced = header.get().map_or(0, |header| header.thread_count);
        threads.extend(parsed.drain(..).take(announced - threads.len()));
        threads::check_count(path, threads.len())
    };
    let mut ending = Input::open_plain_or_gzip(path, progress)?.parse_records(cut, parse, consume)?;

    let Some(Header { metadata, thread_count, .. }) = header.into_inner().filter(|_| !threads.is_empty()) else {
        return Err(LoadError::damaged(path, "it ends or stops making sense before its first thread"));
    };
    ending.tail.clear();
    let mut seen = FxHashSet::default();
    let damage = match threads.iter().position(|thread| thread.has_lost_timers || !seen.insert(thread.id)) {
        // A wrong count shifts all that follows, so nothing after a wrong index or a repeated thread can be trusted.
        Some(whole) => {
            threads.truncate(whole + usize::from(whole == 0));
            Some(format!("is damaged after {whole} of its {thread_count} threads"))
        }
        None if threads.len() < thread_count => {
            Some(format!("is cut off or damaged after {} of its {thread_count} threads", threads.len()))
        }
        None => ending.damage(),
    };
    let warnings = Vec::from_iter(damage.map(|damage| format!("{} {damage}.", path.display())));
    Ok(Profile { dictionary, threads, metadata, warnings, snapshots: 0 })
}

fn string(input: &[u8]) -> IResult<&[u8], &[u8]> {
    length_data(be_u16).parse(input)
}

/// What all threads share, then the first thread's own.
fn metadata(header: &[u8]) -> IResult<&[u8], Vec<(String, String)>> {
    let pairs = || length_count(be_u32, (string, string));
    let threads = length_count(be_u32, (be_u32, be_u32, be_u32, pairs()));
    let (rest, (_extension, mut shared, threads)) =
        all_consuming((length_data(be_u32), pairs(), threads)).parse(header)?;
    shared.extend(threads.into_iter().take(1).flat_map(|(.., own)| own));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok((rest, shared.into_iter().map(|(name, value)| (text(name), text(value))).collect()))
}

/// All that comes before the threads, with the profile's numbers for the file's indexes.
#[derive(Default)]
struct Header {
    len: usize,
    version: u32,
    oldest_reader: u32,
    metadata: Vec<(String, String)>,
    metrics: Vec<Metric>,
    timers: Vec<Timer>,
    user_events: Vec<u32>,
    thread_count: usize,
}

/// A thread with the bytes of its timers and of its user events.
type ThreadRows<'a> = (ThreadId, &'a [u8], &'a [u8]);

impl Header {
    fn read<'a>(input: &'a [u8], dictionary: &Dictionary) -> Option<(&'a [u8], Self)> {
        let preamble: IResult<_, _> = (tag(MAGIC), be_u32, be_u32).parse(input);
        let (rest, (_, version, oldest_reader)) = preamble.ok()?;
        if oldest_reader >= NEWER {
            return Some((rest, Self { len: input.len() - rest.len(), version, oldest_reader, ..Self::default() }));
        }
        let strings = || length_count(be_u32, string);
        let functions = length_count(be_u32, (string, length_count(be_u32, be_u32)));
        let (rest, (own, metrics, groups, functions, user_events, thread_count)) =
            (length_data(be_u32), strings(), strings(), functions, strings(), be_u32).parse(rest).ok()?;
        let timers = functions.iter().map(|(name, own_groups)| {
            let own_groups =
                own_groups.iter().take(MOST_GROUPS).filter_map(|&group| groups.get(group as usize).copied());
            dictionary.timer(name, &Vec::from_iter(own_groups).join(&b'|'))
        });
        let header = Self {
            len: input.len() - rest.len(),
            version,
            oldest_reader,
            metadata: cond(version >= 2, metadata).parse(own).ok().and_then(|(_, all)| all).unwrap_or_default(),
            metrics: metrics.iter().map(|name| Metric::new(&String::from_utf8_lossy(name))).collect(),
            timers: timers.collect(),
            user_events: user_events.iter().map(|name| dictionary.user_event(name)).collect(),
            thread_count: thread_count as usize,
        };
        Some((rest, header))
    }

    fn timer_row_len(&self) -> usize {
        20 + 16 * self.metrics.len()
    }

    /// The whole threads at the start of the bytes, each with what follows it.
    fn threads<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = (&'a [u8], ThreadRows<'a>)> {
        let rows = |len: usize| be_u32.flat_map(move |count| take((count as usize).saturating_mul(len)));
        let next = move |bytes: &'a [u8]| {
            let id = (be_u32, be_u32, be_u32).map(ThreadId::from);
            let thread: IResult<_, _> = (id, rows(self.timer_row_len()), rows(EVENT_ROW_LEN)).parse(bytes);
            thread.ok()
        };
        std::iter::successors(next(bytes), move |&(rest, _)| next(rest))
    }

    fn resolve(&self, (id, timers, user_events): ThreadRows, packer: &mut Packer) -> Thread {
        let integer = |row: &[u8], at: usize| u32::from_be_bytes(row[at..].as_chunks().0[0]);
        let float = |row: &[u8], at: usize| f64::from_be_bytes(row[at..].as_chunks().0[0]);
        let (timers, user_events) =
            (timers.chunks_exact(self.timer_row_len()), user_events.as_chunks::<EVENT_ROW_LEN>().0.iter());
        if timers.clone().any(|row| integer(row, 0) as usize >= self.timers.len())
            || user_events.clone().any(|row| integer(row, 0) as usize >= self.user_events.len())
        {
            return Thread { id, has_lost_timers: true, ..Thread::default() };
        }

        let measurement = |(index, metric)| {
            let rows = timers.clone().map(|row| {
                let [calls, child_calls, exclusive, inclusive] =
                    [4, 12, 20 + 16 * index, 28 + 16 * index].map(|at| float(row, at));
                Row { timer: self.timers[integer(row, 0) as usize], calls, child_calls, exclusive, inclusive }
            });
            packer.pack(metric, rows)
        };
        let measurements = self.metrics.iter().take_while(|_| timers.len() > 0).enumerate().map(measurement).collect();
        let user_events = user_events.map(|row| {
            // Unlike in the other encodings, the minimum comes before the maximum.
            let [min, max, mean, squares] = [8, 16, 24, 32].map(|at| float(row, at));
            let statistics = Statistics::from_sum_of_squares(integer(row, 4).into(), min, max, mean, squares);
            (self.user_events[integer(row, 0) as usize], statistics)
        });
        Thread { id, measurements, user_events: user_events.collect(), has_lost_timers: false }
    }
}
