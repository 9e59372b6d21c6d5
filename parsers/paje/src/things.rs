//! A trace's types, values and containers. A reference means an alias if there is such a one, and otherwise a name.

use raceway_parsing::Names;
use rustc_hash::FxHashMap;

use crate::layouts::Kind;
use crate::records::{Definition, Word};

/// An index in [`Things::containers`].
pub type ContainerId = usize;

#[derive(Debug)]
pub struct Container {
    pub name: Word,
    pub of_type: Word,
    pub parent: Option<ContainerId>,
    pub children: Vec<ContainerId>,
}

pub struct Things {
    pub words: Names,
    /// Without the root. A parent comes before its children.
    pub containers: Vec<Container>,
    container_ids: FxHashMap<Word, ContainerId>,
    /// The word that stands for each type, and its name.
    types: FxHashMap<Word, (Word, Word)>,
    value_names: FxHashMap<(Word, Word), Word>,
}

impl Things {
    pub fn new(words: Names, definitions: &[Definition]) -> Self {
        let mut things = Self {
            words,
            containers: Vec::new(),
            container_ids: FxHashMap::default(),
            types: FxHashMap::default(),
            value_names: FxHashMap::default(),
        };
        for &Definition { kind, of_type, parent, name, alias } in definitions {
            let key = if things.text(alias).is_empty() { name } else { alias };
            match kind {
                Kind::DefineValue => _ = things.value_names.insert((things.type_of(of_type), key), name),
                Kind::CreateContainer => {
                    let (id, parent) = (things.containers.len(), things.container(parent));
                    parent.into_iter().for_each(|parent| things.containers[parent].children.push(id));
                    things.containers.push(Container { name, of_type, parent, children: Vec::new() });
                    things.container_ids.entry(name).or_insert(id);
                    things.container_ids.insert(key, id);
                }
                _ => {
                    things.types.entry(name).or_insert((key, name));
                    things.types.insert(key, (key, name));
                }
            }
        }
        things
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

    pub fn has_type(&self, name: &str) -> bool {
        self.types.values().any(|&(_, own)| self.text(own) == name)
    }

    /// A value that was never defined is its own name.
    pub fn value_name(&self, of_type: Word, value: Word) -> &str {
        self.text(self.value_names.get(&(self.type_of(of_type), value)).copied().unwrap_or(value))
    }
}
