//! Finds where words or lines start, 64 bytes at a time. For short ones that is much quicker than a search for each,
//! and the processor can read one while it is still busy with the one before.

const BLOCK_LEN: usize = 64;

/// The offset of each stretch of bytes that are no separators. `is_separator` should be a few comparisons with no
/// branch, so that the compiler can use vector instructions.
#[inline(always)]
pub fn starts(text: &[u8], is_separator: impl Fn(u8) -> bool) -> impl Iterator<Item = usize> {
    let (mut next_block, mut starts, mut follows_separator) = (0, 0u64, 1);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while starts == 0 {
                let rest = text.get(next_block..)?;
                let separators = match rest.first_chunk() {
                    Some(block) => bits(block, &is_separator),
                    None => last_bits(rest, &is_separator),
                };
                starts = !separators & (separators << 1 | follows_separator);
                follows_separator = separators >> 63;
                next_block += BLOCK_LEN;
            }
            let start = next_block - BLOCK_LEN + starts.trailing_zeros() as usize;
            starts &= starts - 1;
            Some(start)
        },
    )
}

/// One for each byte, the first being the lowest.
#[inline(never)]
fn bits(block: &[u8; BLOCK_LEN], is_set: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; BLOCK_LEN];
    flags.iter_mut().zip(block).for_each(|(flag, &byte)| *flag = u8::from(is_set(byte)));
    let gathered = |flags: [u8; 8]| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, &flags| bits << 8 | gathered(flags))
}

/// For less than a block. The bits past its end are set.
#[cold]
fn last_bits(rest: &[u8], is_set: impl Fn(u8) -> bool) -> u64 {
    let mut block = [0; BLOCK_LEN];
    block[..rest.len()].copy_from_slice(rest);
    bits(&block, is_set) | u64::MAX << rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_agree_with_a_plain_scan_at_every_length() {
        let text: Vec<_> = (0..400u32).map(|n| if (n * n / 7) % 3 == 0 || n / 70 == 2 { b' ' } else { b'x' }).collect();
        for text in (0..text.len()).flat_map(|cut| [&text[..cut], &text[cut..]]) {
            let scanned = (0..text.len()).filter(|&at| text[at] != b' ' && (at == 0 || text[at - 1] == b' '));
            assert!(starts(text, |byte| byte == b' ').eq(scanned));
        }
    }
}
