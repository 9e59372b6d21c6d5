//! A Paje trace of states that take turns on all lanes.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::{Size, create};

pub fn write(file: &Path, Size { bytes, lanes }: Size, rng: &mut Rng) -> Result<()> {
    let mut out = create(file)?;
    let state = ["Time date", "Container string", "Type string", "Value string"];
    let definition = ["Alias string", "Type string", "Name string"];
    let container = ["Time date", "Alias string", "Type string", "Container string", "Name string"];
    let layouts: [(_, &[_]); _] = [
        ("DefineContainerType", &definition),
        ("DefineStateType", &definition),
        ("CreateContainer", &container),
        ("PushState", &state),
        ("PopState", &state[..3]),
    ];
    for (id, (kind, fields)) in layouts.into_iter().enumerate() {
        writeln!(out, "%EventDef Paje{kind} {id}\n% {}\n%EndEventDef", fields.join("\n% "))?;
    }
    writeln!(out, "0 P 0 Process\n1 S P State")?;
    (0..lanes).try_for_each(|lane| writeln!(out, "2 0 p{lane} P 0 \"rank {lane}\""))?;
    let seconds = |ns: u64| format!("{}.{:09}", ns / 1_000_000_000, ns % 1_000_000_000);
    let states = (bytes / 51).max(lanes);
    for step in 0..states + lanes {
        let (lane, ns) = (step % lanes, step * 1000);
        if step >= lanes {
            writeln!(out, "4 {} p{lane} S", seconds(ns))?;
        }
        if step < states {
            writeln!(out, "3 {} p{lane} S routine_{}", seconds(ns + rng.u64(..900)), rng.u32(..500))?;
        }
    }
    Ok(out.flush()?)
}
