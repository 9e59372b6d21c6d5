//! Counts and sums over a log's records, and the facts that they make.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use raceway_core::build::RunBuilder;
use raceway_core::{FactValue, Nanos};

use crate::frames::A_DAY_NS;
use crate::gauges::Gauges;
use crate::ids;
use crate::payload::Payload;
use crate::schedule::{Schedule, SpanSum};

const COUNTED: [(&[u16], &str, &str); 23] = [
    (&[ids::CREATE_THREAD], "threads_created", "Threads created"),
    (&[ids::THREAD_LABEL], "thread_labels", "Thread labels"),
    (&[ids::MIGRATE_THREAD], "migrations", "Thread migrations"),
    (&[ids::WAKE_THREAD], "wakeups", "Thread wake-ups"),
    (&[ids::CREATE_SPARK_THREAD], "spark_threads", "Spark threads"),
    (&[ids::CREATE_SPARK], "spark_create_events", "Sparks seen created"),
    (&[ids::RUN_SPARK, ids::OLD_RUN_SPARK], "spark_run_events", "Sparks seen run"),
    (&[ids::STEAL_SPARK, ids::OLD_STEAL_SPARK], "spark_steal_events", "Sparks seen stolen"),
    (&[ids::USER_MESSAGE], "user_messages", "User messages"),
    (&[ids::USER_MARKER], "user_markers", "Markers"),
    (&[ids::BINARY_MESSAGE], "binary_messages", "Binary messages"),
    (&[ids::LOG_MESSAGE], "log_messages", "Runtime messages"),
    (&[ids::CENSUS_START, ids::DATED_CENSUS_START], "heap_samples", "Heap censuses"),
    (&[ids::TIME_SAMPLE], "time_samples", "Time samples"),
    (&[ids::COST_CENTRE], "cost_centres", "Cost centres"),
    (&[ids::INFO_TABLE], "ipe_entries", "Info tables"),
    (&[ids::TICKY_COUNTER], "ticky_counters", "Ticky counters"),
    (&[ids::CONCURRENT_MARK_START], "concurrent_marks", "Concurrent marks"),
    (&[ids::START_CONJUNCTION], "mercury_conjunctions", "Parallel conjunctions"),
    (&[ids::CREATE_MACHINE], "machines", "Eden machines"),
    (&[ids::LOCAL_MESSAGE], "messages_local", "Messages within a machine"),
    (&[ids::CREATE_PROCESS], "processes", "Eden processes"),
    (&[ids::RECEIVE_MESSAGE], "messages_received", "Messages received"),
];

/// By status code. From 7 up, a code is the runtime's `why_blocked` plus 6.
pub const STOP_REASONS: [(u16, &str, &str); 14] = [
    (1, "heap_overflow", "nursery full"),
    (2, "stack_overflow", "stack full"),
    (3, "yield", "yielded or pre-empted"),
    (4, "blocked", "blocked"),
    (5, "finished", "finished"),
    (6, "foreign_call", "foreign call"),
    (7, "mvar", "on an MVar"),
    (20, "mvar_read", "reading an MVar"),
    (8, "black_hole", "on a black hole"),
    (9, "read", "on a read"),
    (10, "write", "on a write"),
    (11, "delay", "in threadDelay"),
    (12, "stm", "in STM retry"),
    (18, "throw_to", "in throwTo"),
];

/// In the order of [`SparkFates`].
const SPARK_FATES: [(&str, &str); 6] = [
    ("created", "created"),
    ("converted", "converted"),
    ("overflowed", "overflowed"),
    ("dud", "that were duds"),
    ("gcd", "collected as garbage"),
    ("fizzled", "fizzled"),
];

pub type SparkFates = [u64; SPARK_FATES.len()];

/// Also returns how many are left in the pool.
pub fn spark_counters(mut p: Payload) -> Option<(SparkFates, u64)> {
    let [created, dud, overflowed, converted, gcd, fizzled, left] = [(); 7].map(|()| p.u64());
    Some(([created?, converted?, overflowed?, dud?, gcd?, fizzled?], left?))
}

/// What the capability that led a collection says of it.
#[derive(Clone, Copy)]
pub struct CollectionRecord {
    pub generation: u16,
    pub copied_bytes: u64,
    pub is_parallel: bool,
}

impl CollectionRecord {
    pub fn read(mut p: Payload) -> Option<Self> {
        let (_capset, generation, copied_bytes, _slop, _fragmentation) =
            (p.u32()?, p.u16()?, p.u64()?, p.u64()?, p.u64()?);
        Some(Self { generation, copied_bytes, is_parallel: p.u32()? > 1 })
    }
}

pub struct Statistics {
    by_id: [u64; 256],
    by_stop_status: [u64; 32],
    by_generation: BTreeMap<u16, u64>,
    parallel_collections: u64,
    bytes_copied: u64,
    /// Each capability's latest counters, which count from the start.
    pub sparks: BTreeMap<Option<u16>, SparkFates>,
}

/// What a log's global blocks say of its process.
#[derive(Clone, Copy, Default)]
pub struct Setup {
    pub declared_caps: usize,
    pub sampled_caps: usize,
    pub tick_interval_ns: Option<Nanos>,
    /// The nanoseconds since 1970 at time 0.
    pub wall_clock_origin: Option<i128>,
    /// An Eden machine's number, and the same by its own record.
    pub machine: Option<(u16, i128)>,
}

impl Setup {
    #[inline]
    pub fn add(&mut self, id: u16, time: Nanos, mut p: Payload) -> Option<()> {
        match id {
            ids::STARTUP => self.declared_caps = self.declared_caps.max(p.u16()?.into()),
            ids::CREATE_CAP => self.declared_caps = self.declared_caps.max(usize::from(p.u16()?) + 1),
            ids::TIME_SAMPLE => {
                self.sampled_caps = self.sampled_caps.max(usize::from(u16::try_from(p.u32()?).ok()?) + 1);
            }
            ids::TIME_PROFILE_START => self.tick_interval_ns = Some(p.u64()?.min(A_DAY_NS) as Nanos),
            // Its clock counts in tens of nanoseconds.
            ids::CREATE_MACHINE => self.machine = Some((p.u16()?, i128::from(p.u64()?) * 10 - i128::from(time))),
            ids::WALL_CLOCK => {
                let (_capset, seconds, nanos) = (p.u32()?, p.u64()?, p.u32()?);
                self.wall_clock_origin =
                    Some(i128::from(seconds) * 1_000_000_000 + i128::from(nanos) - i128::from(time));
            }
            _ => {}
        }
        Some(())
    }

    pub fn with(self, later: Self) -> Self {
        Self {
            declared_caps: self.declared_caps.max(later.declared_caps),
            sampled_caps: self.sampled_caps.max(later.sampled_caps),
            tick_interval_ns: later.tick_interval_ns.or(self.tick_interval_ns),
            wall_clock_origin: self.wall_clock_origin.or(later.wall_clock_origin),
            machine: self.machine.or(later.machine),
        }
    }
}

impl Default for Statistics {
    fn default() -> Self {
        Self {
            by_id: [0; _],
            by_stop_status: [0; _],
            by_generation: BTreeMap::new(),
            parallel_collections: 0,
            bytes_copied: 0,
            sparks: BTreeMap::new(),
        }
    }
}

impl Statistics {
    #[inline]
    pub fn count(&mut self, id: u16) {
        self.by_id[usize::from(id) % 256] += 1;
    }

    pub fn has(&self, id: u16) -> bool {
        self.by_id[usize::from(id)] > 0
    }

    #[inline]
    pub fn count_stop(&mut self, status: u16) {
        self.by_stop_status[usize::from(status).min(31)] += 1;
    }

    pub fn add_collection(&mut self, record: CollectionRecord) {
        self.parallel_collections += u64::from(record.is_parallel);
        *self.by_generation.entry(record.generation).or_default() += 1;
        self.bytes_copied = self.bytes_copied.saturating_add(record.copied_bytes);
    }

    /// Adds a block that comes later in its stream.
    pub fn add(&mut self, mut later: Self) {
        let sums = self.by_id.iter_mut().chain(&mut self.by_stop_status);
        sums.zip(later.by_id.iter().chain(&later.by_stop_status)).for_each(|(sum, count)| *sum += count);
        later.by_generation.iter().for_each(|(&key, count)| *self.by_generation.entry(key).or_default() += count);
        self.parallel_collections += later.parallel_collections;
        self.bytes_copied = self.bytes_copied.saturating_add(later.bytes_copied);
        self.sparks.append(&mut later.sparks);
    }

    pub fn report(&self, setup: &Setup, schedules: &[Schedule], gauges: &Gauges, run: &mut RunBuilder) {
        run.set_records(self.by_id.iter().sum());
        if let Some(nanos) = setup.wall_clock_origin.and_then(|nanos| u64::try_from(nanos).ok()) {
            run.describe(
                "Started",
                humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_nanos(nanos)).to_string(),
            );
        }
        let mut report_spans = |of: fn(&Schedule) -> SpanSum, time: [&str; 2], count: [&str; 2]| {
            let spans: u64 = schedules.iter().map(|schedule| of(schedule).count).sum();
            if spans > 0 {
                let ns = schedules.iter().map(|schedule| of(schedule).ns).fold(0, Nanos::saturating_add);
                run.fact(time[0], time[1], FactValue::Time(ns));
                run.count(count[0], count[1], spans);
            }
        };
        report_spans(|cap| cap.running, ["mutator_ns", "Running, all capabilities"], ["run_spans", "Run spans"]);
        report_spans(|cap| cap.collecting, ["gc_ns", "Collecting, all capabilities"], ["gc_spans", "GC spans"]);

        run.count("gc_count", "Collections", self.by_generation.values().sum());
        for (generation, &count) in &self.by_generation {
            run.count(format!("gc_gen{generation}_count"), format!("Collections of generation {generation}"), count);
        }
        run.count("gc_parallel_count", "Parallel collections", self.parallel_collections);
        gauges.report(self.has(ids::GC_STATS).then_some(self.bytes_copied), run);

        for (index, (key, fate)) in SPARK_FATES.into_iter().enumerate() {
            let count = self.sparks.values().map(|fates| fates[index]).fold(0, u64::saturating_add);
            run.count(format!("sparks_{key}"), format!("Sparks {fate}"), count);
        }
        for (ids, key, label) in COUNTED {
            run.count(key, label, ids.iter().map(|&id| self.by_id[usize::from(id)]).sum());
        }
        for (status, key, reason) in STOP_REASONS {
            run.count(
                format!("stops_{key}"),
                format!("Thread stops: {reason}"),
                self.by_stop_status[usize::from(status)],
            );
        }
        if let Some(interval) = setup.tick_interval_ns {
            run.fact("tick_interval_ns", "Time between samples", FactValue::Time(interval));
        }
        run.warn_count("Records of unknown kinds", self.by_id[usize::from(ids::UNKNOWN)], "They are skipped.");
    }
}
