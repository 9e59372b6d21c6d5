//! The text and the layout of each record. The texts are those that `ghc-events show` prints.

use crate::header::{Header, Size};

/// `None` for a record that Raceway does not know, or that has its id with another kind of size.
#[inline]
pub fn of(header: &Header, id: u16) -> Option<&'static str> {
    with_size(id, header.record_type(id)?.size)
}

#[inline]
pub fn with_size(id: u16, size: Size) -> Option<&'static str> {
    match size {
        Size::Fixed(size) => fixed(id, size),
        Size::Variable => variable(id),
    }
}

fn fixed(id: u16, size: u16) -> Option<&'static str> {
    Some(match id {
        0 => "creating thread {thread}",
        1 => "running thread {thread}",
        2 => "stopping thread {thread} ({stop})",
        3 => "thread {thread} is runnable",
        4 => "migrating thread {thread} to cap {cap}",
        5 => "running a local spark{unshown thread}",
        6 => "stealing a spark from cap {unshown thread}{cap}",
        7 => "shutting down",
        8 => "waking up thread {thread} on cap {cap}",
        9 => "starting GC",
        10 => "finished GC",
        11 => "requesting sequential GC",
        12 => "requesting parallel GC",
        15 => "creating spark thread {thread}",
        17 => "startup: {u16} capabilities",
        20 => "GC idle",
        21 => "GC working",
        22 => "GC done",
        25 => "created capset {capset} of type {capset type}",
        26 => "deleted capset {capset}",
        27 => "assigned cap {cap of capset}",
        28 => "removed cap {cap from capset}",
        32 => "capset {capset}: pid {u32}",
        33 => "capset {capset}: parent pid {u32}",
        34 => "spark stats: {spark counters}",
        35 => "spark created",
        36 => "dud spark discarded",
        37 => "overflowed spark discarded",
        38 => "running a local spark",
        39 => "stealing a spark from cap {cap}",
        40 => "spark fizzled",
        41 => "spark GCed",
        43 => "capset {capset}: wall clock time {u64}s {u32}ns (unix epoch)",
        45 => "created cap {cap}",
        46 => "deleted cap {cap}",
        47 => "disabled cap {cap}",
        48 => "enabled cap {cap}",
        49 => "allocated on heap capset {capset}: {u64} total bytes till now",
        50 => "size of heap capset {capset}: {u64} bytes",
        51 => "live data in heap capset {capset}: {u64} bytes",
        52 => {
            "heap stats for heap capset {capset}: generations {u16}, {u64} bytes max heap size, \
             {u64} bytes alloc area size, {u64} bytes mblock size, {u64} bytes block size"
        }
        53 => {
            "GC stats for heap capset {capset}: generation {u16}, {u64} bytes copied, {u64} bytes slop, \
             {u64} bytes fragmentation, {u32} par threads, {u64} bytes max par copied, \
             {u64} bytes total par copied{balanced}"
        }
        54 => "all caps stopped for GC",
        55 => "task 0x{task} created on cap {cap} with OS kernel thread {kernel thread}",
        56 => "task 0x{task} migrated from cap {cap} to cap {cap}",
        57 => "task 0x{task} deleted",
        60 => "starting to receive",
        61 => "stop receiving",
        62 => "creating process {u32}",
        63 => "killing process {u32}",
        64 => "assigning thread {thread} to process {u32}",
        65 => "creating machine {u16} at {u64}",
        66 => "killing machine {u16}",
        67 => {
            "sending message with tag {tag} from process {u32}, thread {u32} to machine {u16}, process {u32} \
             on inport {u32}"
        }
        68 => {
            "receiving message with tag {tag} at process {u32}, inport {u32} from machine {u16}, process {u32}, \
             thread {u32} with size {u32}"
        }
        69 => {
            "sending/receiving message with tag {tag} from process {u32}, thread {u32} to process {u32} \
             on inport {u32}"
        }
        90 => "memory returned (mblocks): {unshown capset}current({u32}) needed({u32}) returned({u32})",
        91 => "blocks size of heap capset {capset}: {u64} bytes",
        100 => "Start a parallel conjunction 0x{x64}, static_id: {u32}",
        101 => "End par conjunction: 0x{x64}",
        102 => "End par conjunct: 0x{x64}",
        103 => "Create spark for conjunction: 0x{x64} spark: 0x{x32}",
        104 => "Create future 0x{x64} named {u32}",
        105 => "Wait didn't suspend for future: 0x{x64}",
        106 => "Wait suspended on future: 0x{x64}",
        107 => "Signaled future 0x{x64}",
        108 => "Looking for global thread to resume",
        109 => "Trying to steal a spark",
        110 => "Releasing thread {thread} to the free pool",
        111 => "Capability going to sleep",
        112 => "Looking for a local spark to execute",
        113 => "About to call the program entry point",
        141 => "perf event counter {perf counter}",
        142 => "perf event tracepoint {u32} reached in OS thread {kernel thread}",
        162 => "start heap prof sample {u64}",
        165 => "end prof sample {u64}",
        166 => "start heap prof sample {u64} at time {time}",
        168 => "start time profiling, tick interval {u64} (ns)",
        200 => "concurrent mark began",
        201 => "concurrent mark ended: marked {u32} objects",
        202 => "post-mark synchronization began",
        203 => "post-mark synchronization ended",
        204 => "concurrent sweep began",
        205 => "concurrent sweep ended",
        206 => "update remembered set flushed by {cap}",
        207 if size == 13 => {
            "nonmoving heap census {power of two}: {u32} active segments, {u32} filled segments, {u32} live blocks"
        }
        207 => "nonmoving heap census {u16}: {u32} active segments, {u32} filled segments, {u32} live blocks",
        208 => "nonmoving segments pruned: {u32} pruned segments, {u32} free segments retained",
        211 => "ticky counter sample {u64}: entry count: {u64}, {u64} allocs, {u64} allocd",
        212 => "ticky begin counter sample",
        _ => return None,
    })
}

fn variable(id: u16) -> Option<&'static str> {
    Some(match id {
        16 | 19 => "{text}",
        23 => "compiler version is {text}",
        24 => "program invocation: {text}",
        29 => "capset {capset}: RTS version \"{text}\"",
        30 => "capset {capset}: args: {list}",
        31 => "capset {capset}: env: {list}",
        42 => "Interned string: \"{text before id}\" with id {u32}",
        44 => "thread {thread} has label \"{text}\"",
        58 => "marker: {text}",
        140 => "perf event {u32} named \"{text}\"",
        160 => "start heap profiling {u8} at sampling period {u64} broken down by {breakdown}{filters}",
        161 => "cost centre {cost centre} {string} in {string} at {string}{caf}",
        163 => "heap prof sample {u8}, residency {u64}, cost centre stack {stack}",
        164 => "heap prof sample {u8}, residency {u64}, label {string}",
        167 => "cap no {wide cap}, prof sample {u64}, cost centre stack {stack}",
        169 => "Info Table: {x64}:{provenance}",
        181 => "binary message {dotted}",
        210 => "ticky counter definition {u64}, arity: {u16}, def kinds: {string}, name: {string}{table}",
        _ => return None,
    })
}
