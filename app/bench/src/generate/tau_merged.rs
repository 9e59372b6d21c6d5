//! TAU's flat profiles of all ranks in one file.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::{Size, create};

/// Calls and microseconds.
fn row(routine: u64, rng: &mut Rng) -> (u64, u64) {
    (rng.u64(1..=10_000), rng.u64(1_000_000..1_400_000) / (routine + 1))
}

pub fn write_xml(file: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let (mut out, routines) = (create(file)?, size.per_lane(21));
    writeln!(out, "<profile_xml>\n<definitions thread=\"*\">\n<metric id=\"0\"><name>TIME</name></metric>")?;
    for id in 0..routines {
        writeln!(out, "<event id=\"{id}\"><name>routine_{id} void (int)</name><group>TAU_USER</group></event>")?;
    }
    writeln!(out, "</definitions>\n</profile_xml>")?;
    for rank in 0..size.lanes {
        writeln!(out, "<profile_xml>\n<thread id=\"{rank}.0.0\" node=\"{rank}\" context=\"0\" thread=\"0\">")?;
        writeln!(out, "</thread>\n<profile thread=\"{rank}.0.0\">\n<interval_data metrics=\"0\">")?;
        for id in 0..routines {
            let (calls, micros) = row(id, rng);
            writeln!(out, "{id} {calls} 0 {micros} {micros}")?;
        }
        writeln!(out, "</interval_data>\n</profile>\n</profile_xml>\0")?;
    }
    Ok(out.flush()?)
}

pub fn write_packed(file: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let (mut out, routines) = (create(file)?, size.per_lane(36));
    let integers = |values: &[u64]| values.iter().flat_map(|&value| (value as u32).to_be_bytes()).collect::<Vec<_>>();
    let string = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    out.write_all(b"\0P\0P\0K")?;
    out.write_all(&[integers(&[2, 1, 12, 0, 0, 0, 1]), string("TIME"), integers(&[0, routines])].concat())?;
    for id in 0..routines {
        out.write_all(&[string(&format!("routine_{id} void (int)")), integers(&[0])].concat())?;
    }
    out.write_all(&integers(&[0, size.lanes]))?;
    for rank in 0..size.lanes {
        out.write_all(&integers(&[rank, 0, 0, routines]))?;
        for id in 0..routines {
            let (calls, micros) = row(id, rng);
            out.write_all(&integers(&[id]))?;
            out.write_all([calls, 0, micros, micros].map(|value| (value as f64).to_be_bytes()).as_flattened())?;
        }
        out.write_all(&integers(&[0]))?;
    }
    Ok(out.flush()?)
}
