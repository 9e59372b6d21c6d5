//! An eventlog from GHC's runtime. The work is seeded, but scheduling and timestamps differ from run to run.

use std::path::Path;

use anyhow::Result;

use super::Size;
use crate::measure::output_of;
use crate::programs::{PIPELINE, Programs};

const USUAL_BYTES_A_ROUND: f64 = 2090.0;

pub fn write(file: &Path, Size { bytes, lanes }: Size, seed: u64, programs: &Programs) -> Result<()> {
    let mut rounds = bytes as f64 / USUAL_BYTES_A_ROUND;
    // How often threads switch, and so the size, depends on the machine and its load.
    for _ in 0..3 {
        // Parallel collection (off with -qg) spins when there are more capabilities than free cores.
        let arguments = format!("{} {seed} +RTS -N{lanes} -qg -l", rounds.ceil());
        output_of(programs.compiled(&PIPELINE)?.args(arguments.split(' ')).current_dir(file.with_file_name("")))?;
        let excess = file.metadata()?.len() as f64 / bytes as f64;
        if (0.95..1.05).contains(&excess) {
            break;
        }
        rounds /= excess;
    }
    Ok(())
}
