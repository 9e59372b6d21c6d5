//! Opening each format.

use anyhow::Result;

use crate::bench::{Bench, Trace};
use crate::inputs::{COMPRESSED, FORMATS, MemoryTarget};
use crate::measure::Usage;
use crate::peers::{Race, race};
use crate::report::{ratio, size, time, verdict};

pub fn run(bench: &Bench) -> Result<()> {
    table(bench, "Opening");
    for input in bench.chosen(&[FORMATS, COMPRESSED]) {
        rows(bench, input.name, bench.trace(&input, 1.0).as_ref());
    }
    Ok(())
}

pub fn table(bench: &Bench, title: &str) {
    bench.report.table(
        title,
        "Raceway's time is that of `summary --json`. A ratio over 1 means that it is faster. libotf2 and ghc-events \
         only add up totals, and `md5sum` reads the text before compression. *Cores* is CPU time over elapsed time.",
        "Input | Size | Lanes | Raceway | Cores | Memory | Peer | Its time | Its memory | Ratio | Target | Equal",
    );
}

/// A row for each peer.
pub fn rows(bench: &Bench, name: &str, trace: Result<&Trace, &anyhow::Error>) {
    let raced = trace.map(|trace| (trace, race(bench, trace)));
    let (trace, race) = match &raced {
        Ok((trace, Ok(race))) => (trace, race),
        Ok((_, Err(error))) | &Err(error) => return bench.report.row(name, || Ok(vec![bench.report.excuse(error)])),
    };
    let Usage { seconds, cores, peak_bytes } = race.raceway;
    for (&(peer, target), result) in trace.input.peers.iter().zip(&race.peers) {
        let mut cells = vec![size(trace.bytes), trace.lanes.to_string(), time(seconds), format!("{cores:.1}")];
        cells.extend([size(peak_bytes), peer.name().into()]);
        match result {
            Ok((usage, equal)) => {
                let speedup = usage.seconds / seconds;
                let speed = target.map(|target| verdict(&format!("{target}×"), speedup >= target));
                let targets = Vec::from_iter(speed.into_iter().chain(memory_verdict(trace, race))).join(". ");
                cells.extend([time(usage.seconds), size(usage.peak_bytes), ratio(speedup), targets, equal.to_string()]);
            }
            Err(error) => cells.push(bench.report.excuse(error)),
        }
        bench.report.row(name, || Ok(cells));
    }
}

fn memory_verdict(trace: &Trace, Race { raceway, summary, .. }: &Race) -> Option<String> {
    Some(match trace.input.memory_target? {
        MemoryTarget::UnderFileSize => verdict("Memory under the file's size", raceway.peak_bytes < trace.bytes),
        MemoryTarget::BytesPerSpan(most) => {
            let each = raceway.peak_bytes / summary.calls() as f64;
            verdict(&format!("{each:.1} bytes a span, of {most}"), each <= most)
        }
    })
}
