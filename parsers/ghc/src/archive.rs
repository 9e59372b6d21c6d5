//! The eventlogs in a zip archive. They are unpacked into memory, so no name in it ever becomes a file's.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use memchr::memmem;
use raceway_core::build::RunBuilder;
use raceway_core::{LoadError, Progress};
use raceway_parsing::Input;
use rayon::prelude::*;
use zip::ZipArchive;

use crate::header;

pub const MAGIC: &[u8] = b"PK\x03\x04";

/// Enough for its header.
pub fn start_of_first_log(path: &Path) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(File::open(path).ok()?).ok()?;
    (0..archive.len().min(64)).find_map(|index| {
        let mut start = Vec::new();
        archive.by_index(index).ok()?.take(32 << 10).read_to_end(&mut start).ok()?;
        start.starts_with(header::MAGIC).then_some(start)
    })
}

/// The name and bytes of each log.
pub fn logs(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Vec<(String, Vec<u8>)>, LoadError> {
    let bytes = std::fs::read(path).map_err(LoadError::reading(path))?;
    let Ok(archive) = ZipArchive::new(Cursor::new(&bytes[..])) else {
        run.warn(format!("{} is cut off at byte {}. Machines may be missing.", path.display(), bytes.len()));
        return Ok(salvage(&bytes));
    };
    let most_bytes = Input::most_bytes(bytes.len() as u64);
    if archive.decompressed_size().is_some_and(|size| size > most_bytes.into()) {
        return Err(LoadError::unsupported(path, Input::TOO_INFLATED));
    }
    run.describe("Archive comment", String::from_utf8_lossy(archive.comment()));
    let members = (0..archive.len()).into_par_iter().map_with(archive, |archive, index| {
        progress.advance(0)?;
        let (mut name, mut content) = (format!("member {index}"), Vec::new());
        let read = archive.by_index(index).map_err(std::io::Error::from).and_then(|member| {
            name = String::from_utf8_lossy(member.name_raw()).trim_start_matches('/').into();
            member.take(most_bytes).read_to_end(&mut content)
        });
        Ok((name, content, read.err()))
    });
    let members = members.collect::<Result<Vec<_>, LoadError>>()?;
    let faults = members.iter().filter_map(|(name, _, fault)| Some((name, fault.as_ref()?)));
    run.warn_each(faults.map(|(name, fault)| format!("{} has a damaged member, {name}: {fault}.", path.display())));
    Ok(members
        .into_iter()
        .filter(|(_, content, _)| content.starts_with(header::MAGIC))
        .map(|(name, content, _)| (name, content))
        .collect())
}

/// An archive that is cut off has lost its directory, and the runtime writes no sizes before its members. So a member
/// is what lies between one member's header and the next.
fn salvage(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    const DESCRIPTOR: &[u8] = b"PK\x07\x08";
    let starts: Vec<_> = memmem::find_iter(bytes, MAGIC).chain([bytes.len()]).collect();
    let member = |&[start, end]: &[usize; 2]| {
        let field = |offset: usize| {
            bytes.get(start + offset..)?.first_chunk().map(|&field| usize::from(u16::from_le_bytes(field)))
        };
        let (method, name_len, extra_len) = (field(8)?, field(26)?, field(28)?);
        let (name, data) = bytes.get(start + 30..end)?.split_at_checked(name_len)?;
        let data = data.get(extra_len..)?;
        let mut content = Vec::new();
        if method == 0 {
            content.extend(&data[..memmem::rfind(data, DESCRIPTOR).unwrap_or(data.len())]);
        } else {
            // The last member's stream ends early, and what came before that is whole.
            _ = flate2::bufread::DeflateDecoder::new(data)
                .take(Input::most_bytes(data.len() as u64))
                .read_to_end(&mut content);
        }
        content
            .starts_with(header::MAGIC)
            .then(|| (String::from_utf8_lossy(name).trim_start_matches('/').into(), content))
    };
    starts.array_windows().filter_map(member).collect()
}
