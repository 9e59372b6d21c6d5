//! OTF2's values. A read gives `None` where the bytes end or make no sense.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// "No such thing" in a 32-bit reference.
pub const UNDEFINED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    pub order: ByteOrder,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        let (&bytes, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(if self.order == ByteOrder::Little { u64::from_le_bytes(bytes) } else { u64::from_be_bytes(bytes) })
    }

    /// A size byte, then that many bytes of the value. Size 255 stands for all ones.
    #[inline(always)]
    fn compressed(&mut self, widest: usize) -> Option<u64> {
        let size = usize::from(self.u8()?);
        if size > widest {
            return (size == 255).then_some(u64::MAX);
        }
        let word = self.rest.first_chunk().copied();
        let bytes = self.rest.split_off(..size)?;
        let little = word.map_or_else(|| little_endian(bytes), u64::from_le_bytes);
        let unused_bits = 64 - 8 * size as u32;
        Some(match self.order {
            ByteOrder::Little => little & u64::MAX.unbounded_shr(unused_bits),
            ByteOrder::Big => little.swap_bytes().unbounded_shr(unused_bits),
        })
    }

    #[inline(always)]
    pub fn c32(&mut self) -> Option<u32> {
        self.compressed(4).map(|value| value as u32)
    }

    #[inline(always)]
    pub fn c64(&mut self) -> Option<u64> {
        self.compressed(8)
    }

    pub fn i64(&mut self) -> Option<i64> {
        self.c64().map(u64::cast_signed)
    }

    pub fn text(&mut self) -> Option<Cow<'a, str>> {
        let bytes = self.rest.split_off(..memchr::memchr(0, self.rest)?)?;
        self.u8()?;
        Some(String::from_utf8_lossy(bytes))
    }

    /// `count` values. A false count runs into the end of the bytes before it can take much memory.
    pub fn list<T>(&mut self, count: impl Into<u64>, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..count.into()).map(|_| read(self)).collect()
    }

    /// A record's length, and a cursor over that many bytes. Newer versions append fields, which this steps over.
    #[inline(always)]
    pub fn payload(&mut self) -> Option<Self> {
        let length = match self.u8()? {
            255 => usize::try_from(self.u64()?).ok()?,
            short => short.into(),
        };
        Some(Self { rest: self.rest.split_off(..length)?, order: self.order })
    }
}

/// Of up to eight bytes. Reads that overlap take the place of a loop, whose end would be mispredicted.
#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    let byte = |index: usize| bytes.get(index).map_or(0, |&byte| u64::from(byte) << (8 * index));
    match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((&low, &high)) => {
            u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (bytes.len() - 4))
        }
        None => byte(0) | byte(bytes.len() / 2) | byte(bytes.len().wrapping_sub(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressed_numbers_follow_the_byte_order_and_have_no_sign() {
        let read = |rest, order| Cursor { rest, order }.c32();
        assert_eq!(read(&[2, 0xe9, 0x67], ByteOrder::Little), Some(0x67e9));
        assert_eq!(read(&[2, 0xe9, 0x67, 9, 9, 9, 9, 9, 9, 9], ByteOrder::Little), Some(0x67e9));
        assert_eq!(read(&[2, 0x67, 0xe9], ByteOrder::Big), Some(0x67e9));
        assert_eq!(read(&[1, 0xff], ByteOrder::Little), Some(255));
        assert_eq!(read(&[0], ByteOrder::Little), Some(0));
        assert_eq!(read(&[0xff], ByteOrder::Little), Some(UNDEFINED));
        assert_eq!(read(&[5, 1, 1, 1, 1, 1], ByteOrder::Little), None);
        assert_eq!(read(&[2, 1], ByteOrder::Little), None);
    }
}
