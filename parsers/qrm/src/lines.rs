use nom::bytes::complete::{tag, take, take_until};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use raceway_core::Nanos;
use raceway_parsing::text;

/// A colour as it is written. Types from the eighth on have seven NULs.
pub type Fill = [u8; 7];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub fill: Fill,
    pub start: Option<Nanos>,
    pub duration: Option<Nanos>,
}

#[derive(Debug, PartialEq)]
pub enum Line {
    /// With its thread.
    Task(i64, Task),
    Type(Fill, String),
    End,
    Nothing,
}

pub fn parse(line: &[u8]) -> Option<Line> {
    if let Some(rect) = line.strip_prefix(b"<rect style=\"fill:") {
        let (_, (fill, width, y, x)) =
            (take(7u8), attribute(" width="), attribute(" y="), attribute(" x=")).parse(rect).ok()?;
        let thread = 32 - (text::float(y).filter(|y| y.abs() < 1e6)? / 20.0).round() as i64;
        Some(Line::Task(thread, Task { fill: fill.try_into().ok()?, start: time(x)?, duration: time(width)? }))
    } else if line.starts_with(b"<text ") {
        let (_, (fill, label)) = legend(line).ok()?;
        Some(Line::Type(fill.try_into().ok()?, String::from_utf8_lossy(label).trim_matches([' ', '\0']).into()))
    } else {
        match line {
            b"</svg>" => Some(Line::End),
            b"<svg>" | b"" => Some(Line::Nothing),
            _ => None,
        }
    }
}

fn attribute<'a>(name: &'static str) -> impl Parser<&'a [u8], Output = &'a [u8], Error = nom::error::Error<&'a [u8]>> {
    delimited((take_until(name), tag(name), tag("\"")), take_until("\""), tag("\"")).map(<[u8]>::trim_ascii)
}

/// A label is cut or padded to 20 bytes.
fn legend(line: &[u8]) -> IResult<&[u8], (&[u8], &[u8])> {
    (preceded((take_until("fill=\""), tag("fill=\"")), take(7u8)), preceded(tag("\">"), take(20u8))).parse(line)
}

/// The inner `None` is a field of stars.
fn time(field: &[u8]) -> Option<Option<Nanos>> {
    if field.starts_with(b"*") {
        return Some(None);
    }
    text::float(field)
        .filter(|units| (0.0..1e8).contains(units))
        .map(|units| Some((units * 100.0).round() as Nanos * 1000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_without_the_point_are_microseconds() {
        let rect = br#"<rect style="fill:#8dd35f;stroke-width:0" height=" 20.0" width="      5.88" y="    620.00" x="**********" />"#;
        assert_eq!(parse(rect), Some(Line::Task(1, Task { fill: *b"#8dd35f", start: None, duration: Some(588_000) })));
    }
}
