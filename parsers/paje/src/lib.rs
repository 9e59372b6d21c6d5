//! Paje traces, as StarPU, SimGrid and the poti library write them.
//!
//! The text describes itself: `%EventDef` blocks bind a number to a kind of event and list its fields, and every other
//! line is such a number with values. Lines are tokenized in parallel (`records`), put in time order, and then
//! followed one by one (`replay`). `lanes` turns containers and state types into lanes and layers.

mod lanes;
mod layouts;
mod listing;
mod records;
mod replay;
mod things;

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Records};
use raceway_parsing::records::Listing;
use raceway_parsing::{Compression, Input, files, text};

/// How far to look for the first definition in a file that starts with comments.
const LONGEST_PREAMBLE: u64 = 64 << 10;

pub struct Paje;

impl Format for Paje {
    fn id(&self) -> &'static str {
        "paje"
    }

    fn name(&self) -> &'static str {
        "Paje trace"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        text::without_bom(head).trim_ascii_start().first().filter(|first| b"#%".contains(first))?;
        let lines =
            BufReader::new(std::fs::File::open(file).ok()?.take(LONGEST_PREAMBLE)).split(b'\n').map_while(Result::ok);
        let mut lines = lines.map(|line| text::without_bom(&line).trim_ascii().to_vec());
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"))?;
        first.strip_prefix(b"%")?.trim_ascii_start().starts_with(b"EventDef").then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        let records = read(path, run, progress)?;
        if records.definitions.is_empty() {
            return Err(LoadError::damaged(path, "it ends before its first container"));
        }
        run.warn_count(
            &format!("Lines of {} that fit no definition", path.display()),
            records.bad_lines,
            "They are skipped.",
        );
        replay::replay(records, run);
        Ok(())
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(listing::streams))
    }
}

fn read(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<records::Records, LoadError> {
    // Reading, and tokenizing.
    files::expect(progress, [path, path]);
    let mut content = Vec::new();
    Input::open(path, Compression::None, progress)?.read_all(&mut content)?;
    let (whole, is_cut) = text::whole_lines(&content);
    if is_cut {
        run.warn(format!("{} is cut off at byte {}. Its last line is left out.", path.display(), whole.len()));
    }
    records::read(text::without_bom(whole), progress)
}
