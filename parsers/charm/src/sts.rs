//! The `.sts` file, which names a run's entry methods. It has one `KEYWORD values` line for each thing, in any order.

use std::collections::BTreeMap;

use nom::character::complete::{space1, u32};
use nom::combinator::rest;
use nom::sequence::separated_pair;
use nom::{IResult, Parser};

const METADATA: [(&str, &str); 6] = [
    ("COMMANDLINE", "Command line"),
    ("TIMESTAMP", "Finished"),
    ("HOSTNAME", "Host"),
    ("USERNAME", "User"),
    ("MACHINE", "Machine"),
    ("CHARMVERSION", "Charm++ version"),
];

#[derive(Debug, Default)]
pub struct Sts {
    chares: BTreeMap<u32, String>,
    /// Name and chare.
    entries: BTreeMap<u32, (String, u32)>,
    pub smp: Option<Smp>,
    pub metadata: Vec<(&'static str, String)>,
    pub has_end: bool,
}

/// How processing elements are spread over processes.
#[derive(Clone, Copy, Debug)]
pub struct Smp {
    pub pes_per_process: u32,
    pub processes: u32,
}

impl Sts {
    pub fn parse(text: &str) -> Self {
        let mut sts = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if line == "END" {
                sts.has_end = true;
                break;
            }
            line.split_once(' ').and_then(|(keyword, values)| sts.add(keyword, values.trim_start()));
        }
        sts
    }

    /// Names may be bare and hold spaces, so the numbers after one are taken off the end.
    fn add(&mut self, keyword: &str, values: &str) -> Option<()> {
        match keyword {
            "CHARE" => {
                let (_, (id, name)) = numbered(values).ok()?;
                let name = last_number(name).map_or(name, |(name, _dimensions)| name);
                self.chares.insert(id, unquoted(name));
            }
            "ENTRY" => {
                let (_, (id, rest)) = numbered(values.strip_prefix("CHARE")?.trim_start()).ok()?;
                let (name, chare) = last_number(rest).and_then(|(rest, _message)| last_number(rest))?;
                self.entries.insert(id, (unquoted(name), chare as u32));
            }
            "SMPMODE" => {
                let (_, (pes_per_process, processes)) = numbered(values).ok()?;
                self.smp = Some(Smp { pes_per_process: pes_per_process.max(1), processes: processes.parse().ok()? });
            }
            _ => self.metadata.push((METADATA.iter().find(|(known, _)| *known == keyword)?.1, unquoted(values))),
        }
        Some(())
    }

    /// The names of an entry method's chare and of the method.
    pub fn entry(&self, id: u32) -> Option<(&str, &str)> {
        let (name, chare) = self.entries.get(&id)?;
        Some((self.chares.get(chare).map_or("unknown", String::as_str), name))
    }
}

fn numbered(values: &str) -> IResult<&str, (u32, &str)> {
    separated_pair(u32, space1, rest).parse(values)
}

fn last_number(text: &str) -> Option<(&str, i64)> {
    let (rest, number) = text.rsplit_once(' ')?;
    Some((rest.trim_end(), number.parse().ok()?))
}

fn unquoted(name: &str) -> String {
    let bare = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
    bare.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_quoted_or_bare() {
        let sts = Sts::parse(
            "ENTRY CHARE 1 \"f(const std::array<int, 3> &a)\" 4 -1 \r\nENTRY CHARE 2 g(vector<int  > v) 5 0\n\n\
             CHARE 4 \"Tile<int, 2>\" 2\nCHARE 5 Old\nEND\n",
        );
        assert_eq!(sts.entry(1), Some(("Tile<int, 2>", "f(const std::array<int, 3> &a)")));
        assert_eq!(sts.entry(2), Some(("Old", "g(vector<int > v)")));
        assert!(sts.has_end);
    }
}
