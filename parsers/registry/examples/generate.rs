//! Writes large synthetic traces for timing: `cargo run --release --example generate -- FORMAT FOLDER MEGABYTES`.
//!
//! They follow each format's layout, but are no evidence of what its real producers write.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

const LANES: u64 = 32;
const ROUTINES: u64 = 500;

/// Seeded noise below `bound`.
fn noise(seed: u64, bound: u64) -> u64 {
    let mixed = (seed ^ seed >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) / 7 % bound
}

fn create(folder: &Path, name: &str) -> Result<BufWriter<File>> {
    File::create(folder.join(name)).map(BufWriter::new)
}

fn paje(folder: &Path, bytes: u64) -> Result<()> {
    let mut out = create(folder, "synthetic.trace")?;
    let state = ["Time date", "Container string", "Type string", "Value string"];
    let definition = ["Alias string", "Type string", "Name string"];
    let container = ["Time date", "Alias string", "Type string", "Container string", "Name string"];
    let layouts: [(_, &[_]); _] = [
        ("DefineContainerType", &definition),
        ("DefineStateType", &definition),
        ("CreateContainer", &container),
        ("PushState", &state),
        ("PopState", &state[..3]),
    ];
    for (id, (kind, fields)) in layouts.into_iter().enumerate() {
        writeln!(out, "%EventDef Paje{kind} {id}\n% {}\n%EndEventDef", fields.join("\n% "))?;
    }
    writeln!(out, "0 P 0 Process\n1 S P State")?;
    (0..LANES).try_for_each(|lane| writeln!(out, "2 0 p{lane} P 0 \"rank {lane}\""))?;
    for step in 0..bytes / 54 {
        let (lane, time) = (step % LANES, step as f64 * 1e-6);
        if step >= LANES {
            writeln!(out, "4 {time:.9} p{lane} S")?;
        }
        writeln!(out, "3 {:.9} p{lane} S routine_{}", time + noise(step, 900) as f64 * 1e-9, noise(step, ROUTINES))?;
    }
    out.flush()
}

/// The tracer keeps 15,000 tasks on each of 32 threads, so its files end at 66 MB.
fn qrm(folder: &Path, bytes: u64) -> Result<()> {
    const FILLS: [&str; 5] = ["#d38d5f", "#ffdd55", "#8dd35f", "#80b3ff", "#e580ff"];
    let mut out = create(folder, "trace.svg")?;
    writeln!(out, "<svg>")?;
    let tasks = (bytes / 139 / LANES).min(14_999);
    for task in 0..LANES * tasks {
        let (fill, width) = (FILLS[noise(task, 5) as usize], noise(task, 900) as f64 / 100.0);
        let (y, x) = ((20 * (32 - task / tasks)) as f64, (task % tasks * 10) as f64);
        let style = format!("fill:{fill};stroke:#000000;stroke-width:0;fill-opacity:1");
        writeln!(out, r#"<rect style="{style}" height=" 20.0" width="{width:10.2}" y="{y:10.2}" x="{x:10.2}" />"#)?;
    }
    for (index, fill) in FILLS.into_iter().enumerate() {
        writeln!(out, r#"<text x="0" y="    700.00" font-size=" 20" fill="{fill}">Type {index:<15} -- 20.0%</text>"#)?;
    }
    writeln!(out, "</svg>").and_then(|()| out.flush())
}

fn tau_trace(folder: &Path, bytes: u64) -> Result<()> {
    const START: u32 = 60_000;
    const CLOSE: u32 = 60_003;
    for node in 0..LANES {
        let mut names = create(folder, &format!("events.{node}.edf"))?;
        writeln!(names, "{} dynamic_trace_events", ROUTINES + 2)?;
        (0..ROUTINES).try_for_each(|id| writeln!(names, "{id} TAU_USER 0 \"routine_{id} void (int)\" EntryExit"))?;
        writeln!(names, "{START} TRACER 0 \"EV_INIT\" none\n{CLOSE} TRACER 0 \"FLUSH_CLOSE\" none")?;
        names.flush()?;

        let (mut out, mut time) = (create(folder, &format!("tautrace.{node}.0.0.trc"))?, 1_800_000_000_000_000u64);
        let mut record = |event: u32, parameter: i64| {
            time += 1 + noise(time + node, 20);
            let fields =
                [&event.to_le_bytes()[..], &(node as u32).to_le_bytes(), &parameter.to_le_bytes(), &time.to_le_bytes()];
            fields.into_iter().try_for_each(|field| out.write_all(field))
        };
        record(START, 3)?;
        for step in 0..bytes / 96 / LANES {
            let [outer, inner] = [noise(step, 20), noise(step + node, ROUTINES)].map(|id| id as u32);
            [(outer, 1), (inner, 1), (inner, -1), (outer, -1)]
                .into_iter()
                .try_for_each(|(id, edge)| record(id, edge))?;
        }
        record(CLOSE, 0)?;
        out.flush()?;
    }
    Ok(())
}

/// Calls and microseconds.
fn profile_row(rank: u64, routine: u64) -> (u64, u64) {
    (1 + noise(routine, 10_000), (1_000_000 + noise(rank * ROUTINES + routine, 400_000)) / (routine + 1))
}

fn tau_xml(folder: &Path, bytes: u64) -> Result<()> {
    let mut out = create(folder, "tauprofile.xml")?;
    writeln!(out, "<profile_xml>\n<definitions thread=\"*\">\n<metric id=\"0\"><name>TIME</name></metric>")?;
    for id in 0..ROUTINES {
        writeln!(out, "<event id=\"{id}\"><name>routine_{id} void (int)</name><group>TAU_USER</group></event>")?;
    }
    writeln!(out, "</definitions>\n</profile_xml>")?;
    for rank in 0..bytes / 21 / ROUTINES {
        writeln!(
            out,
            "<profile_xml>\n<thread id=\"{rank}.0.0\" node=\"{rank}\" context=\"0\" thread=\"0\">\n</thread>"
        )?;
        writeln!(out, "<profile thread=\"{rank}.0.0\">\n<interval_data metrics=\"0\">")?;
        for id in 0..ROUTINES {
            let (calls, micros) = profile_row(rank, id);
            writeln!(out, "{id} {calls} 0 {micros} {micros}")?;
        }
        writeln!(out, "</interval_data>\n</profile>\n</profile_xml>\0")?;
    }
    out.flush()
}

/// The size is that before compression.
fn tau_ppk(folder: &Path, bytes: u64) -> Result<()> {
    let mut out = BufWriter::new(flate2::write::GzEncoder::new(create(folder, "synthetic.ppk")?, Default::default()));
    let integers = |values: &[u64]| values.iter().flat_map(|&value| (value as u32).to_be_bytes()).collect::<Vec<_>>();
    let string = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let ranks = bytes / 36 / ROUTINES;
    out.write_all(b"\0P\0P\0K")?;
    out.write_all(&[integers(&[2, 1, 12, 0, 0, 0, 1]), string("TIME"), integers(&[0, ROUTINES])].concat())?;
    (0..ROUTINES)
        .try_for_each(|id| out.write_all(&[string(&format!("routine_{id} void (int)")), integers(&[0])].concat()))?;
    out.write_all(&integers(&[0, ranks]))?;
    for rank in 0..ranks {
        out.write_all(&integers(&[rank, 0, 0, ROUTINES]))?;
        for id in 0..ROUTINES {
            let (calls, micros) = profile_row(rank, id);
            out.write_all(&integers(&[id]))?;
            out.write_all([calls, 0, micros, micros].map(|value| (value as f64).to_be_bytes()).as_flattened())?;
        }
        out.write_all(&integers(&[0]))?;
    }
    out.into_inner()?.finish()?.flush()
}

fn main() -> Result<()> {
    let usage = || std::io::Error::other("usage: generate paje|qrm|tau-trace|tau-xml|tau-ppk FOLDER MEGABYTES");
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [format, folder, megabytes] = &arguments[..] else { return Err(usage()) };
    let write = match format.as_str() {
        "paje" => paje,
        "qrm" => qrm,
        "tau-trace" => tau_trace,
        "tau-xml" => tau_xml,
        "tau-ppk" => tau_ppk,
        _ => return Err(usage()),
    };
    std::fs::create_dir_all(folder)?;
    write(Path::new(folder), megabytes.parse::<u64>().map_err(|_| usage())? * 1_000_000)
}
