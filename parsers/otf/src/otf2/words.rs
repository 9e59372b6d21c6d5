//! Events in words.

use raceway_core::Nanos;
use raceway_parsing::records::words::{Words, fill};

use super::counters::{DOUBLE, SIGNED};
use super::cursor::{ByteOrder, Cursor, UNDEFINED};
use super::definitions::{Definitions, Metric};
use super::frame::Frame;
use super::local::{IdKind, LocalDefinitions};
use super::{templates, traffic};
use crate::clock::LocalClock;

/// A root from here up is no rank.
const NO_ROOT: u32 = 0xffff_fffd;

pub struct Describer<'a> {
    pub definitions: &'a Definitions,
    pub local: &'a LocalDefinitions,
    pub clock: &'a LocalClock,
}

impl Describer<'_> {
    pub fn describe(&self, Frame { attributes, record, mut payload, .. }: Frame, time: Nanos, text: &mut String) {
        let Some(template) = templates::of(record) else {
            return text.show(format_args!("a record of the unknown kind {record}"));
        };
        let fields = fill(template, text, |name, text| self.field(name, &mut payload, time, text));
        if fields.and(attributes.map_or(Some(()), |list| self.attributes(list, text))).is_none() {
            text.push_str(" (the rest is damaged)");
        }
    }

    #[inline]
    fn field(&self, name: &str, c: &mut Cursor, time: Nanos, text: &mut String) -> Option<()> {
        match name {
            "region" => self.region(self.local.global(IdKind::Region, c.c32()?), text),
            "c32" => text.number(c.c32()?),
            "c64" => text.number(c.c64()?),
            "i64" => text.number(c.i64()?),
            "u8" => text.number(c.u8()?),
            "string" => self.string(c.c32()?, text),
            "communicator" => self.named(name, IdKind::Communicator, c.c32()?, text),
            "window" => self.named(name, IdKind::Window, c.c32()?, text),
            "group" => self.named(name, IdKind::Group, c.c32()?, text),
            "handle" => self.named(name, IdKind::Handle, c.c32()?, text),
            "file" => self.named(name, IdKind::File, c.c32()?, text),
            "parameter" => self.name(IdKind::Parameter, c.c32()?, text),
            "context" => {
                let context = self.local.global(IdKind::Context, c.c32()?);
                match self.definitions.contexts.get(&context) {
                    Some(context) => self.region(context.region, text),
                    None => text.show(format_args!("context {context}")),
                }
            }
            "metric" => self.metric(c, text)?,
            "operation" => text.push_str(traffic::operation(c.u8()?)),
            "until" => text.number(self.clock.nanos(c.u64()?) - time),
            "on or off" => text.push_str(if c.u8()? == 2 { "off" } else { "on" }),
            "root" => optional(", root ", Some(c.c32()?).filter(|&root| root < NO_ROOT), text),
            "message" => optional(", message ", Some(c.c64()?).filter(|&message| message != u64::MAX), text),
            "status" => {
                optional(" with status ", Some(c.i64()?).filter(|status| status.unsigned_abs() < 1 << 62), text)
            }
            "arguments" => {
                for _ in 0..c.c32()? {
                    text.push(' ');
                    self.string(c.c32()?, text);
                }
            }
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn region(&self, id: u32, text: &mut String) {
        match self.definitions.regions.get(&id).and_then(|region| self.definitions.string(region.name)) {
            Some(name) => text.push_str(name),
            None => text.show(format_args!("region {id}")),
        }
    }

    fn string(&self, local_id: u32, text: &mut String) {
        let string = self.definitions.string(self.local.global(IdKind::String, local_id));
        text.extend(["\"", string.unwrap_or_default(), "\""]);
    }

    fn named(&self, noun: &str, kind: IdKind, local_id: u32, text: &mut String) {
        text.extend([noun, " "]);
        self.name(kind, local_id, text);
    }

    /// Or its number, if it has no name.
    fn name(&self, kind: IdKind, local_id: u32, text: &mut String) {
        let id = self.local.global(kind, local_id);
        match self.definitions.names.get(&(kind, id)).and_then(|&name| self.definitions.text(name)) {
            Some(name) => text.push_str(name),
            None if id == UNDEFINED => text.push_str("(none)"),
            None => text.number(id),
        }
    }

    fn metric(&self, c: &mut Cursor, text: &mut String) -> Option<()> {
        let metric = self.local.global(IdKind::Metric, c.c32()?);
        let class = match self.definitions.metrics.get(&metric) {
            Some(&Metric::Instance { class, .. }) => class,
            _ => metric,
        };
        for position in 0..usize::from(c.u8()?) {
            text.push_str(if position > 0 { ", " } else { "" });
            match self.definitions.member(class, position).and_then(|member| self.definitions.text(member.name)) {
                Some(name) => text.extend([name, " = "]),
                None => text.show(format_args!("{metric}.{position} = ")),
            }
            match (c.u8()?, c.c64()?) {
                (SIGNED, bits) => text.number(bits.cast_signed()),
                (DOUBLE, bits) => text.show(f64::from_bits(bits)),
                (_, unsigned) => text.number(unsigned),
            }
        }
        Some(())
    }

    fn attributes(&self, mut c: Cursor, text: &mut String) -> Option<()> {
        for _ in 0..c.c32()? {
            text.push_str("; ");
            self.name(IdKind::Attribute, c.c32()?, text);
            text.push_str(" = ");
            match c.u8()? {
                1 => text.number(c.u8()?),
                2 => text.number(u16::from_le_bytes(little_endian(&mut c)?)),
                5 => text.number(c.u8()?.cast_signed()),
                6 => text.number(i16::from_le_bytes(little_endian(&mut c)?)),
                7 => text.number(c.c32()?.cast_signed()),
                SIGNED => text.number(c.i64()?),
                9 => text.show(f32::from_le_bytes(little_endian(&mut c)?)),
                DOUBLE => text.show(f64::from_bits(c.u64()?)),
                11 => self.string(c.c32()?, text),
                14 => self.region(self.local.global(IdKind::Region, c.c32()?), text),
                17 => self.name(IdKind::Communicator, c.c32()?, text),
                3 | 12 | 15..=25 => text.number(c.c32()?),
                _ => text.number(c.c64()?),
            }
        }
        Some(())
    }
}

fn optional(label: &str, value: Option<impl std::fmt::Display>, text: &mut String) {
    value.into_iter().for_each(|value| text.show(format_args!("{label}{value}")));
}

fn little_endian<const N: usize>(c: &mut Cursor) -> Option<[u8; N]> {
    let mut bytes: [u8; N] = c.rest.split_off(..N)?.try_into().ok()?;
    if c.order == ByteOrder::Big {
        bytes.reverse();
    }
    Some(bytes)
}
