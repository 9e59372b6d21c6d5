//! An Eden archive, in which a master streams tasks to its workers. Each machine has one process with one thread.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{Size, append, create};

/// An event's id, and the bytes of each of its fields.
#[derive(Clone, Copy)]
struct Kind(u16, &'static [usize]);

const CREATE_THREAD: Kind = Kind(0, &[4]);
const RUN: Kind = Kind(1, &[4]);
const STOP: Kind = Kind(2, &[4, 2, 4]);
const WAKE: Kind = Kind(8, &[4, 2]);
const START_GC: Kind = Kind(9, &[]);
const END_GC: Kind = Kind(10, &[]);
const BLOCK: Kind = Kind(18, &[4, 8, 2]);
const WALL_CLOCK: Kind = Kind(43, &[4, 8, 4]);
const CREATE_CAPABILITY: Kind = Kind(45, &[2]);
const START_RECEIVING: Kind = Kind(60, &[]);
const END_RECEIVING: Kind = Kind(61, &[]);
const CREATE_PROCESS: Kind = Kind(62, &[4]);
const KILL_PROCESS: Kind = Kind(63, &[4]);
const ASSIGN_THREAD: Kind = Kind(64, &[4, 4]);
const CREATE_MACHINE: Kind = Kind(65, &[2, 8]);
const KILL_MACHINE: Kind = Kind(66, &[2]);
const SEND: Kind = Kind(67, &[1, 4, 4, 2, 4, 4]);
const RECEIVE: Kind = Kind(68, &[1, 4, 4, 2, 4, 4, 4]);
const LOCAL_MESSAGE: Kind = Kind(69, &[1, 4, 4, 4, 4]);
#[rustfmt::skip]
const KINDS: [Kind; 19] = [
    CREATE_THREAD, RUN, STOP, WAKE, START_GC, END_GC, BLOCK, WALL_CLOCK, CREATE_CAPABILITY, START_RECEIVING,
    END_RECEIVING, CREATE_PROCESS, KILL_PROCESS, ASSIGN_THREAD, CREATE_MACHINE, KILL_MACHINE, SEND, RECEIVE,
    LOCAL_MESSAGE,
];

const FORK_TAG: u64 = 0x55;
const HEAD_TAG: u64 = 0x58;
const HEAP_OVERFLOW: u64 = 1;
const FINISHED: u64 = 5;
const BLOCKED: u64 = 8;
const EPOCH_NS: u64 = 1_500_000_000_000_000_000;
const BLOCK_BYTES: usize = 2 << 20;

fn encode(out: &mut Vec<u8>, Kind(id, widths): Kind, time_ns: u64, fields: &[u64]) {
    out.extend(id.to_be_bytes().into_iter().chain(time_ns.to_be_bytes()));
    fields.iter().zip(widths).for_each(|(field, width)| out.extend(&field.to_be_bytes()[8 - width..]));
}

/// Its arrival, and the fields of its receive event.
type Message = (u64, [u64; 7]);

struct Machine {
    id: u64,
    start_ns: u64,
    now_ns: u64,
    rng: Rng,
    /// For the capability and for the machine as a whole: when the open block began, and its events.
    blocks: [(u64, Vec<u8>); 2],
    /// What is ready for its file.
    log: Vec<u8>,
}

impl Machine {
    fn new(id: u64, mut rng: Rng) -> Self {
        let mut log = b"hdrbhetb".to_vec();
        for Kind(id, widths) in KINDS {
            let size = widths.iter().sum::<usize>() as u16;
            log.extend([&b"etb\0"[..], &id.to_be_bytes(), &size.to_be_bytes(), &[0; 8], b"ete\0"].concat());
        }
        log.extend(b"hetehdredatb");
        let start_ns = if id == 1 { 0 } else { rng.u64(..40_000) * 1000 };
        let mut machine = Self { id, start_ns, now_ns: start_ns + 1000, rng, blocks: Default::default(), log };
        machine.post(CREATE_MACHINE, &[id, (EPOCH_NS + machine.now_ns) / 10]);
        // All machines leave the start-up barrier together.
        machine.now_ns = 50_000_000 + 1000 * id;
        machine.post(WALL_CLOCK, &[1, EPOCH_NS / 1_000_000_000, machine.now_ns]);
        machine.post(CREATE_CAPABILITY, &[0]);
        machine
    }

    fn post(&mut self, kind: Kind, fields: &[u64]) {
        let is_of_capability = matches!(kind.0, 0..=10 | 60 | 61 | 64 | 68);
        let block = usize::from(!is_of_capability);
        if self.blocks[block].1.len() > BLOCK_BYTES - 64 {
            self.close_block(block);
        }
        encode(&mut self.blocks[block].1, kind, self.now_ns - self.start_ns, fields);
        self.now_ns += self.rng.u64(80..900);
    }

    fn close_block(&mut self, block: usize) {
        let (end_ns, (opened_ns, events)) = (self.now_ns - self.start_ns, &mut self.blocks[block]);
        encode(&mut self.log, BLOCK, *opened_ns, &[events.len() as u64 + 24, end_ns, [0, 0xffff][block]]);
        self.log.append(events);
        *opened_ns = end_ns;
    }

    fn send(&mut self, tag: u64, machine: u64, port: u64) -> Message {
        // A fork comes from no thread and goes to no process.
        let first = u64::from(tag != FORK_TAG);
        self.post(SEND, &[tag, 1, first, machine, first, port]);
        (self.now_ns + self.rng.u64(20_000..90_000), [tag, first, port, self.id, 1, first, self.rng.u64(2..1500)])
    }

    fn receive(&mut self, (arrival_ns, fields): Message) {
        self.now_ns = self.now_ns.max(arrival_ns);
        self.post(START_RECEIVING, &[]);
        self.post(RECEIVE, &fields);
        if fields[0] == FORK_TAG {
            self.start_process()
        } else {
            self.post(WAKE, &[1, 0])
        }
        self.post(END_RECEIVING, &[]);
    }

    fn start_process(&mut self) {
        self.post(CREATE_THREAD, &[1]);
        self.post(CREATE_PROCESS, &[1]);
        self.post(ASSIGN_THREAD, &[1, 1]);
    }

    fn work(&mut self, ns: u64) {
        self.post(RUN, &[1]);
        self.now_ns += ns;
        if self.rng.u32(..5) == 0 {
            self.stop(HEAP_OVERFLOW);
            self.post(START_GC, &[]);
            self.now_ns += self.rng.u64(30_000..200_000);
            self.post(END_GC, &[]);
            self.post(RUN, &[1]);
        }
    }

    fn stop(&mut self, reason: u64) {
        self.post(STOP, &[1, reason, 0]);
    }

    fn shut_down(&mut self) {
        self.post(KILL_PROCESS, &[1]);
        self.post(KILL_MACHINE, &[self.id]);
        (0..2).for_each(|block| self.close_block(block));
        self.log.extend([0xff; 2]);
    }
}

fn stream_task(master: &mut Machine, workers: &mut [Machine], is_last: bool, rng: &mut Rng) {
    let mut replies = Vec::new();
    for worker in workers {
        worker.receive(master.send(HEAD_TAG, worker.id, 1));
        worker.work(rng.u64(200_000..400_000 + 150_000 * worker.id));
        replies.push(worker.send(HEAD_TAG, 1, worker.id));
        worker.stop(if is_last { FINISHED } else { BLOCKED });
    }
    replies.sort();
    for reply in replies {
        master.stop(BLOCKED);
        master.receive(reply);
        master.work(rng.u64(5_000..40_000));
    }
    master.post(LOCAL_MESSAGE, &[HEAD_TAG, 1, 1, 1, 1]);
}

pub fn write(file: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let mut machines: Vec<_> = (1..=size.lanes).map(|id| Machine::new(id, rng.fork())).collect();
    let scratch = tempfile::tempdir_in(file.with_file_name(""))?;
    let name = |machine: &Machine| format!("stream#{}.eventlog", machine.id);
    let flush = |machine: &mut Machine| append(&scratch.path().join(name(machine)), &std::mem::take(&mut machine.log));

    let (master, workers) = machines.split_at_mut(1);
    let master = &mut master[0];
    master.start_process();
    master.work(100_000);
    for worker in &mut *workers {
        worker.receive(master.send(FORK_TAG, worker.id, 0));
        worker.work(30_000);
        worker.stop(BLOCKED);
    }
    for tasks_left in (0..Size { lanes: size.lanes - 1, ..size }.per_lane(287)).rev() {
        stream_task(master, workers, tasks_left == 0, rng);
        workers.iter_mut().chain([&mut *master]).filter(|machine| !machine.log.is_empty()).try_for_each(flush)?;
    }
    master.stop(FINISHED);

    let mut archive = ZipWriter::new(create(file)?);
    for machine in &mut machines {
        machine.shut_down();
        flush(machine)?;
        archive
            .start_file(name(machine), SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        std::io::copy(&mut File::open(scratch.path().join(name(machine)))?, &mut archive)?;
    }
    Ok(archive.finish()?.flush()?)
}
