//! Keeps the spans that reach into the part to load, each with its true start and end and with the spans around it.

use super::writer::Writer;
use crate::Nanos;
use crate::build::LaneSieve;
use crate::store::{BLOCK_LEN, Code};

#[derive(Debug)]
pub struct Sifter {
    sieve: LaneSieve,
    /// The enters of the open spans, and spare places.
    entered: Vec<(Nanos, Code)>,
    depth: usize,
    /// So many of the outermost open spans are kept. The others may yet be.
    kept_depth: usize,
    times: Vec<Nanos>,
    codes: Vec<Code>,
}

impl Sifter {
    pub fn new(sieve: LaneSieve) -> Self {
        Self { sieve, entered: Vec::new(), depth: 0, kept_depth: 0, times: Vec::new(), codes: Vec::new() }
    }

    pub fn add(&mut self, times: &[Nanos], codes: &[Code], writer: &mut Writer) {
        self.entered.resize(self.entered.len().max(self.depth + times.len() + 1), (0, Code(0)));
        let (from, to) = self.sieve.bounds();
        let may_be_landmark = self.sieve.landmark_test();
        for (&time, &code) in times.iter().zip(codes) {
            // Most edges are of no interest, and pass with no branch on whether they enter or leave.
            self.entered[self.depth] = (time, code);
            let own_depth = self.depth - usize::from(!code.enters());
            let (start, enter) = self.entered[own_depth];
            if own_depth < self.kept_depth
                || (start < to && time >= from)
                || (may_be_landmark(enter.top()) && self.sieve.is_landmark(enter.top()))
            {
                for depth in self.kept_depth..=own_depth {
                    self.keep(self.entered[depth], writer);
                }
                if !code.enters() {
                    self.keep((time, code), writer);
                }
                self.kept_depth = own_depth + usize::from(code.enters());
            }
            self.depth = own_depth + usize::from(code.enters());
        }
    }

    #[inline]
    fn keep(&mut self, (time, code): (Nanos, Code), writer: &mut Writer) {
        self.times.push(time);
        self.codes.push(code);
        if self.times.len() == BLOCK_LEN {
            self.pass_on(writer);
        }
    }

    pub fn pass_on(&mut self, writer: &mut Writer) {
        writer.push_block(&self.times, &self.codes);
        self.times.clear();
        self.codes.clear();
    }
}
