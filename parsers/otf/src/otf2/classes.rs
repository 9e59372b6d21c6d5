//! What kind of time a region is. OTF2 does not say, so this follows from its paradigm and role, and from its name
//! where the producer (EZTrace, for one) calls everything a user function.

use raceway_core::Class;

const MEASUREMENT: &str = "Measurement";
const USER: &str = "User";

fn group_of(name: &str, paradigm: u8) -> &'static str {
    const BY_PREFIX: [(&str, &str); 7] = [
        ("MPI_", "MPI"),
        ("PMPI_", "MPI"),
        ("shmem_", "SHMEM"),
        ("pthread_", "Pthread"),
        ("OpenMP ", "OpenMP"),
        ("!$omp", "OpenMP"),
        ("EZTrace ", MEASUREMENT),
    ];
    match paradigm {
        3 | 25 => "OpenMP",
        4 => "MPI",
        5 => "CUDA",
        6 => MEASUREMENT,
        7 => "Pthread",
        11 => "GASPI",
        13 => "SHMEM",
        18 => "OpenACC",
        19 => "OpenCL",
        23 => "HIP",
        24 => "Kokkos",
        _ => BY_PREFIX.iter().find(|(prefix, _)| name.starts_with(prefix)).map_or(USER, |&(_, group)| group),
    }
}

/// The name without arguments or source location, which some producers append.
fn identifier(name: &str) -> &str {
    name.split(['(', '@', ' ']).next().unwrap_or(name)
}

pub fn is_start_up(name: &str) -> bool {
    matches!(identifier(name), "MPI_Init" | "MPI_Init_thread" | "shmem_init" | "start_pes" | "gaspi_proc_init")
}

pub fn is_shutdown(name: &str) -> bool {
    matches!(identifier(name), "MPI_Finalize" | "shmem_finalize" | "gaspi_proc_term") || name == "EZTrace finalize"
}

/// A region's group and class.
pub fn classify(name: &str, paradigm: u8, role: u8) -> (&'static str, Class) {
    let is_artificial = role == 31;
    // Score-P wraps a whole program in a region of its own, named after the executable, or "PARALLEL" in old versions.
    let is_program = is_artificial && (paradigm == 6 && !name.contains("FLUSH") || name == "PARALLEL");
    let group = if is_program { USER } else { group_of(name, paradigm) };
    let mentions = |words: &[&str]| words.iter().any(|word| name.to_ascii_lowercase().contains(word));
    // Barriers, a task wait, a thread wait, and the wait to get into a critical or ordered block.
    let has_waiting_role = matches!(role, 15 | 16 | 22 | 33) || group == "OpenMP" && matches!(role, 12 | 18);
    // A wrapper, a transfer, or the handling of memory: the host's calls to a device's library, but not its kernels.
    let is_library_call = matches!(role, 2 | 30 | 35..=37);

    let class = match group {
        _ if is_start_up(name) || is_shutdown(name) => Class::Startup,
        _ if is_artificial && name.ends_with("IDLE") => Class::Idle,
        _ if is_artificial && name == "MEASUREMENT OFF" => Class::Unknown,
        "MPI" | "SHMEM" | "GASPI" => Class::Waiting,
        _ if has_waiting_role => Class::Waiting,
        MEASUREMENT => Class::Overhead,
        "Pthread" if mentions(&["wait", "join", "_lock", "rdlock", "wrlock"]) => Class::Waiting,
        "Pthread" => Class::Overhead,
        "OpenMP" if role <= 2 && mentions(&["barrier", "taskwait", "set_lock", "set_nest_lock"]) => Class::Waiting,
        "CUDA" | "HIP" | "OpenCL" if is_library_call => {
            let waits = mentions(&["synchronize", "wait", "finish", "memcpy", "readbuffer", "writebuffer"]);
            if waits { Class::Waiting } else { Class::Overhead }
        }
        "CUDA" | "HIP" | "OpenCL" if is_artificial => Class::Overhead,
        "OpenACC" if name.starts_with("acc_wait") => Class::Waiting,
        _ => Class::Useful,
    };
    (group, class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_decide_only_within_their_library() {
        for (name, paradigm, role, expected) in [
            ("MPI_Recv", 1, 1, ("MPI", Class::Waiting)),
            ("MPI_Init()  ", 0, 0, ("MPI", Class::Startup)),
            ("MPI_Initialized", 4, 1, ("MPI", Class::Waiting)),
            ("hipEventSynchronize", 23, 2, ("HIP", Class::Waiting)),
            ("cuLaunchKernel", 5, 2, ("CUDA", Class::Overhead)),
            ("wait_and_memcpy_kernel", 5, 1, ("CUDA", Class::Useful)),
            ("!$omp implicit barrier @a.c:9", 3, 16, ("OpenMP", Class::Waiting)),
            ("!$omp for @barrier.c:9", 3, 3, ("OpenMP", Class::Useful)),
            ("pthread_mutex_lock", 1, 1, ("Pthread", Class::Waiting)),
            ("pthread_mutex_unlock", 1, 1, ("Pthread", Class::Overhead)),
            ("a.out", 6, 31, ("User", Class::Useful)),
            ("TRACE BUFFER FLUSH", 6, 31, ("Measurement", Class::Overhead)),
            ("wait_for_nothing", 2, 1, ("User", Class::Useful)),
        ] {
            assert_eq!(classify(name, paradigm, role), expected, "{name}");
        }
    }
}
