//! The picture that qr_mumps' tracer writes. It keeps 15,000 tasks on each of 32 threads, so its files end at 66 MB.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

use super::{Size, create};

const FILLS: [&str; 5] = ["#d38d5f", "#ffdd55", "#8dd35f", "#80b3ff", "#e580ff"];

pub fn write(file: &Path, size: Size, rng: &mut Rng) -> Result<()> {
    let mut out = create(file)?;
    writeln!(out, "<svg>")?;
    let tasks = size.per_lane(139).min(14_999);
    for task in 0..size.lanes * tasks {
        let (fill, width) = (FILLS[rng.usize(..FILLS.len())], f64::from(rng.u32(..900)) / 100.0);
        let (y, x) = ((20 * (32 - task / tasks)) as f64, (task % tasks * 10) as f64);
        let style = format!("fill:{fill};stroke:#000000;stroke-width:0;fill-opacity:1");
        writeln!(out, r#"<rect style="{style}" height=" 20.0" width="{width:10.2}" y="{y:10.2}" x="{x:10.2}" />"#)?;
    }
    for (index, fill) in FILLS.into_iter().enumerate() {
        writeln!(out, r#"<text x="0" y="    700.00" font-size=" 20" fill="{fill}">Type {index:<15} -- 20.0%</text>"#)?;
    }
    writeln!(out, "</svg>")?;
    Ok(out.flush()?)
}
