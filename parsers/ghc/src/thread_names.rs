//! What the records say of who a thread is: its label, its Eden process, and whether it evaluates sparks.

use std::borrow::Cow;
use std::num::NonZeroU32;

use raceway_core::Nanos;

use crate::ids;
use crate::payload::Payload;
use crate::source::{Placement, Source, ThreadKey};
use crate::texts::{Numbering, Texts};
use crate::thread_table::ThreadTable;

/// Newer runtimes give their spark threads this label themselves.
pub const SPARK_EVALUATOR: &str = "spark evaluator";

/// Those of one block.
#[derive(Default)]
pub struct Namings {
    /// When which thread got which label.
    labelled: Vec<(Nanos, u32, u32)>,
    labels: Texts,
    spark_threads: Vec<u32>,
    processes: Vec<(u32, u32)>,
}

#[derive(Default)]
pub struct NamingsReader<'a> {
    namings: Namings,
    labels: Numbering<'a>,
}

impl<'a> NamingsReader<'a> {
    /// Other records are ignored.
    pub fn read(&mut self, id: u16, time: Nanos, mut p: Payload<'a>) -> Option<()> {
        match id {
            ids::THREAD_LABEL => self.namings.labelled.push((time, p.u32()?, self.labels.number(p.0))),
            ids::CREATE_SPARK_THREAD => self.namings.spark_threads.push(p.u32()?),
            ids::ASSIGN_THREAD => self.namings.processes.push((p.u32()?, p.u32()?)),
            _ => {}
        }
        Some(())
    }

    pub fn finish(self) -> Namings {
        Namings { labels: self.labels.texts, ..self.namings }
    }
}

#[derive(Clone, Copy, Default)]
struct Naming {
    labelled_at: Nanos,
    /// The number of its last label, plus one.
    label: Option<NonZeroU32>,
    evaluates_sparks: bool,
}

/// What a thread is called, short of its number.
#[derive(Clone, Copy)]
pub enum Name {
    /// An index in [`ThreadNames::labels`].
    Label(usize),
    SparkEvaluator,
}

pub struct ThreadNames {
    /// A text is here once for each block that has it.
    pub labels: Texts,
    namings: ThreadTable<Naming>,
    pub processes: ThreadTable<Option<u32>>,
}

impl ThreadNames {
    pub fn new(sources: &[Source]) -> Self {
        Self { labels: Texts::default(), namings: ThreadTable::new(sources), processes: ThreadTable::new(sources) }
    }

    pub fn add(&mut self, block: &Namings, placement: Placement) {
        for &(time, thread, label) in &block.labelled {
            let naming = self.namings.entry(placement.thread(thread));
            if time >= naming.labelled_at {
                (naming.labelled_at, naming.label) = (time, NonZeroU32::new(self.labels.len() as u32 + label + 1));
            }
        }
        self.labels.append(&block.labels);
        for &thread in &block.spark_threads {
            self.namings.entry(placement.thread(thread)).evaluates_sparks = true;
        }
        for &(thread, process) in &block.processes {
            *self.processes.entry(placement.thread(thread)) = Some(process);
        }
    }

    #[inline]
    pub fn name(&self, thread: ThreadKey) -> Option<Name> {
        let naming = self.namings.get(thread)?;
        let label = naming.label.map(|label| Name::Label(label.get() as usize - 1));
        label.or(naming.evaluates_sparks.then_some(Name::SparkEvaluator))
    }

    pub fn text(&self, thread: ThreadKey) -> Option<Cow<'_, str>> {
        Some(match self.name(thread)? {
            Name::Label(label) => self.labels.get(label),
            Name::SparkEvaluator => SPARK_EVALUATOR.into(),
        })
    }
}
