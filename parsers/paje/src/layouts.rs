//! The `%EventDef` blocks. Numbers and field order vary between files, and one kind can have several layouts.

use raceway_parsing::{Names, text};

/// StarPU has some 30 layouts of up to 20 fields.
const MOST_LAYOUTS: usize = 4096;
const MOST_FIELDS: usize = 256;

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
    /// Refers to another file.
    TraceFile,
    Unknown,
}

impl Kind {
    #[inline]
    pub fn is_event(self) -> bool {
        !matches!(self, Self::DefineType | Self::DefineValue | Self::CreateContainer | Self::TraceFile | Self::Unknown)
    }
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

#[derive(Clone, Debug)]
pub struct Layout {
    pub kind: Kind,
    /// With their names.
    pub fields: Vec<(Field, Box<[u8]>)>,
}

#[derive(Clone, Default)]
pub struct Layouts {
    /// The word that starts a line of each layout.
    ids: Names,
    layouts: Vec<Layout>,
    unfinished: Option<(Box<[u8]>, Layout)>,
}

impl Layouts {
    #[inline(always)]
    pub fn get(&self, id: &[u8]) -> Option<&Layout> {
        self.layouts.get(self.ids.find(id)? as usize)
    }

    /// Takes what follows a `%`. `None` if it is past a limit.
    pub fn add_line(&mut self, line: &[u8]) -> Option<()> {
        let mut words = text::words(line);
        match (words.next(), words.next(), words.next(), self.unfinished.take()) {
            (Some(b"EventDef"), Some(kind), Some(id), _) => {
                let layout = Layout { kind: kind_of(kind), fields: Vec::new() };
                self.unfinished = Some((self.layouts.len() < MOST_LAYOUTS).then(|| (id.into(), layout))?);
            }
            (Some(b"EndEventDef"), .., Some((id, layout))) => match self.layouts.get_mut(self.ids.number(&id) as usize)
            {
                Some(earlier) => *earlier = layout,
                None => self.layouts.push(layout),
            },
            (name, .., Some((id, mut layout))) => {
                layout.fields.extend(name.map(|name| (field_of(name), name.into())));
                self.unfinished = Some((layout.fields.len() <= MOST_FIELDS).then_some((id, layout))?);
            }
            (.., None) => {}
        }
        Some(())
    }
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
        other if other.starts_with(b"Define") && other.ends_with(b"Type") => Kind::DefineType,
        b"TraceFile" => Kind::TraceFile,
        _ => Kind::Unknown,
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
