//! Turns lines into records, in which every word is a number from one table.

use raceway_core::{LoadError, Progress};
use raceway_parsing::{Names, text};
use rayon::prelude::*;

use crate::layouts::{self, Field, Kind, Layout, Layouts};

const PIECE_LEN: usize = 1 << 20;

/// An index in [`Records::words`].
pub type Word = u32;

/// Makes a type, a value or a container.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub of_type: Word,
    pub parent: Word,
    pub name: Word,
    /// Empty if it has none.
    pub alias: Word,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub kind: Kind,
    pub time: f64,
    pub of_type: Word,
    pub container: Word,
    /// A state's or an event's value, or a link's key.
    pub value: Word,
    pub endpoint: Word,
    /// A variable's value, or a link's size.
    pub number: f64,
}

#[derive(Default)]
pub struct Records {
    pub layouts: Layouts,
    pub words: Names,
    pub definitions: Vec<Definition>,
    pub events: Vec<Event>,
    pub bad_lines: u64,
}

pub fn read(content: &[u8], progress: &Progress) -> Result<Records, LoadError> {
    let layouts = layouts::read(content);
    let mut rest = content;
    let pieces = std::iter::from_fn(|| {
        let tail = rest.get(PIECE_LEN..).unwrap_or_default();
        let len = memchr::memchr(b'\n', tail).map_or(rest.len(), |end| PIECE_LEN + end + 1);
        rest.split_off(..len).filter(|piece| !piece.is_empty())
    });
    let pieces = pieces.collect::<Vec<_>>().into_par_iter().map(|piece| {
        let mut records = Records::default();
        for line in text::lines(piece).filter(|line| is_record(line)) {
            records.bad_lines += u64::from(records.add(line, &layouts).is_none());
        }
        progress.advance(piece.len() as u64).map(|()| records)
    });

    let pieces = pieces.collect::<Result<Vec<_>, _>>()?;
    let mut all = Records { layouts, ..Records::default() };
    all.events.reserve_exact(pieces.iter().map(|piece| piece.events.len()).sum());
    pieces.into_iter().for_each(|piece| all.append(piece));
    Ok(all)
}

impl Records {
    fn add(&mut self, line: &[u8], layouts: &Layouts) -> Option<()> {
        let (Layout { kind, .. }, values) = split(line, layouts)?;
        let number = |field: Field| text::float(values[field as usize]).filter(|number| number.is_finite());
        let mut word = |field: Field| self.words.number(values[field as usize]);

        let (kind, of_type) = (*kind, word(Field::Type));
        let (container, value, number) = match kind {
            Kind::Ignored => return Some(()),
            Kind::DefineType | Kind::DefineValue | Kind::CreateContainer => {
                let [parent, name, alias] = [Field::Container, Field::Name, Field::Alias].map(word);
                self.definitions.push(Definition { kind, of_type, parent, name, alias });
                return Some(());
            }
            Kind::DestroyContainer => (Field::Name, of_type, 0.0),
            Kind::SetVariable | Kind::AddVariable | Kind::SubVariable => {
                (Field::Container, of_type, number(Field::Value)?)
            }
            Kind::StartLink | Kind::EndLink => (Field::Container, word(Field::Key), number(Field::Size).unwrap_or(0.0)),
            Kind::PopState | Kind::ResetState => (Field::Container, of_type, 0.0),
            Kind::PushState | Kind::SetState | Kind::NewEvent => (Field::Container, word(Field::Value), 0.0),
        };
        let endpoint = if matches!(kind, Kind::StartLink | Kind::EndLink) { word(Field::Endpoint) } else { of_type };
        let (container, time) = (word(container), text::float(values[Field::Time as usize]).filter(|t| t.is_finite())?);
        self.events.push(Event { kind, time, of_type, container, value, endpoint, number });
        Some(())
    }

    fn append(&mut self, later: Self) {
        let numbers = self.words.absorb(&later.words);
        let own = |word: Word| numbers[word as usize];
        self.definitions.extend(later.definitions.into_iter().map(|d| Definition {
            of_type: own(d.of_type),
            parent: own(d.parent),
            name: own(d.name),
            alias: own(d.alias),
            ..d
        }));
        self.events.extend(later.events.into_iter().map(|event| Event {
            of_type: own(event.of_type),
            container: own(event.container),
            value: own(event.value),
            endpoint: own(event.endpoint),
            ..event
        }));
        self.bad_lines += later.bad_lines;
    }
}

/// By [`Field`].
pub type Values<'a> = [&'a [u8]; Field::Other as usize + 1];

#[inline]
pub fn is_record(line: &[u8]) -> bool {
    !matches!(line.trim_ascii_start(), [] | [b'#' | b'%', ..])
}

#[inline]
pub fn split<'a, 'l>(line: &'a [u8], layouts: &'l Layouts) -> Option<(&'l Layout, Values<'a>)> {
    let (mut tokens, mut values) = (tokens(line), Values::default());
    let layout = layouts.get(tokens.next()?)?;
    for &(field, _) in &layout.fields {
        // Some writers leave out extra fields at the end.
        values[field as usize] = tokens.next().or((field == Field::Other || field == Field::Size).then_some(b""))?;
    }
    Some((layout, values))
}

/// Words between blanks, or between quotes with no escapes, up to a comment.
pub fn tokens(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (token, skipped) = match *rest {
            [] | [b'#', ..] => return None,
            [quote @ (b'"' | b'\''), ref quoted @ ..] => (&quoted[..memchr::memchr(quote, quoted)?], 2),
            _ => (&rest[..rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len())], 0),
        };
        rest = &rest[token.len() + skipped..];
        Some(token)
    })
}
