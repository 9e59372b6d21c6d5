use std::path::Path;

/// The lines of one file that make no sense.
#[derive(Clone, Copy, Debug, Default)]
pub struct SenselessLines {
    count: u64,
    first_offset: u64,
}

impl SenselessLines {
    pub fn add(&mut self, offset: u64) {
        if self.count == 0 {
            self.first_offset = offset;
        }
        self.count += 1;
    }

    /// `effect` is a sentence.
    pub fn warning(self, path: &Path, effect: &str) -> Option<String> {
        let (Self { count, first_offset }, path) = (self, path.display());
        (count > 0).then(|| {
            format!(
                "{path} has lines that make no sense: {count}, from byte {first_offset} of its content on. {effect}"
            )
        })
    }
}
