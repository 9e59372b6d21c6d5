//! A trace's types, values and containers. A reference means an alias if there is such a one, and otherwise a name.

use raceway_core::Nanos;
use raceway_parsing::Names;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::layouts::Kind;
use crate::lines::Word;

const MILLISECOND: Nanos = 1_000_000;
const SECOND: Nanos = 1_000_000_000;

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

/// An index in [`Things::containers`].
pub type ContainerId = usize;

#[derive(Debug)]
pub struct Container {
    pub name: Word,
    pub of_type: Word,
    pub parent: Option<ContainerId>,
    pub children: Vec<ContainerId>,
}

#[derive(Default)]
pub struct Things {
    pub words: Names,
    /// Without the root. A parent comes before its children.
    pub containers: Vec<Container>,
    container_ids: FxHashMap<Word, ContainerId>,
    /// The word that stands for each type, and its name.
    types: FxHashMap<Word, (Word, Word)>,
    value_names: FxHashMap<(Word, Word), Word>,
    /// The words that events have used so far.
    container_references: FxHashSet<Word>,
    type_references: FxHashSet<Word>,
    /// Whether a definition has changed what one of those means, so that the events must be read again.
    pub has_late_definitions: bool,
    /// For a later reading, which adds no definition.
    pub is_complete: bool,
}

impl Things {
    pub fn define(&mut self, Definition { kind, of_type, parent, name, alias }: Definition) {
        let key = if self.text(alias).is_empty() { name } else { alias };
        let meanings = |things: &Self| {
            [name, key].map(|word| {
                let container = things.container_references.contains(&word).then(|| things.container(word));
                (container, things.type_references.contains(&word).then(|| things.type_of(word)))
            })
        };
        let before = meanings(self);
        match kind {
            _ if self.is_complete => {}
            Kind::DefineValue => _ = self.value_names.insert((self.type_of(of_type), key), name),
            Kind::CreateContainer => {
                let (id, parent) = (self.containers.len(), self.container(parent));
                parent.into_iter().for_each(|parent| self.containers[parent].children.push(id));
                self.containers.push(Container { name, of_type, parent, children: Vec::new() });
                self.container_ids.entry(name).or_insert(id);
                self.container_ids.insert(key, id);
            }
            _ => {
                self.types.entry(name).or_insert((key, name));
                self.types.insert(key, (key, name));
            }
        }
        self.has_late_definitions |= meanings(self) != before;
    }

    /// These two are for events, and remember the reference.
    pub fn refer_to_container(&mut self, reference: Word) -> Option<ContainerId> {
        self.container_references.insert(reference);
        self.container(reference)
    }

    pub fn refer_to_type(&mut self, reference: Word) -> Word {
        self.type_references.insert(reference);
        self.type_of(reference)
    }

    pub fn is_starpu(&self) -> bool {
        self.has_type("Memory Node") && (self.has_type("MPI Program") || self.has_type("Worker"))
    }

    pub fn likely_unit_ns(&self) -> Nanos {
        if self.is_starpu() { MILLISECOND } else { SECOND }
    }

    pub fn text(&self, word: Word) -> &str {
        &self.words.texts()[word as usize]
    }

    /// `None` for the root, and for a container that was never made.
    pub fn container(&self, reference: Word) -> Option<ContainerId> {
        self.container_ids.get(&reference).copied()
    }

    pub fn container_name(&self, id: ContainerId) -> &str {
        self.text(self.containers[id].name)
    }

    /// The one word that stands for a type.
    pub fn type_of(&self, reference: Word) -> Word {
        self.types.get(&reference).map_or(reference, |&(key, _)| key)
    }

    pub fn type_name(&self, reference: Word) -> &str {
        self.text(self.types.get(&reference).map_or(reference, |&(_, name)| name))
    }

    fn has_type(&self, name: &str) -> bool {
        self.types.values().any(|&(_, own)| self.text(own) == name)
    }

    /// A value that was never defined is its own name.
    pub fn value_name(&self, of_type: Word, value: Word) -> &str {
        self.text(self.value_names.get(&(self.type_of(of_type), value)).copied().unwrap_or(value))
    }
}
