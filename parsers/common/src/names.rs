use rustc_hash::FxHashMap;

/// Numbers texts in the order they are first seen.
#[derive(Clone, Debug, Default)]
pub struct Names {
    short: FxHashMap<ShortName, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    texts: Vec<String>,
}

/// Up to 16 bytes, which are hashed and compared with no loop and no pointer to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShortName {
    /// The first and the last bytes. They overlap, and leave none out.
    ends: (u64, u64),
    len: u8,
}

impl ShortName {
    #[inline(always)]
    pub fn new(name: &[u8]) -> Option<Self> {
        let ends = match name.len() {
            0 => (0, 0),
            len @ 1..4 => (u64::from(name[0]) | u64::from(name[len / 2]) << 8, name[len - 1].into()),
            4..8 => (u32::from_le_bytes(*name.first_chunk()?).into(), u32::from_le_bytes(*name.last_chunk()?).into()),
            8..=16 => (u64::from_le_bytes(*name.first_chunk()?), u64::from_le_bytes(*name.last_chunk()?)),
            _ => return None,
        };
        Some(Self { ends, len: name.len() as u8 })
    }
}

impl Names {
    #[inline]
    pub fn number(&mut self, name: &[u8]) -> u32 {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    fn add(&mut self, name: &[u8]) -> u32 {
        let number = self.texts.len() as u32;
        match ShortName::new(name) {
            Some(short) => self.short.insert(short, number),
            None => self.long.insert(name.into(), number),
        };
        self.texts.push(String::from_utf8_lossy(name).into());
        number
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        match ShortName::new(name) {
            Some(short) => self.short.get(&short).copied(),
            None => self.long.get(name).copied(),
        }
    }

    /// Takes in another table's texts. Returns their numbers here, by their numbers there.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        other.texts.iter().map(|text| self.number(text.as_bytes())).collect()
    }

    pub fn texts(&self) -> &[String] {
        &self.texts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_byte_or_in_length_have_different_numbers() {
        let one_set = |len| (0..=len).map(move |place| Vec::from_iter((0..len).map(|at| u8::from(at == place))));
        let (all, mut names) = (Vec::from_iter((0..20).flat_map(one_set)), Names::default());
        for _ in 0..2 {
            assert!(all.iter().map(|name| names.number(name)).eq(0..all.len() as u32));
        }
    }
}
