//! The `%EventDef` blocks. Numbers and field order vary between files, and one kind can have several layouts.

use raceway_parsing::text;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    DefineType,
    DefineValue,
    CreateContainer,
    DestroyContainer,
    PushState,
    PopState,
    ResetState,
    SetState,
    NewEvent,
    SetVariable,
    AddVariable,
    SubVariable,
    StartLink,
    EndLink,
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Time,
    Type,
    Container,
    Value,
    Name,
    Alias,
    Key,
    /// The container at this end of a link.
    Endpoint,
    Size,
    Other,
}

#[derive(Debug)]
pub struct Layout {
    pub kind: Kind,
    /// With their names.
    pub fields: Vec<(Field, Box<[u8]>)>,
}

/// By the word that starts a line of each layout.
pub type Layouts = FxHashMap<Box<[u8]>, Layout>;

pub fn read(content: &[u8]) -> Layouts {
    let (mut layouts, mut open) = (FxHashMap::default(), None);
    for at in memchr::memchr_iter(b'%', content) {
        let before = content[..at].iter().rfind(|&&byte| byte != b' ' && byte != b'\t');
        let line = text::lines(&content[at + 1..]).next().filter(|_| before.is_none_or(|&byte| byte == b'\n'));
        let mut words = text::words(line.unwrap_or_default());
        match (words.next(), words.next(), words.next()) {
            (Some(b"EventDef"), Some(kind), Some(id)) => {
                open = Some((id.into(), Layout { kind: kind_of(kind), fields: Vec::new() }))
            }
            (Some(b"EndEventDef"), ..) => layouts.extend(open.take()),
            (Some(name), ..) => {
                open.iter_mut().for_each(|(_, layout)| layout.fields.push((field_of(name), name.into())))
            }
            (None, ..) => {}
        }
    }
    layouts
}

fn kind_of(name: &[u8]) -> Kind {
    match name.strip_prefix(b"Paje").unwrap_or(name) {
        b"DefineEntityValue" => Kind::DefineValue,
        b"CreateContainer" => Kind::CreateContainer,
        b"DestroyContainer" => Kind::DestroyContainer,
        b"PushState" => Kind::PushState,
        b"PopState" => Kind::PopState,
        b"ResetState" => Kind::ResetState,
        b"SetState" => Kind::SetState,
        b"NewEvent" => Kind::NewEvent,
        b"SetVariable" => Kind::SetVariable,
        b"AddVariable" => Kind::AddVariable,
        b"SubVariable" => Kind::SubVariable,
        b"StartLink" => Kind::StartLink,
        b"EndLink" => Kind::EndLink,
        other if other.starts_with(b"Define") => Kind::DefineType,
        _ => Kind::Ignored,
    }
}

fn field_of(name: &[u8]) -> Field {
    match name {
        b"Time" => Field::Time,
        b"Type" | b"ContainerType" | b"EntityType" => Field::Type,
        b"Container" => Field::Container,
        b"Value" => Field::Value,
        b"Name" => Field::Name,
        b"Alias" => Field::Alias,
        b"Key" => Field::Key,
        b"StartContainer" | b"EndContainer" | b"SourceContainer" | b"DestContainer" => Field::Endpoint,
        b"Size" => Field::Size,
        _ => Field::Other,
    }
}
