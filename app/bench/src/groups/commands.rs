//! Each command of the terminal tool.

use anyhow::Result;

use super::SMALL;
use crate::bench::{Bench, Trace};
use crate::generate::Format;
use crate::inputs::{FORMATS, GHC, GHC_59, OTF2, OTF2_4096, SHAPES, TAU};
use crate::programs::installed;
use crate::report::{ratio, size, time, verdict};

/// A heading, the arguments, and the formats that the command is for.
type Column = (&'static str, &'static str, fn(Format) -> bool);

const ANALYSES: &[Column] = &[
    ("`summary`", "summary PATH", |_| true),
    ("`--csv`", "summary PATH --csv", |_| true),
    ("`--per-lane`", "summary PATH --per-lane --mean --user-events", |_| true),
    ("`--bins`", "summary PATH --bins 1000", Format::has_timeline),
    ("`findings`", "findings PATH", |_| true),
    ("`compare`", "compare PATH PATH", |_| true),
    ("`validate`", "validate PATH", Format::has_spans),
];

const CONVERSIONS: &[Column] = &[
    ("`dump`", "dump PATH", |_| true),
    ("`export` to Chrome JSON", "export PATH --format chrome -o out.json", Format::has_spans),
    ("to OTF2", "export PATH --format otf2 -o out", Format::has_spans),
    ("to Parquet", "export PATH --format parquet -o out", |_| true),
    ("`merge`", "merge PATH PATH -o out.eventlog", |format| format == Format::Ghc),
];

pub fn run(bench: &Bench) -> Result<()> {
    let about = "`render`, loading included, and its time over that of opening.";
    bench.report.table("Rendering", about, "Input | Opening | SVG | Ratio | Target | PNG | Ratio");
    for input in bench.chosen(&[FORMATS, SHAPES]) {
        bench.report.row(input.name, || render(bench, &bench.trace(&input, 1.0)?));
    }

    let about = "Both write an eventlog as text, which is discarded.";
    bench.report.table("Dumping", about, "Input | `dump` | `ghc-events show` | Ratio | Target");
    for input in bench.chosen(&[&[GHC_59]]).iter().filter(|input| input.name == GHC_59.name) {
        bench.report.row(input.name, || dump(bench, &bench.trace(input, 1.0)?));
    }

    matrix(bench, "Analyses", "`compare` loads the run twice.", ANALYSES);
    matrix(bench, "Conversions", "`merge` takes the log twice.", CONVERSIONS);
    Ok(())
}

fn render(bench: &Bench, trace: &Trace) -> Result<Vec<String>> {
    let [svg, png] = ["svg", "png"].map(|kind| bench.job(bench.cli(&format!("render PATH -o out.{kind}"), trace)));
    let usages = bench.repeat(0.2).in_turn(&mut [bench.opening(trace), svg, png])?;
    let [opening, svg, png] = [0, 1, 2].map(|index| usages[index].seconds);
    let target = verdict("1.5×", svg <= 1.5 * opening);
    Ok(vec![time(opening), time(svg), ratio(svg / opening), target, time(png), ratio(png / opening)])
}

fn dump(bench: &Bench, trace: &Trace) -> Result<Vec<String>> {
    let mut show = installed("ghc-events", "libghc-ghc-events-dev")?;
    show.arg("show").arg(&trace.file);
    let usages = bench.repeat(2.0).in_turn(&mut [bench.cli("dump PATH", trace), show].map(|it| bench.job(it)))?;
    let speedup = usages[1].seconds / usages[0].seconds;
    Ok(vec![usages[0].to_string(), usages[1].to_string(), ratio(speedup), verdict("10×", speedup >= 10.0)])
}

/// Every input small, and some large.
fn matrix(bench: &Bench, title: &str, note: &str, columns: &[Column]) {
    let headings = Vec::from_iter(columns.iter().map(|column| column.0)).join(" | ");
    let about = format!("Time and memory, loading included, with standard output discarded. {note}");
    bench.report.table(title, &about, &format!("Input | Size | {headings}"));
    let large = bench.chosen(&[&[OTF2, OTF2_4096, GHC, TAU]]);
    for (share, inputs) in [(SMALL, bench.chosen(&[FORMATS, SHAPES])), (1.0, large)] {
        for input in inputs {
            bench.report.row(input.name, || {
                let trace = bench.trace(&input, share)?;
                let cell = |&(_, arguments, is_for): &Column| {
                    if !is_for(input.format) {
                        return String::new();
                    }
                    let usage = bench.repeat(0.04).alone(bench.job(bench.cli(arguments, &trace)));
                    usage.map_or_else(|error| bench.report.excuse(&error), |usage| usage.to_string())
                };
                Ok([size(trace.bytes)].into_iter().chain(columns.iter().map(cell)).collect())
            });
        }
    }
}
