//! Which files make up a summary.

use std::path::{Path, PathBuf};

use raceway_core::LoadError;
use raceway_parsing::files::{folder_of, list, plain_or_gzipped};
use raceway_parsing::{inflated_head, text};

use super::header::Header;
use crate::members;

const STS_ENDING: &str = ".sum.sts";

/// The `.sum.sts` of the run that `file` belongs to.
pub fn sts_of(file: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = members::without_gz(file.file_name()?.to_str()?);
    let head = || inflated_head(head);
    if name.ends_with(STS_ENDING) {
        // The full logs of a program called `x.sum` have such a name too.
        let is_of_logs = text::lines(&head()).any(|line| line.starts_with(b"VERSION "));
        return (!is_of_logs).then(|| file.with_file_name(name));
    }
    let (stem, ending) = name.rsplit_once('.')?;
    let header = || Header::parse(text::lines(&head()).next()?);
    let program = match ending {
        "sumall" => stem,
        // Too little of a gzipped file is at hand for its whole header.
        "sum" | "sumd" if file.extension()? == "gz" && head().starts_with(b"ver:") => {
            members::split_pe(stem).map_or(stem, |(program, _)| program)
        }
        "sum" | "sumd" if header()?.traced_pes.is_some() => stem,
        "sum" | "sumd" => members::split_pe(stem)?.0,
        _ => return None,
    };
    Some(file.with_file_name(format!("{program}{STS_ENDING}")))
}

pub struct PeFiles {
    /// `None` for the one file of `+sumonly`.
    pub number: Option<u32>,
    pub sum: PathBuf,
    pub detail: Option<PathBuf>,
}

/// In order, and at least one. PEs that were not traced have no file.
pub fn beside(sts: &Path) -> Result<Vec<PeFiles>, LoadError> {
    let name = sts.file_name().unwrap_or_default().to_string_lossy();
    let program = name.strip_suffix(STS_ENDING).unwrap_or(&name);
    let listed = list(folder_of(sts), |name| {
        let (stem, ending) = members::without_gz(name).rsplit_once('.')?;
        let (_, number) = members::split_pe(stem).filter(|&(own, _)| own == program)?;
        matches!(ending, "sum" | "sumd").then_some((number, ending == "sumd"))
    })?;
    let mut pes = Vec::<PeFiles>::new();
    for ((number, is_detail), path) in listed {
        match pes.last_mut().filter(|pe| pe.number == Some(number)) {
            Some(pe) if is_detail => _ = pe.detail.get_or_insert(path),
            None if !is_detail => pes.push(PeFiles { number: Some(number), sum: path, detail: None }),
            _ => {}
        }
    }
    if pes.is_empty() {
        let cause = format!("it holds only names, and the files with the times ({program}.0.sum, …) are not beside it");
        let sum = plain_or_gzipped(&sts.with_extension("")).ok_or_else(|| LoadError::unsupported(sts, cause))?;
        pes.push(PeFiles { number: None, sum, detail: None });
    }
    Ok(pes)
}
