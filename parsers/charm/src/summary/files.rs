//! Which files make up a summary.

use std::path::{Path, PathBuf};

use raceway_core::LoadError;
use raceway_parsing::files::{folder_of, list};

use super::header::Header;

const STS_ENDING: &str = ".sum.sts";

/// The `.sum.sts` of the run that `file` belongs to.
pub fn sts_of(file: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    if name.ends_with(STS_ENDING) {
        // The full logs of a program called `x.sum` have such a name too.
        let is_of_logs = head.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"VERSION "));
        return (!is_of_logs).then(|| file.into());
    }
    let (stem, ending) = name.rsplit_once('.')?;
    let header = || Header::parse(head.split(|&byte| byte == b'\n').next()?);
    let program = match ending {
        "sumall" => stem,
        "sum" | "sumd" if header()?.traced_pes.is_some() => stem,
        "sum" | "sumd" => stem.rsplit_once('.').filter(|(_, pe)| pe.parse::<u32>().is_ok())?.0,
        _ => return None,
    };
    Some(file.with_file_name(format!("{program}{STS_ENDING}")))
}

pub enum Files {
    /// In order. PEs that were not traced have no file.
    PerPe(Vec<(u32, PathBuf)>),
    AllInOne(PathBuf),
}

pub fn beside(sts: &Path) -> Result<Files, LoadError> {
    let name = sts.file_name().unwrap_or_default().to_string_lossy();
    let program = name.strip_suffix(STS_ENDING).unwrap_or(&name);
    let pe_of = |name: &str| name.strip_prefix(program)?.strip_prefix('.')?.strip_suffix(".sum")?.parse().ok();
    let files = list(folder_of(sts), pe_of)?;

    let all_in_one = sts.with_extension("");
    if !files.is_empty() {
        Ok(Files::PerPe(files))
    } else if all_in_one.is_file() {
        Ok(Files::AllInOne(all_in_one))
    } else {
        let cause = format!("it holds only names, and the files with the times ({program}.0.sum, …) are not beside it");
        Err(LoadError::unsupported(sts, cause))
    }
}
