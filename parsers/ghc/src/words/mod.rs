//! Records in words.

pub mod templates;

use raceway_parsing::records::words::{Words, fill};

use crate::header::Header;
use crate::payload::Payload;

pub const BLACK_HOLE: u16 = 8;

/// By the status of a thread that stops, from 1.
const STOP_REASONS: [&str; 20] = [
    "heap overflow",
    "stack overflow",
    "thread yielding",
    "thread blocked",
    "thread finished",
    "making a foreign call",
    "blocked on an MVar",
    "blocked on a black hole",
    "blocked on I/O read",
    "blocked on I/O write",
    "blocked on threadDelay",
    "blocked in STM retry",
    "blocked on asyncDoProc",
    NO_REASON,
    NO_REASON,
    NO_REASON,
    NO_REASON,
    "blocked in throwTo",
    NO_REASON,
    "blocked reading an MVar",
];
const NO_REASON: &str = "No stop thread status";

/// From 1.
const CAPSET_TYPES: &str = "CapsetCustom,CapsetOsProcess,CapsetClockDomain";
/// From 1.
const BREAKDOWNS: &str =
    "cost centre,module,closure description,type description,retainer,biography,closure type,info table,era";
/// From 0x50.
const TAGS: &str = "Ready,NewPE,PETIDS,Finish,FailPE,RFork,Connect,DataMes,Head,Constr,Part,Terminate,Packet";
/// Haskell's escapes for the codes from 0.
const CONTROL_CODES: &str =
    "NUL,SOH,STX,ETX,EOT,ENQ,ACK,a,b,t,n,v,f,r,SO,SI,DLE,DC1,DC2,DC3,DC4,NAK,SYN,ETB,CAN,EM,SUB,ESC,FS,GS,RS,US";

/// A record that is unknown, or too short for its fields, gets the header's description.
pub fn describe(header: &Header, id: u16, mut payload: Payload, text: &mut String) {
    let filled = |template| fill(template, text, |name, text| field(name, &mut payload, header, text));
    if templates::of(header, id).and_then(filled).is_none() {
        text.clear();
        text.lossy(header.declared.iter().rfind(|declared| declared.id == id).map_or(&[], |d| &d.description));
    }
}

#[inline]
fn field(name: &str, p: &mut Payload, header: &Header, text: &mut String) -> Option<()> {
    match name {
        "thread" | "u32" | "capset" | "cost centre" | "wide cap" => text.number(p.u32()?),
        "text" => text.lossy(p.0),
        "u64" | "time" | "kernel thread" => text.number(p.u64()?),
        "cap" | "u16" => text.number(p.u16()?),
        "stop" => match (header.stop_status(p.u16()?), p.u32()) {
            (BLACK_HOLE, Some(owner)) => text.show(format_args!("blocked on black hole owned by thread {owner}")),
            (status, _) => text.push_str(STOP_REASONS.get(usize::from(status).wrapping_sub(1)).unwrap_or(&NO_REASON)),
        },
        _ => rare_field(name, p, text)?,
    }
    Some(())
}

fn rare_field(name: &str, p: &mut Payload, text: &mut String) -> Option<()> {
    let nth = |list: &'static str, first: u32, code: u32| list.split(',').nth(code.checked_sub(first)? as usize);
    match name {
        "u8" => text.number(p.u8()?),
        "x32" => text.show(format_args!("{:x}", p.u32()?)),
        "x64" | "task" => text.show(format_args!("{:x}", p.u64()?)),
        "table" => p.u64().into_iter().for_each(|table| text.show(format_args!(", itbl: {table:x}"))),
        "power of two" => text.number(1u64.checked_shl(p.u8()?.into())?),
        "unshown thread" | "unshown capset" => _ = p.u32()?,
        "string" => text.push_str(&p.terminated_text()?),
        "text before id" => text.lossy(p.take(p.0.len().checked_sub(4)? as u16)?.0),
        "dotted" => dotted(p.0, text),
        "list" => haskell_list(&p.text(), text),
        "stack" => text.push_str(&p.stack()?.map(|id| id.to_string()).collect::<Vec<_>>().join(", ")),
        "caf" => text.push_str(if p.u8()? & 1 == 1 { " CAF" } else { "" }),
        "capset type" => text.push_str(nth(CAPSET_TYPES, 1, p.u16()?.into()).unwrap_or("CapsetUnknown")),
        "breakdown" => text.push_str(nth(BREAKDOWNS, 1, p.u32()?)?),
        "tag" => text.push_str(nth(TAGS, 0x50, p.u8()?.into())?),
        "balanced" => p.u64().into_iter().for_each(|n| text.show(format_args!(", {n} bytes balanced par copied"))),
        "cap of capset" => text.show(format_args!("{1} to capset {0}", p.u32()?, p.u16()?)),
        "cap from capset" => text.show(format_args!("{1} from capset {0}", p.u32()?, p.u16()?)),
        "perf counter" => {
            let (counter, thread, period) = (p.u32()?, p.u64()?, p.u64()?.wrapping_add(1));
            text.show(format_args!("{counter} incremented by {period} in OS thread {thread}"));
        }
        "spark counters" => {
            let [created, dud, overflowed, converted, gcd, fizzled, left] = [(); 7].map(|()| p.u64());
            let mut counts = [created, converted, left, overflowed, dud, gcd, fizzled].into_iter();
            let template = "{n} created, {n} converted, {n} remaining ({n} overflowed, {n} dud, {n} GC'd, {n} fizzled)";
            fill(template, text, |_, text| counts.next()?.map(|count| text.number(count)))?;
        }
        "provenance" => {
            let [name, kind, _type, _label, _module, place] = [(); 6].map(|()| p.terminated_text());
            text.show(format_args!("{}:{} - {}", kind?, name?, place?));
        }
        "filters" => {
            let filters = std::iter::from_fn(|| p.terminated_text()).filter(|filter| !filter.is_empty());
            for (index, filter) in filters.enumerate() {
                text.extend([if index == 0 { " filtered by " } else { "" }, &filter, ", "]);
            }
        }
        _ => return None,
    }
    Some(())
}

/// With a dot for each byte that is no UTF-8, and each character that cannot be printed.
fn dotted(bytes: &[u8], text: &mut String) {
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().chars().map(|c| if c.is_control() { '.' } else { c }));
        text.extend(chunk.invalid().iter().map(|_| '.'));
    }
}

/// Strings that each end with a NUL, as Haskell's `show` gives them.
fn haskell_list(strings: &str, text: &mut String) {
    text.push('[');
    for (index, string) in strings.split_terminator('\0').enumerate() {
        text.push_str(if index == 0 { "\"" } else { ",\"" });
        let mut chars = string.chars().peekable();
        while let Some(c) = chars.next() {
            match (c, CONTROL_CODES.split(',').nth(c as usize)) {
                ('"' | '\\', _) => text.extend(['\\', c]),
                (_, Some(name)) => text.extend(["\\", name]),
                ('\x7f', _) => text.push_str("\\DEL"),
                ('\u{80}'.., _) => text.show(format_args!("\\{}", u32::from(c))),
                _ => text.push(c),
            }
            // This empty escape keeps the next character from being read as part of the last.
            if let ('\u{80}'.., Some('0'..='9')) | ('\x0e', Some('H')) = (c, chars.peek()) {
                text.push_str("\\&");
            }
        }
        text.push('"');
    }
    text.push(']');
}
