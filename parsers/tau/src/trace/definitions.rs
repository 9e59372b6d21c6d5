//! An `.edf` file: a line `id group tag "name" kind` for each event. Merging renumbers even TAU's own events, so what an
//! event is follows from its kind and tag, never from its id.

use std::path::Path;

use raceway_core::build::LayerBuilder;
use raceway_core::{Class, LayerInfo, LoadError, Progress, RoutineId};
use raceway_parsing::{Compression, Input, Names, text};
use rayon::prelude::*;

use crate::ids::ById;
use crate::timers;

const CALLS: LayerInfo = LayerInfo {
    id: "calls",
    name: "Calls",
    meaning: "Time between starting and stopping each of TAU's timers.",
    gap: Some(("Outside all timers", Class::Idle)),
    counts_calls: true,
};

/// The most files that are read at once.
const LARGEST_BATCH: usize = 256;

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
    /// Of a kind that a newer TAU may have.
    Unknown,
}

/// What one file's ids stand for, as indexes in [`Events::meanings`].
pub type Ids = ById<u32>;

/// The events of all nodes. Those define much the same ones, each under ids of its own.
pub struct Events {
    /// What follows the id in a line.
    lines: Names,
    /// By line, with the name. `None` if it makes no sense.
    meanings: Vec<Option<(Meaning, Box<str>)>>,
    pub value_names: Names,
}

pub struct Definitions {
    pub events: Events,
    pub calls: LayerBuilder,
    /// By file, each with what is wrong with it, to complete "the file …".
    pub files: Vec<(Ids, Option<String>)>,
}

pub fn is_start(head: &[u8]) -> bool {
    text::words(head).nth(1) == Some(b"dynamic_trace_events")
}

impl Events {
    #[inline(always)]
    pub fn get(&self, ids: &Ids, id: i64) -> Option<&(Meaning, Box<str>)> {
        self.meanings[*ids.get(id)? as usize].as_ref()
    }
}

pub fn read(paths: &[&Path], progress: &Progress) -> Result<Definitions, LoadError> {
    let mut events = Events { lines: Names::default(), meanings: Vec::new(), value_names: Names::default() };
    let (mut calls, mut files) = (LayerBuilder::new(CALLS), Vec::new());
    while files.len() < paths.len() {
        // The first files teach most lines, and later ones need little more than looking those up.
        let batch = paths[files.len()..].par_iter().take(files.len().clamp(1, LARGEST_BATCH));
        for file in Vec::from_par_iter(batch.map(|path| read_file(path, &events.lines, progress))) {
            let File { mut ids, new_lines, damage } = file?;
            for (id, line) in new_lines {
                let index = events.lines.number(&line);
                if index as usize == events.meanings.len() {
                    events.meanings.push(meaning(&line, &mut calls, &mut events.value_names));
                }
                ids.insert(id, index);
            }
            files.push((ids, damage));
        }
    }
    Ok(Definitions { events, calls, files })
}

#[derive(Default)]
struct File {
    ids: Ids,
    new_lines: Vec<(i64, Box<[u8]>)>,
    damage: Option<String>,
}

fn read_file(path: &Path, known: &Names, progress: &Progress) -> Result<File, LoadError> {
    let mut file = File::default();
    let Some(input) = open_if_there(path, progress)? else {
        return Ok(File { damage: Some("is missing".into()), ..file });
    };
    let ending = input.for_each_line(|line| {
        let line = line.trim_ascii_start();
        let Some((id, len)) = text::leading_decimal(line).filter(|_| !line.ends_with(b"trace_events")) else { return };
        match known.find(&line[len..]) {
            Some(index) => file.ids.insert(id as i64, index),
            None => file.new_lines.push((id as i64, line[len..].into())),
        }
    })?;
    Ok(File { damage: ending.damage(), ..file })
}

pub fn open_if_there<'a>(path: &'a Path, progress: &'a Progress) -> Result<Option<Input<'a>>, LoadError> {
    Input::open(path, Compression::None, progress)
        .map(Some)
        .or_else(|error| if path.exists() { Err(error) } else { Ok(None) })
}

/// Quotes in a name are not escaped, so it runs from the first to the last.
fn meaning(line: &[u8], calls: &mut LayerBuilder, values: &mut Names) -> Option<(Meaning, Box<str>)> {
    let (first, last) = (memchr::memchr(b'"', line)?, memchr::memrchr(b'"', line)?);
    let name = text::normalised(line.get(first + 1..last)?);
    let mut fields = text::words(&line[..first]);
    let tag = text::integer(fields.next_back()?)?;
    let groups = fields.map(String::from_utf8_lossy).collect::<String>();
    let meaning = match (line[last + 1..].trim_ascii(), tag) {
        (b"EntryExit", _) => Meaning::Routine(calls.intern(timers::routine(&name, &groups))),
        (b"TriggerValue", 1) => Meaning::Counter(values.number(name.as_bytes())),
        (b"TriggerValue", _) => Meaning::UserEvent(values.number(name.as_bytes())),
        (b"par", -7) => Meaning::Send,
        (b"par", -8) => Meaning::Receive,
        _ if name == "FLUSH_CLOSE" => Meaning::Close,
        (b"none" | b"par", _) => Meaning::Bookkeeping,
        _ => Meaning::Unknown,
    };
    Some((meaning, name.into()))
}
