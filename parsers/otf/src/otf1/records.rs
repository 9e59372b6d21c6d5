//! A trace's events, stream by stream.

use std::borrow::Cow;
use std::sync::Arc;

use raceway_core::build::{Channel, RunBuilder};
use raceway_core::{LaneId, LoadError, Nanos, Progress, Run};
use raceway_parsing::records::words::{Words, fill, senseless};
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use raceway_parsing::text;

use super::decode::{Envelope, message};
use super::definitions::Definitions;
use super::files::Member;
use super::outline::{Outline, StreamFiles};
use super::values::{Values, record};

/// The text and the layout of each record.
#[inline]
fn template(keyword: &[u8]) -> Option<&'static str> {
    Some(match keyword {
        b"E" | b"ENTER" => "enter {function}",
        b"L" | b"LEAVE" => "leave{any function}",
        b"S" | b"SEND" => "send to {process}, {n} bytes, tag {n}, group {n}",
        b"R" | b"RECEIVE" => "receive from {process}, {n} bytes, tag {n}, group {n}",
        b"CNT" | b"COUNTER" => "counter {counter}",
        b"COPB" | b"COLLOPBEGIN" => "begin {operation}, id {n}, group {n}, root {n}, {n} bytes sent, {n} received",
        b"COPE" | b"COLLOPEND" => "end the collective with id {n}",
        b"COP" | b"COLLOP" => "{operation}, group {n}, root {n}, {n} bytes sent, {n} received, for {ticks} ns",
        b"PB" | b"PROCESSBEGIN" => "begin the process",
        b"PE" | b"PROCESSEND" => "end the process",
        b"T" | b"TRMAPUT" | b"U" | b"URMAPUTRE" => "put from {process} to {process}, group {n}, tag {n}, {n} bytes",
        b"G" | b"GRMAGET" => "get for {process} from {process}, group {n}, tag {n}, {n} bytes",
        b"M" | b"MRMAEND" => "end one-sided transfers with {process}, group {n}, tag {n}",
        b"F" | b"FILEOP" => "I/O on file {n}, handle {n}, operation {n}, {n} bytes, for {ticks} ns",
        b"FA" | b"FILEOPBEGINNEW" | b"FB" | b"FILEOPBEGIN" => "begin I/O, id {n}",
        b"FF" | b"FILEOPENDNEW" => "end I/O on file {n}, id {n}, handle {n}, operation {n}, {n} bytes",
        b"FE" | b"FILEOPEND" => "end I/O on file {n}",
        b"#" | b"#EVTCOMMENT" => "comment: {text}",
        b"N" | b"NOOP" => "no operation",
        _ => return None,
    })
}

pub struct Events {
    outline: Arc<Outline>,
    /// Set if the stream has definitions beside the global ones.
    own_definitions: Option<Definitions>,
    file: Member,
}

pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<Events>, LoadError> {
    let outline = Arc::new(Outline::read(&run.path, builder)?);
    let stream = |files: &StreamFiles| {
        let (definitions, warnings) = outline.definitions_of(files, progress)?;
        builder.warn_each(warnings);
        let own_definitions = if let Cow::Owned(definitions) = definitions { Some(definitions) } else { None };
        Ok(Events { outline: outline.clone(), own_definitions, file: files.events.clone() })
    };
    outline.streams.iter().map(stream).collect()
}

#[derive(Clone, Copy, Default)]
pub struct State {
    now: Nanos,
    process: u32,
    lane: Option<LaneId>,
}

impl Stream for Events {
    type State = State;
    /// The process.
    type Kind = u32;

    fn content(&self) -> Content<'_> {
        self.file.content()
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<State>) -> Result<Damage, LoadError> {
        let mut state = State::default();
        self.file.read(progress, |input| input.for_each_piece(|offset, lines| visit(offset, lines, &mut state)))
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], state: &mut State) -> Option<Raw<'a, u32>> {
        loop {
            let line = text::take_line(rest)?;
            let is_passed_over = match record(line) {
                _ if line.is_empty() => true,
                (b"", mut values) if values.starts_with(b'*') => values
                    .id()
                    .map(|process| (state.process, state.lane) = (process, self.outline.lanes.get(&process).copied()))
                    .is_some(),
                (b"", mut values) => values.number().map(|ticks| state.now = self.outline.clock.nanos(ticks)).is_some(),
                // Values for the next record, and the records of newer writers.
                (keyword, _) => template(keyword).is_none(),
            };
            if !is_passed_over {
                return Some(Raw { time: state.now, lane: state.lane, kind: state.process, bytes: line });
            }
        }
    }

    fn describe(&self, Raw { bytes: line, .. }: Raw<u32>, text: &mut String) {
        let (keyword, mut values) = record(line);
        let filled = |template| fill(template, text, |name, text| self.field(name, &mut values, text));
        if template(keyword).and_then(filled).is_none() {
            senseless(line, text);
        }
    }
}

impl Events {
    #[inline]
    fn field(&self, name: &str, v: &mut Values, text: &mut String) -> Option<()> {
        let definitions = self.own_definitions.as_ref().unwrap_or(&self.outline.definitions);
        let mut named = |noun: &str, id: u32, name: Option<&str>| match name {
            Some(name) => text.push_str(name),
            None => text.show(format_args!("{noun} {id}")),
        };
        match name {
            "function" => v.id().map(|id| named(name, id, definitions.function_name(id)))?,
            "any function" => {
                if { *v }.id().is_some_and(|id| id != 0) {
                    text.push(' ');
                    self.field("function", v, text)?;
                }
            }
            "process" => match v.id()? {
                0 => text.push_str("this process"),
                id => named(name, id, definitions.processes.get(&id).and_then(|process| process.name.as_deref())),
            },
            "operation" => v.id().map(|id| named(name, id, definitions.operations.get(&id).map(String::as_str)))?,
            "counter" => match (v.id()?, v.number()?) {
                (id, bits) if let Some(counter) = definitions.counters.get(&id) => {
                    text.show(format_args!("{} = {}", counter.name, counter.value(bits)))
                }
                (id, bits) => text.show(format_args!("{id} = {bits}")),
            },
            "ticks" => text.number(self.outline.clock.nanos(v.number()?)),
            "text" => text.push_str(&v.text()?),
            _ => text.number(v.number()?),
        }
        Some(())
    }

    #[inline]
    fn meaning(&self, line: &[u8], own: u32) -> Option<Step> {
        let ((keyword, mut v), stack) = (record(line), own.into());
        let mut channel = |is_send: bool| {
            let (Envelope { peer, group, tag }, _bytes) = message(&mut v)?;
            let channel = Channel(if is_send { [own, peer, group, tag] } else { [peer, own, group, tag] });
            Some(self.outline.lanes.contains_key(&peer).then_some(channel))
        };
        Some(match keyword {
            b"" => return None,
            b"S" | b"SEND" => Step::Send(channel(true)?),
            b"R" | b"RECEIVE" => Step::Receive(channel(false)?),
            b"E" | b"ENTER" => Step::Enter { stack, routine: v.id()? },
            b"L" | b"LEAVE" => Step::Leave { stack, routine: v.id().filter(|&id| id != 0) },
            _ => Step::Other,
        })
    }
}

impl Checked for Events {
    #[inline]
    fn step(&self, record: Raw<u32>) -> Step {
        record.lane.and_then(|_| self.meaning(record.bytes, record.kind)).unwrap_or(Step::Senseless)
    }
}
