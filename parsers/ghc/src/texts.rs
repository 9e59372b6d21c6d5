//! The texts of one block, numbered with no allocation for each.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Texts {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: usize) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes[number.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[number]])
    }

    pub fn iter(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        (0..self.len()).map(|number| self.get(number))
    }

    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.bytes.len() + end));
        self.bytes.extend(&other.bytes);
    }
}

#[derive(Default)]
pub struct Numbering<'a> {
    numbers: FxHashMap<&'a [u8], u32>,
    pub texts: Texts,
}

impl<'a> Numbering<'a> {
    pub fn number(&mut self, text: &'a [u8]) -> u32 {
        *self.numbers.entry(text).or_insert_with(|| {
            self.texts.bytes.extend(text);
            self.texts.ends.push(self.texts.bytes.len());
            self.texts.len() as u32 - 1
        })
    }
}
