//! Numbers as people read and type them.

use raceway_core::{Nanos, Unit};

const TIME_UNITS: [(&str, Nanos); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("µs", 1_000), ("ns", 1)];

/// Three significant digits, such as `1.24 ms`.
pub fn duration(ns: Nanos) -> String {
    // 999.6 µs rounds to a millisecond.
    let fits = |&&(_, size): &&(&str, Nanos)| ns.unsigned_abs() as f64 >= size as f64 * 0.9995;
    match TIME_UNITS[..3].iter().find(fits) {
        Some((unit, size)) => format!("{} {unit}", three_digits(ns as f64 / *size as f64)),
        None if ns == 0 => "0".into(),
        None => format!("{ns} ns"),
    }
}

/// A time with all digits down to `resolution_ns`, in the unit that suits `magnitude_ns`.
pub fn precise(ns: Nanos, magnitude_ns: Nanos, resolution_ns: Nanos) -> String {
    let (unit, size) = TIME_UNITS.into_iter().find(|&(_, size)| magnitude_ns.abs() >= size).unwrap_or(TIME_UNITS[3]);
    let decimals = size.ilog10().saturating_sub(resolution_ns.max(1).ilog10()) as usize;
    let rounded = ns.abs() + size / 10i64.pow(decimals as u32) / 2;
    let fraction = format!("{:0width$}", rounded % size, width = size.ilog10() as usize);
    let (sign, point) = (if ns < 0 { "-" } else { "" }, if decimals > 0 { "." } else { "" });
    format!("{sign}{}{point}{} {unit}", count((rounded / size) as u64), &fraction[..decimals])
}

/// With every digit, as [`parse_time`] reads it.
pub fn exact(ns: Nanos) -> String {
    let resolution_ns = (0..=9).map(|power| 10i64.pow(power)).take_while(|step| ns % step == 0).last().unwrap_or(1);
    precise(ns, ns, resolution_ns).replace(',', "")
}

/// The start and end of a range of `length_ns`, with enough digits to tell them apart.
pub fn interval(start: Nanos, length_ns: Nanos) -> String {
    let end = start + length_ns;
    let [start, end] = [start, end].map(|time| precise(time, start.abs().max(end.abs()), length_ns / 100));
    format!("{start} to {end}")
}

pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Such as "1 lane" or "4,096 lanes".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// A number that is no time: in full up to seven digits, and otherwise with about three.
pub fn number(value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    match value.abs() {
        size @ ..1e7 if size.fract() == 0.0 || size >= 100.0 => format!("{sign}{}", count(size.round() as u64)),
        size @ 1e7..1e18 => {
            let power = (size.log10() / 3.0) as i32;
            format!("{} {}", three_digits(value / 1000f64.powi(power)), ["M", "G", "T", "P", "E"][power as usize - 2])
        }
        0.1..100.0 => three_digits(value),
        0.01..0.1 => format!("{value:.3}"),
        _ => format!("{value:.2e}"),
    }
}

/// Such as `×2.53`.
pub fn factor(ratio: f64) -> String {
    format!("×{}", if (0.01..100.0).contains(&ratio) { three_digits(ratio) } else { number(ratio) })
}

pub fn bytes(bytes: u64) -> String {
    match ["kB", "MB", "GB", "TB", "PB"].into_iter().zip(1..6).rfind(|&(_, power)| bytes >= 1000u64.pow(power)) {
        Some((unit, power)) => format!("{} {unit}", three_digits(bytes as f64 / 1000u64.pow(power) as f64)),
        None => format!("{bytes} B"),
    }
}

/// A counter's value in the unit that its trace names.
pub fn measured(value: f64, unit: &str) -> String {
    match unit {
        _ if unit.eq_ignore_ascii_case("bytes") && value >= 0.0 => bytes(value.round() as u64),
        "" | "#" => number(value),
        _ => format!("{} {}", number(value), crate::names::printable(unit)),
    }
}

/// Of a share from 0 to 1.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 { "<0.1%".into() } else { format!("{:.1}%", share * 100.0) }
}

fn three_digits(value: f64) -> String {
    match value.abs() {
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        size => format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as u64)),
    }
}

/// Reads a time such as `1.5s` or `200 us`. Only zero can go without a unit.
pub fn parse_time(text: &str) -> Option<Nanos> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number: f64 = number.trim().parse().ok()?;
    let spelled = [("us", 1_000), ("μs", 1_000), ("min", 60_000_000_000), ("h", 3_600_000_000_000)];
    let size = TIME_UNITS.into_iter().chain(spelled).find(|(name, _)| *name == unit.trim()).map(|(_, size)| size);
    let ns = number * size.or((number == 0.0 && unit.is_empty()).then_some(1))? as f64;
    (ns.abs() < raceway_core::TIME_LIMIT as f64).then(|| ns.round() as Nanos)
}

/// An inclusive or exclusive value of a layer.
pub fn value(unit: Unit, value: f64) -> String {
    match unit {
        Unit::Nanoseconds => duration(value.round() as Nanos),
        Unit::Count { step } => number(value * step),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits() {
        let shown = [0, 999, 1_240_000, 999_600, 99_960, -12_345, 3_600_000_000_000].map(duration);
        assert_eq!(shown, ["0", "999 ns", "1.24 ms", "1.00 ms", "100 µs", "-12.3 µs", "3,600 s"]);
    }

    #[test]
    fn precise_times_keep_every_wanted_digit() {
        assert_eq!(precise(3_600_000_000_007, 3_600_000_000_007, 1), "3,600.000000007 s");
        assert_eq!([1_500_000, 3_600_000_000_007, 0].map(exact), ["1.5 ms", "3600.000000007 s", "0 ns"]);
        assert_eq!(precise(500_000, 2_000_000, 500_000), "0.5 ms");
        assert_eq!(interval(1_500_000_000, 250_000), "1.500000 s to 1.500250 s");
        assert_eq!(interval(0, 5_009_000_000), "0.00 s to 5.01 s");
    }

    #[test]
    fn typed_times_need_a_unit() {
        let read = ["1.5s", "200 us", "3µs", "0", "2min", "15", "5 parsecs", "s"].map(parse_time);
        assert_eq!(
            read,
            [Some(1_500_000_000), Some(200_000), Some(3000), Some(0), Some(120_000_000_000), None, None, None]
        );
    }

    #[test]
    fn sizes_and_counts() {
        assert_eq!([999, 36_280_600].map(bytes), ["999 B", "36.3 MB"]);
        assert_eq!([0.0, -1234.5, 12.345, 0.004, 1.5e17].map(number), ["0", "-1,235", "12.3", "4.00e-3", "150 P"]);
        assert_eq!([0, 1000, 40_700_123].map(count), ["0", "1,000", "40,700,123"]);
    }
}
