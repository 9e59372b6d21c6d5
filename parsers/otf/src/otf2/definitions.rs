//! The global definitions, as written. References are resolved later: producers define things in any order, with
//! ids spread over all 32 bits.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, UNDEFINED};
use super::local::IdKind;
use crate::clock::GlobalClock;

pub type StringId = u32;

#[derive(Debug, Default)]
pub struct Definitions {
    pub clock: Option<GlobalClock>,
    strings: FxHashMap<StringId, String>,
    pub nodes: FxHashMap<u32, Node>,
    pub processes: FxHashMap<u32, Process>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: BTreeMap<u32, Region>,
    /// With their ids, in file order: EZTrace gives one id to two groups.
    pub groups: Vec<(u32, Arc<Group>)>,
    pub communicators: FxHashMap<u32, Communicator>,
    /// Of the things of which nothing else is kept.
    pub names: FxHashMap<(IdKind, u32), StringId>,
    pub metric_members: FxHashMap<u32, MetricMember>,
    pub metrics: FxHashMap<u32, Metric>,
    pub contexts: BTreeMap<u32, CallingContext>,
    /// For the generators that fire by time.
    pub sample_periods_ns: FxHashMap<u32, f64>,
}

/// A machine, a node or a device in the system tree.
#[derive(Debug)]
pub struct Node {
    pub name: StringId,
    pub class: StringId,
    pub parent: u32,
}

/// A location group.
#[derive(Debug)]
pub struct Process {
    pub name: StringId,
    pub is_accelerator: bool,
    pub node: u32,
}

#[derive(Debug)]
pub struct Location {
    pub name: StringId,
    pub kind: LocationKind,
    /// Only to tell zero from more: several producers get it wrong.
    pub claimed_events: u64,
    pub process: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocationKind {
    Thread,
    Stream,
    Metrics,
}

#[derive(Debug)]
pub struct Region {
    pub name: StringId,
    pub description: StringId,
    pub file: StringId,
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
}

#[derive(Debug)]
pub struct Group {
    pub kind: GroupKind,
    pub paradigm: u8,
    /// Ranks in events are world ranks already.
    pub has_world_ranks: bool,
    pub members: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    WorldOfLocations,
    WorldOfProcesses,
    Ranks,
    OwnProcess,
    Other,
}

#[derive(Debug)]
pub enum Communicator {
    Within { group: u32 },
    Between { groups: [u32; 2] },
}

#[derive(Debug)]
pub struct MetricMember {
    pub name: StringId,
    pub unit: StringId,
    pub mode: u8,
    pub scale: f64,
}

#[derive(Debug)]
pub enum Metric {
    Class { members: Vec<u32> },
    Instance { class: u32, scope_kind: u8, scope: u64 },
}

#[derive(Debug)]
pub struct CallingContext {
    pub region: u32,
    pub parent: u32,
}

pub mod paradigm {
    pub const UNKNOWN: u8 = 0;
    pub const OPENMP: u8 = 3;
    pub const MPI: u8 = 4;
}

pub mod role {
    pub const FUNCTION: u8 = 1;
    pub const BARRIER: u8 = 15;
}

impl Definitions {
    /// `None` if the string is undefined or empty.
    pub fn text(&self, id: StringId) -> Option<&str> {
        self.string(id).filter(|text| !text.is_empty())
    }

    pub fn string(&self, id: StringId) -> Option<&str> {
        self.strings.get(&id).map(String::as_str)
    }

    /// Of a class of metrics.
    pub fn member(&self, class: u32, position: usize) -> Option<&MetricMember> {
        let Metric::Class { members } = self.metrics.get(&class)? else { return None };
        self.metric_members.get(members.get(position)?)
    }

    pub fn add(&mut self, record: u8, mut c: Cursor) -> Option<()> {
        match record {
            5 => self.clock = Some(GlobalClock::new(c.c64()?, c.c64()?)?),
            10 => _ = self.strings.insert(c.c32()?, c.text()?.into()),
            12 => _ = self.nodes.insert(c.c32()?, Node { name: c.c32()?, class: c.c32()?, parent: c.c32()? }),
            13 => {
                let (id, name, kind, node) = (c.c32()?, c.c32()?, c.u8()?, c.c32()?);
                self.processes.insert(id, Process { name, is_accelerator: kind == 2, node });
            }
            14 => _ = self.locations.insert(c.c64()?, location(c)?),
            15 => _ = self.regions.insert(c.c32()?, region(c)?),
            18 => self.groups.push((c.c32()?, group(c)?.into())),
            19 => {
                let (id, name, _description, _source, mode) = (c.c32()?, c.c32()?, c.c32()?, c.u8()?, c.u8()?);
                let (_value_type, scale, unit) = (c.u8()?, scale(&mut c)?, c.c32()?);
                self.metric_members.insert(id, MetricMember { name, unit, mode, scale });
            }
            20 => {
                let (id, count) = (c.c32()?, c.u8()?);
                self.metrics.insert(id, Metric::Class { members: c.list(count, Cursor::c32)? });
            }
            21 => {
                let (id, class, _recorder) = (c.c32()?, c.c32()?, c.c64()?);
                self.metrics.insert(id, Metric::Instance { class, scope_kind: c.u8()?, scope: c.c64()? });
            }
            22 => {
                let id = c.c32()?;
                self.names.insert((IdKind::Communicator, id), c.c32()?);
                self.communicators.insert(id, Communicator::Within { group: c.c32()? });
            }
            34 => {
                let (id, region, _source, parent) = (c.c32()?, c.c32()?, c.c32()?, c.c32()?);
                self.contexts.insert(id, CallingContext { region, parent });
            }
            36 => {
                let (id, _name, is_by_time) = (c.c32()?, c.c32()?, c.u8()? == 0);
                let period_ns = scale(&mut c)? * c.c64()? as f64 * 1e9;
                self.sample_periods_ns.extend(is_by_time.then_some((id, period_ns)));
            }
            43 => {
                let id = c.c32()?;
                self.names.insert((IdKind::Communicator, id), c.c32()?);
                self.communicators.insert(id, Communicator::Between { groups: [c.c32()?, c.c32()?] });
            }
            11 => _ = self.names.insert((IdKind::Attribute, c.c32()?), c.c32()?),
            23 => _ = self.names.insert((IdKind::Parameter, c.c32()?), c.c32()?),
            24 => _ = self.names.insert((IdKind::Window, c.c32()?), c.c32()?),
            38 | 39 => _ = self.names.insert((IdKind::File, c.c32()?), c.c32()?),
            40 => _ = self.names.insert((IdKind::Handle, c.c32()?), c.c32()?),
            _ => {}
        }
        Some(())
    }
}

fn location(mut c: Cursor) -> Option<Location> {
    let name = c.c32()?;
    let kind = match c.u8()? {
        2 => LocationKind::Stream,
        3 => LocationKind::Metrics,
        _ => LocationKind::Thread,
    };
    Some(Location { name, kind, claimed_events: c.c64()?, process: c.c32()? })
}

fn region(mut c: Cursor) -> Option<Region> {
    let (name, description, old_type, file, line) = (c.c32()?, c.c32()?, c.u8()?, c.c32()?, c.c32()?);
    let (_last_line, _mangled_name) = (c.c32()?, c.c32());
    // Version 1.0 has one field for both.
    let (role, paradigm) = c.u8().zip(c.u8()).unwrap_or(match old_type {
        14 | 15 => (role::BARRIER, paradigm::OPENMP),
        5..=21 | 33..=35 => (role::FUNCTION, paradigm::OPENMP),
        22..=26 => (role::FUNCTION, paradigm::MPI),
        _ => (role::FUNCTION, paradigm::UNKNOWN),
    });
    Some(Region { name, description, file, line: if line == UNDEFINED { 0 } else { line }, role, paradigm })
}

fn group(mut c: Cursor) -> Option<Group> {
    let (_name, old_type, count) = (c.c32()?, c.u8()?, c.c32()?);
    let members = c.list(count, Cursor::c64)?;
    // Before version 1.2 the kinds have other numbers, and all groups are MPI's.
    let kind = match (c.u8(), old_type) {
        (Some(4), _) | (None, 6) => GroupKind::WorldOfLocations,
        (Some(5), _) | (None, 4) => GroupKind::Ranks,
        (Some(6), _) | (None, 5) => GroupKind::OwnProcess,
        (Some(7), _) => GroupKind::WorldOfProcesses,
        _ => GroupKind::Other,
    };
    let paradigm = c.u8().unwrap_or(paradigm::MPI);
    Some(Group { kind, paradigm, has_world_ranks: c.c32().is_some_and(|flags| flags & 1 != 0), members })
}

/// A base and an exponent.
fn scale(c: &mut Cursor) -> Option<f64> {
    let base: f64 = if c.u8()? == 0 { 2.0 } else { 10.0 };
    Some(base.powf(c.i64()? as f64))
}
