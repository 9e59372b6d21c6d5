//! Times a record cursor as a list in a window uses it: `seek PATH`.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use raceway_core::Progress;
use raceway_core::query::LaneSet;

const SCREENFUL: usize = 100;
const SEEKS: i64 = 101;

fn main() -> Result<(), Box<dyn Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a trace")?);
    let (found, progress) = (raceway_formats::find_runs(&path)?.remove(0), Progress::default());
    let (records, run) = (found.format.records().ok_or("it has no records")?, found.load(&progress)?);
    let start = Instant::now();
    let mut cursor = records.open(&run, &LaneSet::all(&run), &progress)?;
    print!("open {:.0?}", start.elapsed());

    let far = run.extent.duration() / SEEKS;
    let near = run.extent.duration() / run.records.unwrap_or(1).max(1) as i64 * SCREENFUL as i64;
    for (name, from, step) in [("far", run.extent.start, far), ("near", run.extent.start + SEEKS / 2 * far, near)] {
        let mut times = Vec::new();
        for seek in 0..SEEKS {
            let start = Instant::now();
            // Far seeks jump about, and near ones scroll up.
            cursor.seek(from + step * if name == "far" { seek * 37 % SEEKS } else { -seek })?;
            cursor.by_ref().take(SCREENFUL).try_for_each(|record| record.map(drop))?;
            times.push(start.elapsed());
        }
        times.sort();
        print!(", {name}: median {:.2?}, worst {:.2?}", times[times.len() / 2], times[times.len() - 1]);
    }
    println!();
    Ok(())
}
