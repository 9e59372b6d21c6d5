//! What kind of time a routine of a well-known library is. Few formats say so themselves.

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{Class, LayerInfo};

pub const MEASUREMENT: &str = "Measurement";

pub const FLUSHES: LayerInfo = LayerInfo {
    id: "flushes",
    name: "Buffer flushes",
    meaning: "Time in which the tracer wrote its buffer to disk. It also counts for the routine that was running.",
    gap: None,
    counts_calls: false,
};

/// The library that a name gives away.
pub fn library_of(name: &str) -> Option<&'static str> {
    const BY_PREFIX: [(&str, &str); 8] = [
        ("MPI_", "MPI"),
        ("PMPI_", "MPI"),
        ("shmem_", "SHMEM"),
        ("pthread_", "Pthread"),
        ("OpenMP ", "OpenMP"),
        ("OpenMP_", "OpenMP"),
        ("!$omp", "OpenMP"),
        ("EZTrace ", MEASUREMENT),
    ];
    BY_PREFIX.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, library)| library)
}

/// The name without arguments or source location, which some producers append.
fn identifier(name: &str) -> &str {
    name.split(['(', '@', ' ']).next().unwrap_or(name).trim_start_matches('P')
}

fn is_start_up(name: &str) -> bool {
    matches!(identifier(name), "MPI_Init" | "MPI_Init_thread" | "shmem_init" | "start_pes" | "gaspi_proc_init")
}

fn is_shutdown(name: &str) -> bool {
    matches!(identifier(name), "MPI_Finalize" | "shmem_finalize" | "gaspi_proc_term") || name == "EZTrace finalize"
}

/// Marks the main phase of a run whose primary layer is `calls`: between `MPI_Init` and `MPI_Finalize`, or their like.
pub fn mark_main_phase(calls: &LayerBuilder, run: &mut RunBuilder) {
    let [start_up, shutdown] =
        [is_start_up, is_shutdown].map(|is_one| calls.routines_where(|routine| is_one(&routine.name)));
    run.set_main_phase_between(start_up, shutdown);
}

/// The class of a call into `library`. For a device's library, that is a call by the host, not a kernel.
pub fn class_of(name: &str, library: &str) -> Class {
    let mentions = |words: &[&str]| words.iter().any(|word| name.to_ascii_lowercase().contains(word));
    match library {
        _ if is_start_up(name) || is_shutdown(name) => Class::Startup,
        "MPI" | "SHMEM" | "GASPI" => Class::Waiting,
        "Pthread" if mentions(&["wait", "join", "_lock", "rdlock", "wrlock"]) => Class::Waiting,
        "OpenMP" if mentions(&["barrier", "taskwait", "set_lock", "set_nest_lock"]) && !mentions(&["unset"]) => {
            Class::Waiting
        }
        "OpenACC" if name.starts_with("acc_wait") => Class::Waiting,
        "CUDA" | "HIP" | "OpenCL"
            if mentions(&["synchronize", "wait", "finish", "memcpy", "readbuffer", "writebuffer"]) =>
        {
            Class::Waiting
        }
        "CUDA" | "HIP" | "OpenCL" | "Pthread" | MEASUREMENT => Class::Overhead,
        _ => Class::Useful,
    }
}
