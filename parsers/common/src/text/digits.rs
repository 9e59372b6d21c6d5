//! Reads the number at the start of a text eight digits at a time, with no branch on how many there are.
//!
//! This is quickest when the text goes on after the number, so callers pass all that they have, not one word.

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The value and the length of up to 18 decimal digits. `None` if there are none, or more.
#[inline(always)]
pub fn leading_decimal(text: &[u8]) -> Option<(u64, usize)> {
    leading::<10, 18>(text)
}

/// The same for up to 16 hexadecimal digits in lower case.
#[inline(always)]
pub fn leading_hex(text: &[u8]) -> Option<(u64, usize)> {
    leading::<16, 16>(text)
}

#[inline(always)]
fn leading<const RADIX: u64, const MOST_DIGITS: usize>(text: &[u8]) -> Option<(u64, usize)> {
    match up_to_eight::<RADIX>(text) {
        (_, 0) => None,
        (value, 8) => with_further_digits::<RADIX, MOST_DIGITS>(text, value),
        short => Some(short),
    }
}

#[inline]
fn with_further_digits<const RADIX: u64, const MOST_DIGITS: usize>(
    text: &[u8],
    mut value: u64,
) -> Option<(u64, usize)> {
    let powers = const {
        let (mut powers, mut index) = ([1; 9], 0);
        while index < 8 {
            powers[index + 1] = powers[index] * RADIX;
            index += 1;
        }
        powers
    };
    let mut len = 8;
    loop {
        let (more, count) = up_to_eight::<RADIX>(&text[len..]);
        len += count;
        if len > MOST_DIGITS {
            return None;
        }
        value = value * powers[count] + more;
        if count < 8 {
            return Some((value, len));
        }
    }
}

#[inline(always)]
fn up_to_eight<const RADIX: u64>(text: &[u8]) -> (u64, usize) {
    let bytes = first_eight(text);
    // A sum can carry into the next byte only from a byte that is no digit, and nothing after that one counts.
    let at_least = |least: u8| bytes.wrapping_add(each_byte(0x80 - least));
    let (mut are_digits, mut digits) = (at_least(b'0') & !at_least(b'9' + 1), bytes & each_byte(15));
    if RADIX == 16 {
        are_digits |= at_least(b'a') & !at_least(b'f' + 1);
        digits += (bytes >> 6 & each_byte(1)) * 9;
    }
    let len = (!are_digits & each_byte(0x80)).trailing_zeros() / 8;
    let digits = digits.unbounded_shl(64 - 8 * len);
    let pairs = digits.wrapping_mul(RADIX << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(RADIX.pow(2) << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(RADIX.pow(4) << 32 | 1) >> 32, len as usize)
}

/// The first byte is the lowest. Past the end of the text there are zeros.
#[inline(always)]
fn first_eight(text: &[u8]) -> u64 {
    #[cold]
    fn padded(text: &[u8]) -> u64 {
        text.iter().rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte))
    }
    text.first_chunk().map_or_else(|| padded(text), |&bytes| u64::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_end_at_every_other_byte() {
        type Read = fn(&[u8]) -> Option<(u64, usize)>;
        let kinds: [(Read, _, _, _); 2] =
            [(leading_decimal, "98765432109999999901", 10, 18), (leading_hex, "fedcba9876543210ff0a", 16, 16)];
        for (read, digits, radix, most) in kinds {
            for len in 0..=digits.len() {
                let number = &digits[..len];
                let expected = u64::from_str_radix(number, radix).ok().filter(|_| len <= most).zip(Some(len));
                assert_eq!(read(number.as_bytes()), expected);
                for after in (0..=255).filter(|byte| !digits.as_bytes().contains(byte)) {
                    assert_eq!(read(&[number.as_bytes(), &[after], b"12345678"].concat()), expected, "{len} {after}");
                }
            }
        }
    }
}
