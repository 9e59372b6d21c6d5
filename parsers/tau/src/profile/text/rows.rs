//! A file has a count and the metric, a line of column names and metadata, the timers, a section of aggregates that is
//! always empty, and the user events. Quotes in names are not escaped, so rows are read from the right.

use std::iter::Peekable;

use memchr::{memchr, memmem, memrchr};
use raceway_parsing::{Names, leading_float, text};

use crate::profile::data::{Thread, user_event_statistics};
use crate::profile::dictionary::{Dictionary, Timer};
use crate::profile::markup::{self, Elements};
use crate::profile::measurement::{Metric, Packer, Row};
use crate::threads::ThreadId;

const GROUP_START: &[u8] = b" GROUP=\"";

/// The number of timers, and the metric.
pub fn first_line(line: &[u8]) -> Option<(i64, String)> {
    let (count, tag) = line.split_at(line.iter().position(|&byte| byte == b' ')?);
    let metric = match tag.strip_prefix(b" templated_functions")? {
        b"" => "TIME".into(),
        b"_hw_counters" => "hardware counter".into(),
        named => text::normalised(named.strip_prefix(b"_MULTI_")?),
    };
    Some((text::integer(count)?, metric))
}

pub struct File {
    pub thread: Thread,
    pub metadata: Vec<(String, String)>,
    /// The number of a line, and what is lost.
    pub damage: Option<(usize, &'static str)>,
}

/// Remembers what names stand for as they are written, so that it rarely needs the shared dictionary.
struct Known<T>(Names, Vec<T>);

impl<T: Copy> Known<T> {
    #[inline]
    fn get(&mut self, name: &[u8], look_up: impl FnOnce() -> T) -> T {
        let number = self.0.number(name) as usize;
        self.1.extend((number == self.1.len()).then(look_up));
        self.1[number]
    }
}

pub struct Reader<'a> {
    dictionary: &'a Dictionary,
    timers: Known<Timer>,
    user_events: Known<u32>,
    rows: Vec<Row>,
    packer: Packer,
}

/// Those that are not empty, each after its number.
trait Lines<'t>: Iterator<Item = (usize, &'t [u8])> {}

impl<'t, I: Iterator<Item = (usize, &'t [u8])>> Lines<'t> for I {}

/// The number of the line at which a section stops making sense, or `None` if the file ends in it.
type Place = Option<usize>;

impl<'a> Reader<'a> {
    pub fn new(dictionary: &'a Dictionary) -> Self {
        let (timers, user_events) = (Known(Names::default(), Vec::new()), Known(Names::default(), Vec::new()));
        Self { dictionary, timers, user_events, rows: Vec::new(), packer: Packer::default() }
    }

    pub fn read(&mut self, id: ThreadId, content: &[u8], wants_metadata: bool) -> File {
        let (whole, is_cut) = text::whole_lines(content);
        let mut lines = (1..).zip(text::lines(whole)).filter(|(_, line)| !line.is_empty()).peekable();
        let mut thread = Thread { id, has_lost_timers: true, ..Thread::default() };
        let Some((count, metric)) = lines.next().and_then(|(_, line)| first_line(line)) else {
            return File { thread, metadata: Vec::new(), damage: Some((1, "the whole thread")) };
        };
        let (_, columns) = lines.next().unwrap_or_default();
        let (columns, metadata) = columns.split_at(memchr(b'<', columns).unwrap_or(columns.len()));
        let metadata = Elements { rest: metadata }.next();
        // The name in the tag has lost its blanks and punctuation.
        let named = metadata.and_then(|all| {
            all.children().find(|a| a.child("name").is_some_and(|name| name.content == b"Metric Name"))
        });
        let metric = named.and_then(|attribute| attribute.child("value")).map_or(metric.into(), |value| value.text());

        let timers = self.timers(&mut lines, count, memmem::find(columns, b"SumExclSqr").is_some());
        thread.measurements.push(self.packer.pack(&Metric::new(&metric), self.rows.iter().copied()));
        thread.has_lost_timers = timers.is_err();
        let damage = match (timers, self.user_events(&mut lines, &mut thread)) {
            (Err(place), Ok(())) => Some((place, "some timers")),
            (Err(place), Err(_)) => Some((place, "some timers and user events")),
            (Ok(()), Err(place)) => Some((place, "some user events")),
            (Ok(()), Ok(())) => is_cut.then_some((None, "some user events")),
        };
        let damage = damage.map(|(place, lost)| (place.unwrap_or_else(|| text::lines(whole).count() + 1), lost));
        let metadata = metadata.filter(|_| wants_metadata).map(|all| markup::metadata(all.content));
        File { thread, metadata: metadata.unwrap_or_default(), damage }
    }

    fn timers<'t>(&mut self, lines: &mut Peekable<impl Lines<'t>>, count: i64, has_squares: bool) -> Result<(), Place> {
        self.rows.clear();
        let mut first_bad = None;
        while let Some((number, line)) = lines.next_if(|(_, line)| !line.ends_with(b" aggregates")) {
            match self.timer(line, has_squares) {
                // An obsolete build option lists each call on a line of its own.
                Some(listed_calls) => lines.take(listed_calls).for_each(drop),
                None => first_bad = first_bad.or(Some(number)),
            }
        }
        let end = lines.peek().map(|&(number, _)| number);
        if first_bad.is_none() && self.rows.len() as i64 >= count { Ok(()) } else { Err(first_bad.or(end)) }
    }

    /// Returns how many calls are listed after the row.
    #[inline]
    fn timer(&mut self, line: &[u8], has_squares: bool) -> Option<usize> {
        // Rows of before 2002 have no groups.
        let groups_start = line.strip_suffix(b"\"").and_then(|open| memrchr(b'"', open)).map(|quote| quote + 1);
        let (row, groups) = match groups_start {
            Some(start) => (line[..start].strip_suffix(GROUP_START)?, &line[start..line.len() - 1]),
            None => (line, &[][..]),
        };
        let (name, _) = quoted(row)?;
        let mut numbers = &line[name.len() + 2..];
        let [calls, child_calls, exclusive, inclusive] = take_numbers(&mut numbers)?;
        if has_squares {
            take_numbers::<1>(&mut numbers)?;
        }
        let [listed_calls] = take_numbers(&mut numbers)?;
        let timer = self.timers.get(name, || self.dictionary.timer(name, groups));
        self.rows.push(Row { timer, calls, child_calls, exclusive, inclusive });
        Some(if groups_start.is_none() { listed_calls as usize } else { 0 })
    }

    /// The section may be missing, but not the aggregates before it.
    fn user_events<'t>(&mut self, lines: &mut impl Lines<'t>, into: &mut Thread) -> Result<(), Place> {
        let count = |(number, line)| text::words(line).next().and_then(text::integer).ok_or(Some(number));
        let aggregates = count(lines.next().ok_or(None)?)?;
        let Some(heading) = lines.nth(aggregates as usize) else { return Ok(()) };
        let mut rows = lines.filter(|(_, line)| !line.starts_with(b"#"));
        for _ in 0..count(heading)? {
            let (number, row) = rows.next().ok_or(None)?;
            let (name, mut numbers) = quoted(row).ok_or(Some(number))?;
            let statistics = user_event_statistics(take_numbers(&mut numbers).ok_or(Some(number))?);
            into.user_events.push((self.user_events.get(name, || self.dictionary.user_event(name)), statistics));
        }
        Ok(())
    }
}

/// A row's name, which ends at its last quote, and what follows.
#[inline]
fn quoted(row: &[u8]) -> Option<(&[u8], &[u8])> {
    let row = row.strip_prefix(b"\"")?;
    let end = memrchr(b'"', row)?;
    Some((&row[..end], &row[end + 1..]))
}

#[inline(always)]
fn take_numbers<const COUNT: usize>(text: &mut &[u8]) -> Option<[f64; COUNT]> {
    let mut numbers = [0.0; COUNT];
    for number in &mut numbers {
        let (value, len) = leading_float(text.trim_ascii_start())?;
        (*number, *text) = (value, &text.trim_ascii_start()[len..]);
    }
    Some(numbers)
}
