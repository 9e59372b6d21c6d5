use rustc_hash::FxHashMap;

/// What a file's ids stand for. TAU counts most of them up from 0, and those are found without hashing.
pub struct ById<T> {
    small: Vec<Option<T>>,
    others: FxHashMap<i64, T>,
    count: usize,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { small: Vec::new(), others: FxHashMap::default(), count: 0 }
    }
}

impl<T> ById<T> {
    pub fn insert(&mut self, id: i64, meaning: T) {
        self.count += 1;
        match usize::try_from(id).ok().filter(|&index| index < 4 * self.count + 16) {
            Some(index) => {
                self.small.resize_with(self.small.len().max(index + 1), || None);
                self.small[index] = Some(meaning);
            }
            None => _ = self.others.insert(id, meaning),
        }
    }

    #[inline(always)]
    pub fn get(&self, id: i64) -> Option<&T> {
        match usize::try_from(id).ok().and_then(|index| self.small.get(index)) {
            Some(Some(meaning)) => Some(meaning),
            _ => self.others.get(&id),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}
