use std::collections::BTreeMap;

use raceway_core::{Class, CounterKind, LoadError, Progress, Routine, Source};
use raceway_parsing::Rejects;
use raceway_parsing::classes::{MEASUREMENT, class_of, library_of};
use rustc_hash::FxHashMap;

use super::files::Member;
use super::values::record;

/// The definitions that Raceway has no use for, in both spellings, and values for the next record.
const UNUSED: &str = "DPG DEFPROCESSGROUP DCG DEFCOUNTERGROUP DCA DEFCOUNTERASSIGNMENTS DFL DEFFILE DFLG DEFFILEGROUP DK \
                      DEFKEYVALUE DA DEFATTRIBUTELIST DPGA DEFPROCESSORGROUPATTR DPS DEFPROCESSSUBSTITUTES DTRG \
                      DEFTIMERANGE DAUX DEFAUXSAMPLEPOINT DUI DEFUNIQUEID DCMT DEFCOMMENT K KEY";

#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub ticks_per_second: Option<u64>,
    pub processes: BTreeMap<u32, Process>,
    functions: FxHashMap<u32, Function>,
    function_groups: FxHashMap<u32, String>,
    /// File and line.
    places: FxHashMap<u32, (u32, u32)>,
    source_files: FxHashMap<u32, String>,
    pub counters: FxHashMap<u32, CounterDefinition>,
    pub operations: FxHashMap<u32, String>,
    pub metadata: Vec<(&'static str, String)>,
    pub unknown_records: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub name: Option<String>,
    /// A process with one is a thread or a GPU stream.
    pub parent: Option<u32>,
}

#[derive(Clone, Debug)]
struct Function {
    group: u32,
    name: String,
    place: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct CounterDefinition {
    pub name: String,
    pub unit: String,
    properties: u64,
}

impl CounterDefinition {
    pub fn kind(&self) -> CounterKind {
        match (self.properties & 3, self.properties & 12) {
            (0, 0) => CounterKind::Accumulated,
            (0, _) => CounterKind::Increment,
            _ => CounterKind::Level,
        }
    }

    pub fn value(&self, bits: u64) -> f64 {
        match self.properties & 480 {
            32 => bits as i64 as f64,
            96 => (bits as i32).into(),
            160 => (bits as i16).into(),
            256 => f32::from_bits(bits as u32).into(),
            288 => f64::from_bits(bits),
            _ => bits as f64,
        }
    }
}

impl Definitions {
    /// Adds those of a file, and returns warnings about it.
    pub fn read(&mut self, file: &Member, progress: &Progress) -> Result<Vec<String>, LoadError> {
        const EFFECT: &str = "Names and the clock's rate may be missing.";
        let mut senseless = Rejects::default();
        let damage =
            file.for_each_line(progress, |offset, line| self.add(line).unwrap_or_else(|| senseless.add(offset)))?;
        let damage = damage.map(|damage| format!("{} {damage}. {EFFECT}", file.path.display()));
        Ok(senseless.warning(&file.path, EFFECT).into_iter().chain(damage).collect())
    }

    fn add(&mut self, line: &[u8]) -> Option<()> {
        let (keyword, mut v) = record(line);
        match keyword {
            b"DTR" | b"DEFTIMERRESOLUTION" => self.ticks_per_second = Some(v.number().filter(|&rate| rate > 0)?),
            b"DP" | b"DEFPROCESS" => {
                _ = self.processes.insert(v.id()?, Process { name: v.text(), parent: v.id().filter(|&id| id != 0) })
            }
            b"DF" | b"DEFFUNCTION" => {
                _ = self.functions.insert(v.id()?, Function { group: v.id()?, name: v.text()?, place: v.id() })
            }
            b"DFG" | b"DEFFUNCTIONGROUP" => _ = self.function_groups.insert(v.id()?, v.text()?),
            b"DCO" | b"DEFCOLLOP" => _ = self.operations.insert(v.id()?, v.text()?),
            b"DS" | b"DEFSCL" => _ = self.places.insert(v.id()?, (v.id()?, v.id()?)),
            b"DSF" | b"DEFSCLFILE" => _ = self.source_files.insert(v.id()?, v.text()?),
            b"DCNT" | b"DEFCOUNTER" => {
                let (id, _group, name, properties) = (v.id()?, v.id()?, v.text()?, v.number()?);
                self.counters.insert(id, CounterDefinition { name, properties, unit: v.text().unwrap_or_default() });
            }
            b"DCR" | b"DEFCREATOR" => self.metadata.push(("Written by", v.text()?)),
            b"DV" | b"DEFVERSION" => {
                self.metadata.push(("OTF version", format!("{}.{}.{}", v.number()?, v.number()?, v.number()?)))
            }
            b"" => return line.is_empty().then_some(()),
            _ => self.unknown_records += u64::from(!UNUSED.split(' ').any(|unused| unused.as_bytes() == keyword)),
        }
        Some(())
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    /// The functions that bound the main phase.
    pub fn start_up_and_shutdown(&self) -> impl Iterator<Item = Routine> {
        let functions = self.functions.iter().filter(|(_, function)| class_of(&function.name, "") == Class::Startup);
        functions.map(|(&id, _)| self.routine(id))
    }

    pub fn function_name(&self, id: u32) -> Option<&str> {
        Some(&self.functions.get(&id)?.name)
    }

    /// A function's group is the only hint at its class.
    pub fn routine(&self, id: u32) -> Routine {
        let Some(Function { group, name, place }) = self.functions.get(&id) else {
            return Routine::new(format!("function {id}"), "Undefined", Class::Unattributed);
        };
        let group = self.function_groups.get(group).map_or("", String::as_str);
        let class = match group {
            "MPI" => class_of(name, "MPI"),
            "CUDRV_API" | "CUDART_API" => class_of(name, "CUDA"),
            _ if group.ends_with("SYNC") => Class::Waiting,
            _ if group.ends_with("IDLE") => Class::Idle,
            // VampirTrace wraps a program in "user" when nothing else instruments it.
            _ if group.starts_with("VT_") && name != "user" => class_of(name, MEASUREMENT),
            _ => class_of(name, library_of(name).unwrap_or_default()),
        };
        let place = place.and_then(|place| self.places.get(&place));
        let source = place.and_then(|(file, line)| {
            Some(Source { file: self.source_files.get(file)?.clone(), line: Some(*line).filter(|&line| line > 0) })
        });
        Routine { source, ..Routine::new(name, group.to_string(), class) }
    }
}
