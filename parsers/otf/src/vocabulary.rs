//! The numbers and words of OTF2 that its reader and its writer share.

use raceway_parsing::classes::MEASUREMENT;

pub const MPI: u8 = 4;

/// By their numbers. A routine of any other group is the user's.
pub const PARADIGMS: [(&str, u8); 12] = [
    ("OpenMP", 3),
    ("MPI", MPI),
    ("CUDA", 5),
    (MEASUREMENT, 6),
    ("Pthread", 7),
    ("GASPI", 11),
    ("SHMEM", 13),
    ("OpenACC", 18),
    ("OpenCL", 19),
    ("HIP", 23),
    ("Kokkos", 24),
    // Offloaded to a device.
    ("OpenMP", 25),
];

/// Collective operations, by their numbers.
pub const OPERATIONS: [&str; 17] = [
    "barrier",
    "bcast",
    "gather",
    "gatherv",
    "scatter",
    "scatterv",
    "allgather",
    "allgatherv",
    "alltoall",
    "alltoallv",
    "alltoallw",
    "allreduce",
    "reduce",
    "reduce-scatter",
    "scan",
    "exscan",
    "reduce-scatter-block",
];

/// Raceway's own attribute of an enter that continues a call after a pause.
pub const RESUMES: &str = "RACEWAY::RESUMES_CALL";

/// In Raceway's own archives, a region's description is this, followed by the id of its class.
pub const CLASS: &str = "Raceway class: ";
