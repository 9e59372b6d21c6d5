//! Counts the records of a file that are not used.

use std::path::Path;

const SENSELESS: &str = "make no sense";

/// Those that are skipped for one reason.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rejects {
    count: u64,
    first_offset: u64,
}

impl Rejects {
    pub fn add(&mut self, offset: u64) {
        if self.count == 0 {
            self.first_offset = offset;
        }
        self.count += 1;
    }

    /// For lines that make no sense. `effect` is a sentence.
    pub fn warning(self, path: &Path, effect: &str) -> Option<String> {
        self.worded(path, ["lines", SENSELESS, effect])
    }

    fn worded(self, path: &Path, [records, fault, effect]: [&str; 3]) -> Option<String> {
        let (Self { count, first_offset }, path) = (self, path.display());
        (count > 0).then(|| {
            format!("{path} has {records} that {fault}: {count}, from byte {first_offset} of its content on. {effect}")
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Skipped {
    pub senseless: Rejects,
    /// Those that a newer producer may write.
    pub unknown: Rejects,
}

impl Skipped {
    pub fn has_senseless(self) -> bool {
        self.senseless.count > 0
    }

    /// `records` is the format's word for them.
    pub fn warnings(self, path: &Path, records: &str) -> impl Iterator<Item = String> {
        let both = [(self.senseless, SENSELESS), (self.unknown, "are of kinds that Raceway does not know")];
        both.into_iter().filter_map(move |(rejects, fault)| rejects.worded(path, [records, fault, "They are skipped."]))
    }
}
