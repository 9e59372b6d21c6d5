//! A TAU profile with call paths: a file for each rank, and one call tree for all.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::{Size, create};

const MPI: [&str; 8] = ["Init", "Finalize", "Isend", "Irecv", "Waitall", "Bcast", "Barrier", "Allreduce"];

struct Routine {
    name: String,
    group: &'static str,
    /// It comes earlier in the list.
    parent: usize,
    calls: u64,
    child_calls: u64,
    micros: f64,
    /// The share by which the last rank takes longer than the first.
    skew: f64,
}

fn call_tree(count: usize, rng: &mut Rng) -> Vec<Routine> {
    let mut tree: Vec<Routine> = Vec::new();
    let first_mpi = count - MPI.len();
    for index in 0..count {
        let (name, group, parent, calls_per_call) = match index {
            0 => (".TAU application".into(), "TAU_UTILITY", 0, 1),
            1 => ("main [{main.c} {20,1}-{310,1}]".into(), "TAU_DEFAULT", 0, 1),
            _ if index < first_mpi => {
                let unit = ["mesh", "flux", "solve", "io", "halo", "chem"][rng.usize(..6)];
                let (verb, line) = (["init", "step", "pack", "norm", "sweep"][rng.usize(..5)], rng.u32(10..900));
                let name = format!("{unit}_{verb}{index} [{{{unit}.c}} {{{line},1}}-{{{},1}}]", line + 40);
                let parent = rng.usize((index / 4).max(1)..(index / 2).max(2));
                (name, "TAU_DEFAULT", parent, [1, 1, 2, 8, 30][rng.usize(..5)])
            }
            _ => {
                let (parent, calls) = if index < first_mpi + 2 { (1, 1) } else { (rng.usize(2..first_mpi), 4) };
                (format!("MPI_{}()  ", MPI[index - first_mpi]), "MPI", parent, calls)
            }
        };
        let calls = tree.get_mut(parent).map_or(1, |parent| {
            let calls = (parent.calls * calls_per_call).min(1_000_000_000);
            parent.child_calls += calls;
            calls
        });
        // Twelve uniform numbers add up to about a normal one, so that costs are log-normal.
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let micros = if group == "MPI" { 12.0 + normal } else { 9.0 + 2.2 * normal }.exp();
        let skew = [0.0, 0.0, 0.05, 0.3][rng.usize(..4)];
        tree.push(Routine { name, group, parent, calls, child_calls: 0, micros, skew });
    }
    tree
}

pub fn write(folder: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let tree = call_tree(size.per_lane(222).max(20) as usize, rng);
    let elapsed = tree.iter().map(|routine| routine.micros * (1.1 + routine.skew)).sum::<f64>() as u64;
    for rank in 0..size.lanes {
        let load = rank as f64 / size.lanes as f64;
        let cost = |routine: &Routine| (routine.micros * (0.95 + 0.1 * rng.f64() + routine.skew * load)) as u64;
        let mut exclusive: Vec<_> = tree.iter().map(cost).collect();
        // Whoever is early waits in the all-reduce.
        exclusive[tree.len() - 1] += elapsed - exclusive.iter().sum::<u64>();
        let mut inclusive = exclusive.clone();
        (1..tree.len()).rev().for_each(|index| inclusive[tree[index].parent] += inclusive[index]);

        let mut out = create(&folder.join(format!("profile.{rank}.0.0")))?;
        writeln!(out, "{} templated_functions_MULTI_TIME", 2 * tree.len() - 1)?;
        write_metadata(&mut out, rank, 1_700_000_000_000_000 + rng.u64(..5000), elapsed)?;
        for (index, Routine { name, group, parent, calls, child_calls, .. }) in tree.iter().enumerate() {
            let numbers = format!("{calls} {child_calls} {} {} 0", exclusive[index], inclusive[index]);
            writeln!(out, "\"{name}\" {numbers} GROUP=\"{group}\" ")?;
            if index > 0 {
                writeln!(out, "\"{} => {name}\" {numbers} GROUP=\"TAU_CALLPATH|{group}\" ", tree[*parent].name)?;
            }
        }
        writeln!(out, "0 aggregates\n2 userevents\n# eventname numevents max min mean sumsqr")?;
        for peer in [rank + 1, rank + size.lanes - 1].map(|peer| peer % size.lanes) {
            let bytes = 1024 * rng.u64(1..64);
            writeln!(out, "\"Message size sent to node {peer}\" 100 {bytes} {bytes} {bytes} {}", 100 * bytes * bytes)?;
        }
        out.flush()?;
    }
    Ok(())
}

fn write_metadata(out: &mut impl Write, rank: u64, start: u64, elapsed: u64) -> Result<()> {
    write!(out, "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>")?;
    for (name, value) in [
        ("Metric Name", "TIME".into()),
        ("Application", "synthetic profile, not written by TAU".into()),
        ("Command Line", "./synthetic".into()),
        ("Hostname", format!("node{:04}", rank / 64)),
        ("Starting Timestamp", start.to_string()),
        ("Ending Timestamp", (start + elapsed).to_string()),
        ("pid", (4000 + rank % 64).to_string()),
    ] {
        write!(out, "<attribute><name>{name}</name><value>{value}</value></attribute>")?;
    }
    Ok(writeln!(out, "</metadata>")?)
}
