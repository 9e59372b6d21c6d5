//! Memory to read files into.

use aligned_vec::{AVec, ConstAlign};

/// A large `Vec` starts 16 bytes into a page, and AMD's Zen 3 copies a file five times as slowly to there as to an
/// aligned address.
#[derive(Debug)]
pub struct Buffer(AVec<u8, ConstAlign<64>>);

impl Default for Buffer {
    fn default() -> Self {
        Self(AVec::new(64))
    }
}

impl Buffer {
    /// The first `len` bytes. It is never shortened, since a reader needs memory that is initialized.
    pub fn room(&mut self, len: usize) -> &mut [u8] {
        self.0.resize(len.max(self.0.len()), 0);
        &mut self.0[..len]
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}
