//! The entry methods of a stencil code, and the `.sts` file that names them.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::create;

/// Most of a real table's entries are never called.
pub const ENTRIES: usize = 200;
pub const COMPUTE: usize = 150;
pub const HALO: usize = 151;
pub const REDUCE: usize = 152;
pub const BALANCE: usize = 153;
pub const NEXT_STEP: usize = 154;

/// Names and dimensions.
const CHARES: [(&str, i8); 8] = [
    ("dummy_thread_chare", -1),
    ("dummy_pack_chare", -1),
    ("dummy_unpack_chare", -1),
    ("Main", -1),
    ("CkReductionMgr", -1),
    ("Balancer", -1),
    ("Block", 2),
    ("Unused", 1),
];

pub fn write_sts(file: &Path, pes: u64, is_for_logs: bool) -> Result<()> {
    let mut out = create(file)?;
    if is_for_logs {
        writeln!(out, "PROJECTIONS_ID \nVERSION 11.0\nTOTAL_PHASES 1")?;
    }
    writeln!(out, "MACHINE \"synthetic\"\nPROCESSORS {pes}\nTOTAL_CHARES {}\nTOTAL_EPS {ENTRIES}", CHARES.len())?;
    writeln!(out, "TOTAL_MSGS 1\nTOTAL_PSEUDOS 0\nTOTAL_EVENTS {}", u8::from(is_for_logs))?;
    for (id, (name, dimensions)) in CHARES.into_iter().enumerate() {
        writeln!(out, "CHARE {id} \"{name}\" {dimensions}")?;
    }
    for id in 0..ENTRIES {
        let (name, chare) = match id {
            0..3 => (["dummy_thread_ep", "dummy_pack_ep", "dummy_unpack_ep"][id], id),
            COMPUTE => ("compute(int step)", 6),
            HALO => ("receiveHalo(int dir, int n, const double *edge)", 6),
            REDUCE => ("RecvMsg(CkReductionMsg* impl_msg)", 4),
            BALANCE => ("rebalance()", 5),
            NEXT_STEP => ("nextStep(double residual)", 3),
            _ => (&*format!("spare{id}(int value)"), 7),
        };
        writeln!(out, "ENTRY CHARE {id} \"{name}\" {chare} 0")?;
    }
    writeln!(out, "MESSAGE 0 0")?;
    if is_for_logs {
        writeln!(out, "TOTAL_STATS 1\nEVENT 1 balancing\nSTAT 0 residual")?;
    }
    writeln!(out, "END")?;
    Ok(out.flush()?)
}
