//! The `.sts` file, which names a run's entry methods. It has one `KEYWORD values` line for each thing, in any order.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use nom::character::complete::{space1, u32};
use nom::combinator::rest;
use nom::sequence::separated_pair;
use nom::{IResult, Parser};
use raceway_core::build::RunBuilder;
use raceway_core::{LoadError, Progress};
use raceway_parsing::Input;
use raceway_parsing::files::plain_or_gzipped;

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
    user_events: BTreeMap<i64, String>,
    statistics: BTreeMap<i64, String>,
    pub papi_events: Vec<String>,
    /// With communication threads, if those were traced.
    pub pe_count: Option<u32>,
    pub smp: Option<Smp>,
    metadata: Vec<(&'static str, String)>,
    has_end: bool,
}

/// How processing elements are spread over processes.
#[derive(Clone, Copy, Debug)]
pub struct Smp {
    pub pes_per_process: u32,
    pub processes: u32,
}

impl Sts {
    /// Gives the run its metadata. The other files are of use without this one, so its loss is only a warning.
    pub fn read(path: &Path, run: &mut RunBuilder) -> Result<Self, LoadError> {
        let (mut buffer, mut bytes, mut fault) = (raceway_parsing::Buffer::default(), &[][..], "is missing");
        if let Some(file) = plain_or_gzipped(path) {
            // The names are a small part of the work, so they do not count as progress.
            (bytes, _) = Input::open_plain_or_gzip(&file, &Progress::default())?.read_all(&mut buffer)?;
            fault = "is empty or cut off";
        }
        let sts = Self::parse(&String::from_utf8_lossy(bytes));
        if !sts.has_end {
            run.warn(format!("{} {fault}. Entry methods without a name show their number.", path.display()));
        }
        sts.metadata.iter().for_each(|(name, value)| run.describe(*name, value));
        Ok(sts)
    }

    fn parse(text: &str) -> Self {
        let mut sts = Self::default();
        for line in text.trim_start_matches('\u{feff}').split_inclusive('\n') {
            sts.has_end = line.trim() == "END";
            if sts.has_end || !line.ends_with('\n') {
                break;
            }
            line.trim().split_once(' ').and_then(|(keyword, values)| sts.add(keyword, values.trim_start()));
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
            "EVENT" | "STAT" => {
                let (id, name) = values.split_once(' ')?;
                let names = if keyword == "EVENT" { &mut self.user_events } else { &mut self.statistics };
                names.insert(id.parse().ok()?, name.trim().into());
            }
            "PAPI_EVENT" => self.papi_events.push(numbered(values).ok()?.1.1.into()),
            "PROCESSORS" => self.pe_count = values.parse().ok(),
            "SMPMODE" => {
                let (_, (pes_per_process, processes)) = numbered(values).ok()?;
                self.smp = Some(Smp { pes_per_process: pes_per_process.max(1), processes: processes.parse().ok()? });
            }
            _ => self.metadata.push((METADATA.iter().find(|(known, _)| *known == keyword)?.1, unquoted(values))),
        }
        Some(())
    }

    pub fn traces_all_pes(&self) -> bool {
        !self.metadata.iter().any(|(_, value)| value.contains("+traceprocessors"))
    }

    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn user_event(&self, id: i64) -> Cow<'_, str> {
        self.user_events.get(&id).map_or_else(|| format!("user event {id}").into(), Cow::from)
    }

    pub fn statistic(&self, id: i64) -> String {
        self.statistics.get(&id).cloned().unwrap_or_else(|| format!("statistic {id}"))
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
