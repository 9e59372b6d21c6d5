use rustc_hash::FxHashMap;

/// Numbers texts in the order they are first seen.
#[derive(Debug, Default)]
pub struct Names {
    numbers: FxHashMap<Box<[u8]>, u32>,
    texts: Vec<String>,
}

impl Names {
    #[inline]
    pub fn number(&mut self, name: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        self.numbers.insert(name.into(), self.texts.len() as u32);
        self.texts.push(String::from_utf8_lossy(name).into());
        self.texts.len() as u32 - 1
    }

    pub fn find(&self, name: &[u8]) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    /// Takes in another table's texts. Returns their numbers here, by their numbers there.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        other.texts.iter().map(|text| self.number(text.as_bytes())).collect()
    }

    pub fn texts(&self) -> &[String] {
        &self.texts
    }
}
