use std::path::Path;

/// Counts the records of a file that are not used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Skipped {
    /// Each with the offset of the first.
    senseless: (u64, u64),
    unknown: (u64, u64),
}

fn add((count, first): &mut (u64, u64), offset: u64) {
    (*count, *first) = (*count + 1, if *count == 0 { offset } else { *first });
}

impl Skipped {
    pub fn add_senseless(&mut self, offset: u64) {
        add(&mut self.senseless, offset);
    }

    /// For one that a newer producer may write.
    pub fn add_unknown(&mut self, offset: u64) {
        add(&mut self.unknown, offset);
    }

    pub fn has_senseless(self) -> bool {
        self.senseless.0 > 0
    }

    /// `records` is the format's word for them, with a capital.
    pub fn warnings(self, path: &Path, records: &str) -> impl Iterator<Item = String> {
        let both = [(self.senseless, "make no sense"), (self.unknown, "are of kinds that Raceway does not know")];
        both.into_iter().filter(|((count, _), _)| *count > 0).map(move |((count, first), fault)| {
            let path = path.display();
            format!("{records} of {path} that {fault}: {count}. They are skipped. The first is at byte {first}.")
        })
    }
}
