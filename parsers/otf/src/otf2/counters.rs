//! Metric records, and the counters that they make.

use std::collections::BTreeMap;

use raceway_core::build::{Excerpt, LaneSieve};
use raceway_core::{Counter, CounterKind, LaneId, Nanos};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::definitions::{Definitions, Metric};
use super::local::{IdKind, LocalDefinitions};

/// Types of value.
pub const SIGNED: u8 = 8;
pub const DOUBLE: u8 = 10;

/// One location's values, unscaled, by metric and position in it.
#[derive(Default)]
pub struct MetricValues {
    points: BTreeMap<u32, Vec<Excerpt<(Nanos, f64)>>>,
    pub count: u64,
}

impl MetricValues {
    pub fn add(&mut self, now: Nanos, local: &LocalDefinitions, sieve: &LaneSieve, mut c: Cursor) -> Option<()> {
        let (metric, count) = (local.global(IdKind::Metric, c.c32()?), usize::from(c.u8()?));
        let members = self.points.entry(metric).or_default();
        if members.len() < count {
            members.resize_with(count, || sieve.points());
        }
        for points in &mut members[..count] {
            let value = match (c.u8()?, c.c64()?) {
                (SIGNED, bits) => bits.cast_signed() as f64,
                (DOUBLE, bits) => f64::from_bits(bits),
                (_, unsigned) => unsigned as f64,
            };
            points.push(now, (now, value));
            self.count += 1;
        }
        Some(())
    }

    pub fn into_counters(
        self,
        location: u64,
        definitions: &Definitions,
        lanes: &FxHashMap<u64, LaneId>,
    ) -> Vec<Counter> {
        let mut counters = Vec::new();
        for (metric, values) in self.points {
            // A class describes the location that recorded it, and an instance describes its scope.
            let (class, scope_kind, scope) = match definitions.metrics.get(&metric) {
                Some(&Metric::Instance { class, scope_kind, scope }) => (class, scope_kind, scope),
                _ => (metric, 0, location),
            };
            let lane = lanes.get(&scope).copied().filter(|_| scope_kind == 0);
            let scope_name = scope_name(definitions, scope_kind, scope).filter(|_| lane.is_none());
            for (position, mut points) in values.into_iter().map(Excerpt::finish).enumerate() {
                let member = definitions.member(class, position);
                let name = member.and_then(|member| definitions.text(member.name));
                let mut name = name.map_or_else(|| format!("metric {metric}.{position}"), String::from);
                name.extend(scope_name.map(|scope| format!(" ({scope})")));
                let unit = member.and_then(|member| definitions.text(member.unit)).unwrap_or_default().into();
                let kind = match member.map(|member| (member.mode & 15, member.mode >> 4)) {
                    Some((0, 0 | 1)) => CounterKind::Accumulated,
                    Some((0 | 2, _)) => CounterKind::Increment,
                    _ => CounterKind::Level,
                };
                let scale = member.map_or(1.0, |member| member.scale);
                if scale != 1.0 {
                    points.iter_mut().for_each(|(_, value)| *value *= scale);
                }
                counters.push(Counter { name, unit, kind, lane, points });
            }
        }
        counters
    }
}

fn scope_name(definitions: &Definitions, kind: u8, id: u64) -> Option<&str> {
    definitions.text(match kind {
        0 => definitions.locations.get(&id)?.name,
        1 => definitions.processes.get(&(id as u32))?.name,
        2 => definitions.nodes.get(&(id as u32))?.name,
        _ => return None,
    })
}
