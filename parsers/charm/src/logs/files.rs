//! Which files make up a run's logs.

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LoadError};
use raceway_parsing::{files, inflated_head, text};

use crate::lanes;
use crate::members::{split_pe, without_gz};
use crate::sts::Sts;

pub const FIRST_WORD: &[u8] = b"PROJECTIONS-RECORD";

/// The program and the PE of a log's name.
fn split_log_name(name: &str) -> Option<(&str, u32)> {
    split_pe(without_gz(name).strip_suffix(".log")?)
}

fn is_log_folder(name: &str, program: &str) -> bool {
    name.strip_prefix(program).is_some_and(|rest| rest.starts_with(".projdir."))
}

/// The `.sts` of the run that `file` belongs to. Summaries are asked first, and take their own `.sts` files.
pub fn sts_of(file: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = without_gz(file.file_name()?.to_str()?);
    if name.ends_with(".sts") {
        // A program that crashes leaves it empty.
        let is_keyword = |line: &[u8]| [&b"VERSION "[..], b"MACHINE "].iter().any(|word| line.starts_with(word));
        let is_of_charm = head.is_empty() || text::lines(text::without_bom(&inflated_head(head))).any(is_keyword);
        return is_of_charm.then(|| file.with_file_name(name));
    }
    if name.ends_with(".projrc") {
        return Some(file.with_file_name(name).with_extension("sts"));
    }
    let (program, _) =
        split_log_name(name).filter(|_| text::without_bom(&inflated_head(head)).starts_with(FIRST_WORD))?;
    let is_in_subfolder =
        file.parent()?.file_name().and_then(|folder| folder.to_str()).is_some_and(|f| is_log_folder(f, program));
    Some(if is_in_subfolder { file.parent()? } else { file }.with_file_name(format!("{program}.sts")))
}

/// Why a log that starts with these lines cannot be read.
pub fn refusal(lines: &[u8]) -> Option<&'static str> {
    let header = text::lines(lines.trim_ascii_start()).next()?;
    if !header.starts_with(FIRST_WORD) {
        return Some("it is no text log. Logs written with +binary-trace are not read");
    }
    let cause = "its times are in the delta encoding that Charm++ dropped in 2014";
    text::words(header).any(|word| word == b"DELTA").then_some(cause)
}

pub struct LogFile {
    pub number: u32,
    pub lane: LaneId,
    pub path: PathBuf,
}

/// One for each PE that has any, in order.
pub fn logs_with_lanes(path: &Path, sts: &Sts, run: &mut RunBuilder) -> Result<Vec<LogFile>, LoadError> {
    let mut logs = logs_beside(path)?;
    let lanes = lanes::add(&mut logs, |(number, path)| (*number, path), sts, run);
    Ok(logs.into_iter().zip(lanes).map(|((number, path), lane)| LogFile { number, lane, path }).collect())
}

fn logs_beside(sts: &Path) -> Result<Vec<(u32, PathBuf)>, LoadError> {
    let (program, folder) = (sts.file_stem().unwrap_or_default().to_string_lossy(), files::folder_of(sts));
    let subfolders = files::list(folder, |name| is_log_folder(name, &program).then_some(()))?;
    let mut logs = Vec::new();
    for folder in subfolders.iter().map(|(_, path)| path.as_path()).filter(|path| path.is_dir()).chain([folder]) {
        logs.extend(files::list(folder, |name| {
            split_log_name(name).filter(|(own, _)| *own == program).map(|(_, pe)| pe)
        })?);
    }
    logs.sort();
    logs.dedup_by_key(|(pe, _)| *pe);
    if logs.is_empty() {
        return Err(LoadError::unsupported(
            sts,
            format!("it holds only names, and the logs ({program}.0.log.gz, …) are not beside it"),
        ));
    }
    Ok(logs)
}
