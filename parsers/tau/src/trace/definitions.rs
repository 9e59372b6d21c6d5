//! An `.edf` file: a line `id group tag "name" kind` for each event. Merging renumbers even TAU's own events, so what an
//! event is follows from its kind and tag, never from its id.

use std::path::Path;

use raceway_core::build::LayerBuilder;
use raceway_core::{LoadError, Progress, RoutineId};
use raceway_parsing::{Compression, Input, Names, text};
use rustc_hash::FxHashMap;

use crate::timers;

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// Entered with the parameter 1, left with -1.
    Routine(RoutineId),
    /// Written as three records, with the value in the middle one. It is numbered in the table of values.
    UserEvent(u32),
    /// A running total, such as an extra metric.
    Counter(u32),
    Send,
    Receive,
    /// The thread ended normally.
    Close,
    Bookkeeping,
}

/// With their names.
pub type Definitions = FxHashMap<i64, (Meaning, Box<str>)>;

pub fn is_start(head: &[u8]) -> bool {
    text::words(head).nth(1) == Some(b"dynamic_trace_events")
}

/// Also returns what is wrong with the file, to complete "the file …".
pub fn read(
    path: &Path,
    calls: &mut LayerBuilder,
    values: &mut Names,
    progress: &Progress,
) -> Result<(Definitions, Option<String>), LoadError> {
    let mut definitions = Definitions::default();
    let ending = Input::open(path, Compression::None, progress)?
        .for_each_line(|line| definitions.extend(definition(line, calls, values)))?;
    Ok((definitions, ending.damage()))
}

/// Quotes in a name are not escaped, so it runs from the first to the last.
fn definition(line: &[u8], calls: &mut LayerBuilder, values: &mut Names) -> Option<(i64, (Meaning, Box<str>))> {
    let (first, last) = (memchr::memchr(b'"', line)?, memchr::memrchr(b'"', line)?);
    let name = text::normalised(line.get(first + 1..last)?);
    let mut fields = text::words(&line[..first]);
    let (id, tag) = (text::integer(fields.next()?)?, text::integer(fields.next_back()?)?);
    let groups = fields.map(String::from_utf8_lossy).collect::<String>();
    let meaning = match (line[last + 1..].trim_ascii(), tag) {
        (b"EntryExit", _) => Meaning::Routine(calls.intern(timers::routine(&name, &groups))),
        (b"TriggerValue", 1) => Meaning::Counter(values.number(name.as_bytes())),
        (b"TriggerValue", _) => Meaning::UserEvent(values.number(name.as_bytes())),
        (b"par", -7) => Meaning::Send,
        (b"par", -8) => Meaning::Receive,
        _ if name == "FLUSH_CLOSE" => Meaning::Close,
        _ => Meaning::Bookkeeping,
    };
    Some((id, (meaning, name.into())))
}
