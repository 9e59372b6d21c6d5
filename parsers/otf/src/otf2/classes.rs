//! What kind of time a region is. OTF2 does not say, so this follows from its paradigm and role, and from its name
//! where the producer (EZTrace, for one) calls everything a user function.

use raceway_core::Class;
use raceway_parsing::classes::{class_of, library_of};

use crate::vocabulary::PARADIGMS;

const USER: &str = "User";

fn group_of(name: &str, paradigm: u8) -> &'static str {
    let named = PARADIGMS.into_iter().find(|&(_, number)| number == paradigm);
    named.map(|(group, _)| group).or_else(|| library_of(name)).unwrap_or(USER)
}

/// A region's group and class.
pub fn classify(name: &str, paradigm: u8, role: u8) -> (&'static str, Class) {
    const ARTIFICIAL: u8 = 31;
    // Score-P wraps a whole program in a region of its own, named after the executable, or "PARALLEL" in old versions.
    let is_program = role == ARTIFICIAL && (paradigm == 6 && !name.contains("FLUSH") || name == "PARALLEL");
    let group = if is_program { USER } else { group_of(name, paradigm) };
    let class = match (group, role) {
        (_, ARTIFICIAL) if name.ends_with("IDLE") => Class::Idle,
        (_, ARTIFICIAL) if name == "MEASUREMENT OFF" => Class::Unknown,
        // Barriers, a task wait, a thread wait, and the wait to get into a critical or ordered block.
        (_, 15 | 16 | 22 | 33) | ("OpenMP", 12 | 18) => Class::Waiting,
        // The other constructs, whose names hold a file's name.
        ("OpenMP", 3..) => Class::Useful,
        // Wrappers, transfers and the handling of memory are the host's calls. The rest are kernels.
        ("CUDA" | "HIP" | "OpenCL", role) if !matches!(role, 2 | 30 | ARTIFICIAL | 35..=37) => Class::Useful,
        _ => class_of(name, group),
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
