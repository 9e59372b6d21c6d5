//! Projections logs (layout 11.0) of an unbalanced stencil code, whose load evens out at each balancing step.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::charm_entries::{BALANCE, COMPUTE, HALO, NEXT_STEP, REDUCE, write_sts};
use super::{Size, append};

const BLOCKS: usize = 4;
const BALANCING_PERIOD: u64 = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Message {
    arrival_us: u64,
    sender: usize,
    event: i64,
    bytes: u64,
}

struct Pe {
    id: usize,
    text: String,
    now_us: u64,
    next_event: i64,
    /// The growth of its load with each step.
    drift: f64,
    /// With the block that each is for.
    halos: Vec<(Message, usize)>,
}

impl Pe {
    fn wait(&mut self, until_us: u64) -> Result<()> {
        if until_us > self.now_us + 2 {
            writeln!(self.text, "14 {} {2}\n15 {} {2}", self.now_us + 1, until_us - 1, self.id)?;
        }
        self.now_us = until_us.max(self.now_us + 1);
        Ok(())
    }

    /// Runs an entry method, of an array's `block` if there is one. `inner` is the records in between.
    fn run(&mut self, entry: usize, block: Option<usize>, cause: Message, took_us: u64, inner: &str) -> Result<()> {
        let (Message { sender, event, bytes, .. }, start, end) = (cause, self.now_us, self.now_us + took_us);
        let (kind, index) = block.map_or((5, "0 0 0 0".into()), |block| (4, format!("{} {block}", self.id)));
        writeln!(self.text, "2 {kind} {entry} {start} {event} {sender} {bytes} 0 {index} {start}")?;
        writeln!(self.text, "{inner}3 0 {entry} {end} {event} {sender} 0 {end}")?;
        self.now_us = end;
        Ok(())
    }

    fn message(&mut self, arrival_us: u64, bytes: u64) -> Message {
        self.next_event += 1;
        Message { arrival_us, sender: self.id, event: self.next_event - 1, bytes }
    }

    /// Returns the halos for its right and left neighbours.
    fn compute(&mut self, block: usize, go: Message, took_us: u64) -> Result<[Message; 2]> {
        self.now_us += 1;
        let (end, bytes, id) = (self.now_us + took_us, 1104 + 1024 * block as u64, self.id);
        let halos = [self.message(end + 6, bytes), self.message(end + 11, bytes)];
        let [right, left] = halos.map(|it| format!("1 21 {HALO} {} {} {id} {bytes} 2", it.arrival_us - 15, it.event));
        let inner = format!("{right}\n16 {} {id}\n17 {} {id}\n{left}\n", end - 9, end - 8);
        self.run(COMPUTE, Some(block), go, took_us, &inner).map(|()| halos)
    }
}

fn exchange_halos(pes: &mut [Pe], step: u64, go: Message, rng: &mut Rng) -> Result<()> {
    let (count, age) = (pes.len(), step % BALANCING_PERIOD);
    for id in 0..count {
        let pe = &mut pes[id];
        pe.wait(go.arrival_us + rng.u64(..20))?;
        if age == 0 {
            pe.drift = -(1.0 - rng.f64()).ln() / 300.0;
        } else if age == BALANCING_PERIOD - 1 {
            let user_event = format!("13 1 {} {} {id}\n", pe.now_us, pe.next_event);
            pe.next_event += 1;
            pe.run(BALANCE, None, go, rng.u64(4000..4900), &user_event)?;
        }
        let load_us = 400.0 * (1.0 + pe.drift * age as f64);
        for block in 0..BLOCKS {
            let hiccup_us = if rng.u32(..2000) == 0 { 3000 } else { 0 };
            let [right, left] = pes[id].compute(block, go, (load_us * (0.9 + 0.2 * rng.f64())) as u64 + hiccup_us)?;
            pes[(id + 1) % count].halos.push((right, block));
            pes[(id + BLOCKS * count - 1 - block) % count].halos.push((left, block));
        }
    }
    for pe in pes {
        pe.halos.sort();
        for (halo, block) in std::mem::take(&mut pe.halos) {
            pe.wait(halo.arrival_us)?;
            pe.run(HALO, Some(block), halo, 8 + rng.u64(..halo.bytes) / 150, "")?;
        }
    }
    Ok(())
}

/// Reduces up a binary tree, and returns the root's broadcast that starts the next step.
fn reduce(pes: &mut [Pe], step: u64) -> Result<Message> {
    let mut sent: Vec<Option<Message>> = vec![None; pes.len()];
    for (id, pe) in pes.iter_mut().enumerate().rev() {
        for &part in sent.iter().skip(2 * id + 1).take(2).flatten() {
            pe.wait(part.arrival_us)?;
            pe.run(REDUCE, None, part, 3, "")?;
        }
        if id > 0 {
            writeln!(pe.text, "1 5 {REDUCE} {} {} {id} 176 0", pe.now_us, pe.next_event)?;
            sent[id] = Some(pe.message(pe.now_us + 8, 176));
        }
    }
    let (count, root) = (pes.len(), &mut pes[0]);
    root.wait(0)?;
    let (now, residual) = (root.now_us, 1.0 / (1 + step) as f64);
    let go = root.message(now + 22, 96);
    let inner = format!("32 {now} -1 {residual} 0 0\n20 24 {COMPUTE} {} {} 0 96 3 {count}\n", now + 6, go.event);
    root.run(NEXT_STEP, None, Message { event: -1, ..go }, 12, &inner).map(|()| go)
}

pub fn write(sts: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let start = "PROJECTIONS-RECORD 0\n6 1000\n";
    let pe = |id| Pe { id, text: start.into(), now_us: 1000, next_event: 0, drift: 0.0, halos: Vec::new() };
    let mut pes: Vec<_> = (0..size.lanes as usize).map(pe).collect();
    let flush =
        |pe: &mut Pe| append(&sts.with_extension(format!("{}.log", pe.id)), std::mem::take(&mut pe.text).as_bytes());
    let (mut go, mut flushed) = (Message { arrival_us: 1010, sender: 0, event: -1, bytes: 96 }, 0);
    for step in 0.. {
        exchange_halos(&mut pes, step, go, rng)?;
        go = reduce(&mut pes, step)?;
        let held: u64 = pes.iter().map(|pe| pe.text.len() as u64).sum();
        if flushed + held >= size.bytes {
            break;
        } else if held > 16 << 20 {
            flushed += held;
            pes.iter_mut().try_for_each(flush)?;
        }
    }
    for pe in &mut pes {
        pe.wait(go.arrival_us)?;
        writeln!(pe.text, "7 {}", pe.now_us)?;
        flush(pe)?;
    }
    write_sts(sts, size.lanes, true)
}
