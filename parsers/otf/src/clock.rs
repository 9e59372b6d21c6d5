//! From a location's ticks to nanoseconds of the run, with libotf2's correction and no rounding of our own.

use raceway_core::{Nanos, TIME_LIMIT};

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// The archive's clock.
#[derive(Clone, Copy, Debug)]
pub struct GlobalClock {
    pub ticks_per_second: u64,
    zero_ticks: u64,
    /// A tick is this many nanoseconds and a fraction.
    whole_ns: u64,
    /// That fraction times 2¹²⁸, rounded up. No product with 64 bits is then too high by enough to round otherwise.
    scaled_fraction: u128,
    /// Below this, multiplying is exact and stays within the model's limit.
    quick_ticks: u64,
}

impl GlobalClock {
    pub const NANOSECONDS: Self = Self::new(NANOS_PER_SECOND, 0).unwrap();

    pub const fn new(ticks_per_second: u64, zero_ticks: u64) -> Option<Self> {
        if ticks_per_second == 0 || ticks_per_second > i64::MAX as u64 {
            return None;
        }
        let (whole_ns, remainder) = (NANOS_PER_SECOND / ticks_per_second, NANOS_PER_SECOND % ticks_per_second);
        let (rate, shifted) = (ticks_per_second as u128, (remainder as u128) << 64);
        let scaled_fraction = ((shifted / rate) << 64) + ((shifted % rate) << 64).div_ceil(rate);
        let quick_ticks = TIME_LIMIT as u64 / (whole_ns + 1);
        Some(Self { ticks_per_second, zero_ticks, whole_ns, scaled_fraction, quick_ticks })
    }

    /// Rounds down. Dividing 128 bits would take longer than all else that is done for an event.
    #[inline(always)]
    pub fn nanos(&self, ticks: u64) -> Nanos {
        self.quick_nanos(ticks)
            .unwrap_or_else(|| self.nanos_by_division(ticks.wrapping_sub(self.zero_ticks).cast_signed()))
    }

    #[inline(always)]
    fn quick_nanos(&self, ticks: u64) -> Option<Nanos> {
        let ticks = Some(ticks.wrapping_sub(self.zero_ticks)).filter(|&ticks| ticks < self.quick_ticks)?;
        let [high, low] = [self.scaled_fraction >> 64, self.scaled_fraction].map(|half| u128::from(half as u64));
        let of_fraction = (u128::from(ticks) * high + ((u128::from(ticks) * low) >> 64)) >> 64;
        Some((ticks * self.whole_ns + of_fraction as u64) as Nanos)
    }

    #[cold]
    fn nanos_by_division(&self, ticks: i64) -> Nanos {
        let nanos = (i128::from(ticks) * i128::from(NANOS_PER_SECOND)).div_euclid(self.ticks_per_second.into());
        nanos.clamp((-TIME_LIMIT).into(), TIME_LIMIT.into()) as Nanos
    }
}

/// A measured difference between a location's clock and the global one.
#[derive(Clone, Copy, Debug)]
pub struct ClockOffset {
    pub ticks: u64,
    pub offset: i64,
}

/// The line through two neighbouring offsets.
#[derive(Clone, Copy, Debug)]
struct Segment {
    from: ClockOffset,
    slope: f64,
    last_tick: u64,
}

impl Segment {
    const UNCORRECTED: Self = Self { from: ClockOffset { ticks: 0, offset: 0 }, slope: 0.0, last_tick: u64::MAX };

    #[inline(always)]
    fn corrected(&self, ticks: u64) -> u64 {
        // Adding this leaves an integer, with ties rounded to even, in the low bits. `round_ties_even` is a library
        // call on x86-64 without SSE4.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let drift = self.slope * ticks.wrapping_sub(self.from.ticks).cast_signed() as f64;
        let drift = (drift + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
        ticks.wrapping_add_signed(self.from.offset).wrapping_add(drift)
    }
}

/// One location's clock. Times outside its offsets are extrapolated, and a single offset is ignored.
#[derive(Debug)]
pub struct LocalClock {
    global: GlobalClock,
    segments: Vec<Segment>,
    current: Segment,
}

impl LocalClock {
    pub fn new(global: GlobalClock, offsets: &[ClockOffset]) -> Self {
        let line = |&[from, to]: &[ClockOffset; 2]| {
            let slope = to.offset.wrapping_sub(from.offset) as f64 / to.ticks.checked_sub(from.ticks)? as f64;
            slope.is_finite().then_some(Segment { from, slope, last_tick: to.ticks })
        };
        let mut segments: Vec<_> = offsets.array_windows().filter_map(line).collect();
        match segments.last_mut() {
            Some(last) => last.last_tick = u64::MAX,
            None => segments.push(Segment::UNCORRECTED),
        }
        Self { global, current: segments[0], segments }
    }

    /// For times that do not decrease from call to call.
    #[inline(always)]
    pub fn advance(&mut self, ticks: u64) -> Nanos {
        if ticks > self.current.last_tick {
            self.current = self.segment_of(ticks);
        }
        self.global.nanos(self.current.corrected(ticks))
    }

    /// What `advance` would give, if that takes no function call. It is a copy, so that a loop keeps it at hand.
    #[inline(always)]
    pub fn quick(&self) -> impl Fn(u64) -> Option<Nanos> + use<> {
        let (global, segment) = (self.global, self.current);
        move |ticks| global.quick_nanos(segment.corrected(ticks)).filter(|_| ticks <= segment.last_tick)
    }

    pub fn nanos(&self, ticks: u64) -> Nanos {
        self.global.nanos(self.segment_of(ticks).corrected(ticks))
    }

    #[cold]
    fn segment_of(&self, ticks: u64) -> Segment {
        self.segments[self.segments.partition_point(|segment| segment.last_tick < ticks)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplying_gives_what_dividing_does() {
        for rate in [1, 1_000_000, 999_999_999, 1_000_000_000, 2_095_077_213, 2_500_000_000, 1 << 62] {
            let clock = GlobalClock::new(rate, 0).unwrap();
            for step in 0..5000u64 {
                let random = step.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (1 + step % 63);
                for ticks in [random, random / rate * rate] {
                    assert_eq!(clock.nanos(ticks), clock.nanos_by_division(ticks as i64), "{ticks} at {rate}");
                }
            }
        }
    }

    #[test]
    fn offsets_are_interpolated_and_extrapolated_with_ties_to_even() {
        let offsets = [(100, 10), (200, 60), (300, 60)].map(|(ticks, offset)| ClockOffset { ticks, offset });
        let mut clock = LocalClock::new(GlobalClock::NANOSECONDS, &offsets);
        assert_eq!([0, 101, 103, 200, 1000].map(|ticks| clock.advance(ticks)), [-40, 111, 115, 260, 1060]);
        assert_eq!(LocalClock::new(GlobalClock::NANOSECONDS, &offsets[..1]).nanos(500), 500);
    }
}
