//! What kind of time an entry method is. The runtime's own entries are listed among the program's.

use raceway_core::{Class, LayerInfo, Routine};

use crate::sts::Sts;

pub const PACKING: LayerInfo = LayerInfo {
    id: "packing",
    name: "Packing",
    meaning: "Time spent packing and unpacking messages. It also counts for the entry method that was running.",
    gap: None,
    counts_calls: true,
};

/// The runtime's chares that are not named `Ck…`, `…LB` or `Trace…`.
const RUNTIME_CHARES: [&str; 16] = [
    "ArrayElement",
    "FutureBOC",
    "FutureMain",
    "KMeansBOC",
    "LBDBInit",
    "LBDatabase",
    "LBManager",
    "LBMgrInit",
    "MetaBalancer",
    "MetaBalancerRedn",
    "MetaLBInit",
    "SDAG",
    "ckcallback_group",
    "ckcallback_main",
    "controlPointManager",
    "waitqd_QDChare",
];

const TRACING_CHARES: [&str; 3] = ["TraceProjections", "TraceSummary", "TraceControlPoints"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Packing or unpacking a message. Its time is also in the entry that was running.
    Packing,
    /// Writing the full logs at exit, when both kinds of trace are on.
    LogWriting,
    Ordinary,
}

pub fn role(sts: &Sts, id: u32) -> Role {
    match sts.entry(id) {
        Some((_, "dummy_pack_ep" | "dummy_unpack_ep")) => Role::Packing,
        Some(("TraceProjectionsBOC", entry)) if entry.starts_with("closingTraces") => Role::LogWriting,
        // Without names: the runtime registers these two first, after the entry for threads.
        None if matches!(id, 1 | 2) => Role::Packing,
        _ => Role::Ordinary,
    }
}

pub fn routine(sts: &Sts, id: u32) -> Routine {
    let Some((chare, entry)) = sts.entry(id) else {
        return Routine::new(format!("entry {id}"), "", Class::Unattributed);
    };
    let is_runtime = chare.strip_prefix("Ck").is_some_and(|rest| rest.starts_with(char::is_uppercase))
        || chare.ends_with("LB")
        || RUNTIME_CHARES.contains(&chare)
        || role(sts, id) == Role::Packing;
    let (group, class) = if TRACING_CHARES.iter().any(|prefix| chare.starts_with(prefix)) {
        ("Tracing", Class::Startup)
    } else if chare == "CkArray" && entry.starts_with("recv") && entry.contains("Broadcast") {
        // Nested calls are charged to the outermost entry, so the work that a broadcast starts is in here.
        ("Runtime", Class::Useful)
    } else if is_runtime {
        ("Runtime", Class::Overhead)
    } else {
        ("User", Class::Useful)
    };
    Routine::new(format!("{chare}::{entry}"), group, class)
}
