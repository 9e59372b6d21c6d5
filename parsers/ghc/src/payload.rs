/// Reads the fields of a record in turn. A read gives `None` where the bytes end.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a>(pub &'a [u8]);

impl<'a> Payload<'a> {
    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(bytes)
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline]
    pub fn take(&mut self, len: u16) -> Option<Self> {
        self.0.split_off(..usize::from(len)).map(Self)
    }

    /// The rest.
    pub fn text(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.0)
    }

    /// Text up to a NUL.
    pub fn terminated_text(&mut self) -> Option<String> {
        let text = Self(self.0.split_off(..memchr::memchr(0, self.0)?)?).text();
        self.u8()?;
        Some(text.into())
    }

    /// A cost-centre stack, innermost first.
    pub fn stack(&mut self) -> Option<impl DoubleEndedIterator<Item = u32> + use<'a>> {
        let depth = self.u8()?;
        Some(self.take(4 * u16::from(depth))?.0.as_chunks().0.iter().map(|&id| u32::from_be_bytes(id)))
    }
}
