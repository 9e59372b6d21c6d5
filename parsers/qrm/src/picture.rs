//! All that a file says. The tracer's limits keep that under half a million tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LoadError, Progress};
use raceway_parsing::{Compression, Input, Piece, Skipped, files, text};

use crate::lines::{self, Fill, Line, Task};

/// For a file that is cut off before its legend.
const USUAL_TYPES: [(&Fill, &str); 5] = [
    (b"#d38d5f", "Panel"),
    (b"#ffdd55", "Update"),
    (b"#8dd35f", "Activate"),
    (b"#80b3ff", "Assemble"),
    (b"#e580ff", "Clean"),
];

#[derive(Default)]
pub struct Thread {
    pub tasks: Vec<Task>,
    /// The indexes of the tasks before which others may be lost. The last can be past the end.
    pub losses: Vec<usize>,
}

#[derive(Default)]
pub struct Picture {
    pub threads: BTreeMap<i64, Thread>,
    pub fills: BTreeSet<Fill>,
    pub labels: BTreeMap<Fill, Vec<String>>,
    latest_thread: Option<i64>,
    /// Whether a line since the latest task is lost.
    is_losing: bool,
    is_whole: bool,
}

impl Picture {
    pub fn read(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Self, LoadError> {
        let (mut picture, mut skipped) = (Self::default(), Skipped::default());
        let parse = |piece: &Piece, parsed: &mut Vec<(u64, Option<Line>)>| {
            parsed.extend(text::lines(piece.bytes()).map(|line| (piece.offset_of(line), lines::parse(line))));
        };
        let consume = |_: &Piece, parsed: &mut Vec<_>| {
            parsed.drain(..).for_each(|(offset, line)| picture.add(line, offset, &mut skipped));
            Ok(())
        };
        files::expect(progress, [path]);
        let ending = Input::open(path, Compression::None, progress)?.parse_lines(parse, consume)?;
        if !picture.is_whole && lines::parse(ending.tail.trim_ascii()) != Some(Line::End) {
            let (path, len) = (path.display(), ending.len);
            run.warn(format!("{path} is cut off at byte {len}. Tasks, threads and names may be missing."));
            picture.lose();
        }
        run.warn_each(skipped.warnings(path, "lines"));
        Ok(picture)
    }

    fn add(&mut self, line: Option<Line>, offset: u64, skipped: &mut Skipped) {
        match line {
            Some(Line::Task(number, task)) => {
                let thread = self.threads.entry(number).or_default();
                if std::mem::take(&mut self.is_losing) {
                    thread.losses.push(thread.tasks.len());
                }
                thread.tasks.push(task);
                self.fills.insert(task.fill);
                self.latest_thread = Some(number);
            }
            Some(Line::Type(fill, label)) => self.labels.entry(fill).or_default().push(label),
            Some(Line::End) => self.is_whole = true,
            Some(Line::Unknown) => skipped.unknown.add(offset),
            Some(Line::Nothing) => {}
            None => {
                skipped.senseless.add(offset);
                self.lose();
            }
        }
    }

    /// Tasks come thread by thread and before the legend, so a lost one is of the thread before it or after it.
    fn lose(&mut self) {
        if self.labels.is_empty() && !std::mem::replace(&mut self.is_losing, true) {
            let thread = self.latest_thread.and_then(|number| self.threads.get_mut(&number));
            thread.into_iter().for_each(|thread| thread.losses.push(thread.tasks.len()));
        }
    }

    pub fn name_of(&self, fill: &Fill) -> String {
        let usual = || USUAL_TYPES.iter().find(|(usual, _)| *usual == fill).map(|(_, name)| name.to_string());
        let labelled = self.labels.get(fill).map(|labels| labels.join(" or "));
        labelled.or_else(usual).unwrap_or_else(|| format!("type {}", fill.escape_ascii()))
    }
}
