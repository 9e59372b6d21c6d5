//! Reads the files of one PE.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use raceway_core::{LoadError, Nanos};
use raceway_parsing::text::lines;

use super::detail::Detail;
use super::header::Header;
use super::states::{States, states};
use super::sum::{EntryTotals, Sum};
use crate::sts::Sts;

pub struct Pe {
    pub header: Header,
    pub states: States,
    pub knows_idle_time: bool,
    pub busy_percent_sum: f64,
    pub detail: Option<Detail>,
    pub totals: EntryTotals,
    pub phases: BTreeMap<u32, EntryTotals>,
    pub marks: Vec<(u32, Nanos)>,
    pub warnings: Vec<String>,
}

impl Pe {
    /// `None` if not even the file's header is whole.
    pub fn read(path: &Path, sts: &Sts, buffer: &mut Vec<u8>) -> Result<Option<Self>, LoadError> {
        let text = read_into(buffer, path)?;
        let Some(sum) = Sum::parse(text) else { return Ok(None) };
        if let Some(traced) = sum.header.traced_pes
            && (!(1..=sum.header.total_pes.unwrap_or(0)).contains(&traced)
                || lines(text).skip(1).any(|line| line.contains(&b'-')))
        {
            let cause = "the runtime wrote garbage, as Charm++ 8.0 does with +sumonly. Run again without that option";
            return Err(LoadError::damaged(path, cause));
        }
        let mut warnings = Vec::new();
        if !sum.lost.is_empty() {
            warnings.push(format!("{} is cut off or damaged. Lost: {}.", path.display(), sum.lost.join(", ")));
        }

        let detail_path = path.with_extension("sumd");
        let mut detail = None;
        if detail_path.is_file() {
            detail = Detail::parse(read_into(buffer, &detail_path)?).filter(|d| d.header.bin_ns == sum.header.bin_ns);
            if !detail.as_ref().is_some_and(Detail::is_whole) {
                let path = detail_path.display();
                warnings.push(format!("{path} is cut off or damaged. Some entry methods have no place in time."));
            }
        }

        let mut start = 0;
        let run_sums =
            sum.busy.iter().map(|&(end, percent)| (end - std::mem::replace(&mut start, end)) as f64 * percent as f64);
        Ok(Some(Self {
            header: sum.header,
            states: states(&sum, detail.as_ref(), sts),
            knows_idle_time: sum.idle.is_some(),
            busy_percent_sum: run_sums.sum(),
            detail,
            totals: sum.totals,
            phases: sum.phases,
            marks: sum.marks,
            warnings,
        }))
    }
}

fn read_into<'a>(buffer: &'a mut Vec<u8>, path: &Path) -> Result<&'a [u8], LoadError> {
    buffer.clear();
    File::open(path).and_then(|mut file| file.read_to_end(buffer)).map_err(LoadError::reading(path))?;
    Ok(buffer)
}
