//! A trace's lines that have a time, as records.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::Arc;

use raceway_core::build::{Channel, RunBuilder};
use raceway_core::{LaneId, LoadError, Nanos, Progress, Run};
use raceway_parsing::records::words::{Words, fill, senseless};
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use raceway_parsing::{Compression, Input, text};
use rustc_hash::FxHashMap;

use crate::builder;
use crate::lanes::{self, Stack};
use crate::layouts::{Field, Kind, Layout, Layouts};
use crate::lines::{self, Tokens, Values, Word};
use crate::reader::Reading;
use crate::things::{ContainerId, Things};

/// `None` for a kind that has no time.
fn template(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::CreateContainer => "create {type} {name} in {container}",
        Kind::DestroyContainer => "destroy {type} {named container}",
        Kind::PushState => "push {type} of {container}: {value}",
        Kind::SetState => "set {type} of {container}: {value}",
        Kind::PopState => "pop {type} of {container}",
        Kind::ResetState => "reset {type} of {container}",
        Kind::NewEvent => "event {type} of {container}: {value}",
        Kind::SetVariable => "set {type} of {container} to {number}",
        Kind::AddVariable => "raise {type} of {container} by {number}",
        Kind::SubVariable => "lower {type} of {container} by {number}",
        Kind::StartLink => "start {type} at {endpoint}: {value}, key {key}",
        Kind::EndLink => "end {type} at {endpoint}: {value}, key {key}",
        Kind::DefineType | Kind::DefineValue | Kind::TraceFile | Kind::Unknown => return None,
    })
}

pub struct Lines {
    path: PathBuf,
    layouts: Arc<Layouts>,
    things: Things,
    of_stack: FxHashMap<Stack, (usize, LaneId)>,
    of_container: FxHashMap<ContainerId, LaneId>,
    unit_ns: f64,
}

/// Which containers are lanes follows from all states, so the file is read once for that.
pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<Lines>, LoadError> {
    let (things, gathered, Reading { layouts, .. }) = crate::read(&run.path, false, builder, progress)?;
    let lanes::Lanes { of_stack, of_container, .. } = lanes::add(&things, &builder::stacks_of(&gathered), builder);
    let unit_ns = run.assumed_time_unit.unwrap_or(1) as f64;
    Ok(vec![Lines { path: run.path.clone(), layouts, things, of_stack, of_container, unit_ns }])
}

impl Stream for Lines {
    /// The time of the latest record.
    type State = Nanos;
    /// `None` for a line that makes no sense.
    type Kind = Option<Kind>;

    fn content(&self) -> Content<'_> {
        Content::File(&self.path)
    }

    fn scan(&self, progress: &Progress, visit: impl Visit<Nanos>) -> Result<Damage, LoadError> {
        Input::open(&self.path, Compression::None, progress)?.scan(0, visit)
    }

    fn take<'a>(&self, rest: &mut &'a [u8], now: &mut Nanos) -> Option<Raw<'a, Option<Kind>>> {
        std::iter::from_fn(|| text::take_line(rest)).filter(|line| is_record(line)).find_map(|bytes| {
            let senseless = Raw { time: *now, lane: None, kind: None, bytes };
            let Some((layout, values)) = self.split(bytes) else { return Some(senseless) };
            template(layout.kind)?;
            let Some(time) = values.number(Field::Time) else { return Some(senseless) };
            *now = lines::nanos(time, self.unit_ns);
            Some(Raw { time: *now, lane: self.lane(layout.kind, &values), kind: Some(layout.kind), bytes })
        })
    }

    fn describe(&self, Raw { kind, bytes: line, .. }: Raw<Option<Kind>>, text: &mut String) {
        let Some((template, (layout, values))) = kind.and_then(template).zip(self.split(line)) else {
            return senseless(line, text);
        };
        fill(template, text, |name, text| {
            let (field, resolved) = self.resolve(name, &values);
            text.lossy(resolved.map_or(values.get(field), str::as_bytes));
            Some(())
        });
        let mut tokens = Tokens::new(line);
        let words = std::iter::from_fn(|| tokens.take()).map(|place| lines::at(line, &place));
        for ((field, name), value) in layout.fields.iter().zip(words.skip(1)) {
            if matches!(field, Field::Size | Field::Other) {
                [b", ", &name[..], b" ", value].into_iter().for_each(|part| text.lossy(part));
            }
        }
    }
}

fn is_record(line: &[u8]) -> bool {
    Tokens::new(line).peek().is_some_and(|first| first != b'%')
}

impl Lines {
    fn split<'a>(&self, line: &'a [u8]) -> Option<(&Layout, Values<'a>)> {
        Values::take(&mut Tokens::new(line), &self.layouts).filter(|_| !line.contains(&0))
    }

    fn word(&self, field: Field, values: &Values) -> Option<Word> {
        self.things.words.find(values.get(field))
    }

    fn container(&self, field: Field, values: &Values) -> Option<ContainerId> {
        self.things.container(self.word(field, values)?)
    }

    fn stack(&self, values: &Values) -> Option<Stack> {
        Some((self.container(Field::Container, values)?, self.things.type_of(self.word(Field::Type, values)?)))
    }

    fn lane(&self, kind: Kind, values: &Values) -> Option<LaneId> {
        let owner = match kind {
            Kind::PushState | Kind::SetState | Kind::PopState | Kind::ResetState => {
                return Some(self.of_stack.get(&self.stack(values)?)?.1);
            }
            Kind::CreateContainer if !values.get(Field::Alias).is_empty() => Field::Alias,
            Kind::CreateContainer | Kind::DestroyContainer => Field::Name,
            Kind::StartLink | Kind::EndLink => Field::Endpoint,
            _ => Field::Container,
        };
        self.of_container.get(&self.container(owner, values)?).copied()
    }

    /// The field that a template means, and the name of the thing that it refers to.
    fn resolve(&self, name: &str, values: &Values) -> (Field, Option<&str>) {
        let container = |field| (field, self.container(field, values).map(|id| self.things.container_name(id)));
        let of_type = || self.word(Field::Type, values);
        match name {
            "type" => (Field::Type, of_type().map(|of_type| self.things.type_name(of_type))),
            "value" => {
                let words = of_type().zip(self.word(Field::Value, values));
                (Field::Value, words.map(|(of_type, value)| self.things.value_name(of_type, value)))
            }
            "container" => container(Field::Container),
            "named container" => container(Field::Name),
            "endpoint" => container(Field::Endpoint),
            "name" => (Field::Name, None),
            "key" => (Field::Key, None),
            _ => (Field::Value, None),
        }
    }

    fn meaning(&self, line: &[u8]) -> Option<Step> {
        let (layout, values) = self.split(line)?;
        let stack = || self.stack(&values).map(|(container, of_type)| (container as u64) << 32 | u64::from(of_type));
        let channel = || {
            // Keys have no numbers, and two that are open at once will not share 64 bits of a hash.
            let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(values.get(Field::Key));
            let [container, of_type] = [Field::Container, Field::Type].map(|field| self.word(field, &values));
            Some(Channel([container?, self.things.type_of(of_type?), (key >> 32) as u32, key as u32]))
        };
        Some(match layout.kind {
            Kind::PushState => Step::Enter { stack: stack()?, routine: 0 },
            Kind::PopState => Step::Leave { stack: stack()?, routine: None },
            Kind::SetState => Step::Reset { stack: stack()?, enters: true },
            Kind::ResetState => stack().map_or(Step::Other, |stack| Step::Reset { stack, enters: false }),
            Kind::StartLink => Step::Send(channel()),
            Kind::EndLink => Step::Receive(channel()),
            _ => Step::Other,
        })
    }
}

impl Checked for Lines {
    /// A state lasts as long as its container.
    const ENDS_ALL_CALLS: bool = false;

    fn step(&self, record: Raw<Option<Kind>>) -> Step {
        record.kind.and_then(|_| self.meaning(record.bytes)).unwrap_or(Step::Senseless)
    }
}
