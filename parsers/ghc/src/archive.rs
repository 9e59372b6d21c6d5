//! The eventlogs in a zip archive. A stored one is read in place and any other is unpacked into memory, so no name in
//! the archive ever becomes a file's.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memchr::memmem;
use raceway_core::build::RunBuilder;
use raceway_core::{LoadError, Progress};
use raceway_parsing::Input;
use rayon::prelude::*;
use zip::{CompressionMethod, ZipArchive};

use crate::header;
use crate::source::Storage;

pub const MAGIC: &[u8] = b"PK\x03\x04";
const PIECE_LEN: u64 = 256 << 10;

/// Enough for its header.
pub fn start_of_first_log(path: &Path) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(File::open(path).ok()?).ok()?;
    (0..archive.len().min(64)).find_map(|index| {
        let mut start = Vec::new();
        archive.by_index(index).ok()?.take(32 << 10).read_to_end(&mut start).ok()?;
        start.starts_with(header::MAGIC).then_some(start)
    })
}

/// The name and place of each log.
pub fn logs(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Vec<(String, Storage)>, LoadError> {
    let open = || File::open(path).map(BufReader::new).map_err(LoadError::reading(path));
    let file_len = path.metadata().map_err(LoadError::reading(path))?.len();
    let unpacker = Unpacker { path, file_len, progress, unpacked: AtomicU64::new(0) };
    let Ok(archive) = ZipArchive::new(open()?) else {
        run.warn(format!("{} is cut off at byte {file_len}. Machines may be missing.", path.display()));
        return unpacker.salvage(&std::fs::read(path).map_err(LoadError::reading(path))?);
    };
    unpacker.allow(archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(u64::MAX)))?;
    run.describe("Archive comment", String::from_utf8_lossy(archive.comment()));

    // Each thread reads the directory once, and then takes one member after another.
    let (count, next) = (archive.len() as u64, AtomicU64::new(0));
    let some_members = |_| {
        let mut archive = ZipArchive::new(open()?).map_err(|error| LoadError::reading(path)(error.into()))?;
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count);
        indices.map(|index| Ok((index, unpacker.member(&mut archive, index as usize)?))).collect()
    };
    let threads = (0..rayon::current_num_threads().min(archive.len())).into_par_iter();
    let mut members =
        Vec::from_iter(threads.map(some_members).collect::<Result<Vec<Vec<_>>, LoadError>>()?.into_iter().flatten());
    members.sort_by_key(|&(index, _)| index);
    let faults = members.iter().filter_map(|(_, member)| Some((&member.name, member.fault.as_ref()?)));
    run.warn_each(faults.map(|(name, fault)| format!("{} has a damaged member, {name}: {fault}.", path.display())));
    Ok(members.into_iter().filter_map(|(_, member)| Some((member.name, member.log?))).collect())
}

struct Member {
    name: String,
    log: Option<Storage>,
    fault: Option<io::Error>,
}

struct Unpacker<'a> {
    path: &'a Path,
    file_len: u64,
    progress: &'a Progress,
    /// Of all members together. What the archive says of their sizes may be false.
    unpacked: AtomicU64,
}

impl Unpacker<'_> {
    fn allow(&self, content_len: u64) -> Result<(), LoadError> {
        if content_len > Input::most_bytes(self.file_len) {
            return Err(LoadError::unsupported(self.path, Input::TOO_INFLATED));
        }
        self.progress.advance(0)
    }

    fn member(&self, archive: &mut ZipArchive<BufReader<File>>, index: usize) -> Result<Member, LoadError> {
        let member = match archive.by_index(index) {
            Ok(member) => member,
            Err(fault) => return Ok(Member { name: format!("member {index}"), log: None, fault: Some(fault.into()) }),
        };
        let start = member.data_start().filter(|_| member.compression() == CompressionMethod::Stored);
        let name = member_name(member.name_raw());
        let (log, fault) = self.read(member, start)?;
        Ok(Member { name, log, fault })
    }

    /// As much as is whole, if it is a log. One that is stored at `start` is read only for its length and checksum.
    fn read(
        &self,
        mut member: impl Read,
        start: Option<u64>,
    ) -> Result<(Option<Storage>, Option<io::Error>), LoadError> {
        let (mut content, mut len) = (Vec::new(), 0);
        let fault = loop {
            content.truncate(if start.is_some() { 0 } else { content.len() });
            let before = content.len();
            let fault = (&mut member).take(PIECE_LEN).read_to_end(&mut content).err();
            let added = (content.len() - before) as u64;
            self.allow(self.unpacked.fetch_add(added, Relaxed) + added)?;
            if len == 0 && !content.starts_with(header::MAGIC) {
                return Ok((None, fault));
            }
            len += added;
            if fault.is_some() || added < PIECE_LEN {
                break fault;
            }
        };
        Ok((
            Some(start.map_or(Storage::Memory(content), |start| Storage::File(self.path.into(), start..start + len))),
            fault,
        ))
    }

    /// An archive that is cut off has lost its directory, and the runtime writes no sizes before its members. So a
    /// member is what lies between one member's header and the next.
    fn salvage(&self, bytes: &[u8]) -> Result<Vec<(String, Storage)>, LoadError> {
        const DESCRIPTOR: &[u8] = b"PK\x07\x08";
        let starts: Vec<_> = memmem::find_iter(bytes, MAGIC).chain([bytes.len()]).collect();
        let member = |&[start, end]: &[usize; 2]| {
            let field = |offset: usize| {
                bytes.get(start + offset..)?.first_chunk().map(|&field| usize::from(u16::from_le_bytes(field)))
            };
            let (method, name_len, extra_len) = (field(8)?, field(26)?, field(28)?);
            let (name, data) = bytes.get(start + 30..end)?.split_at_checked(name_len)?;
            let data = data.get(extra_len..)?;
            // The last member's stream ends early, and what came before that is whole.
            let read = if method == 0 {
                self.read(
                    &data[..memmem::rfind(data, DESCRIPTOR).unwrap_or(data.len())],
                    Some((end - data.len()) as u64),
                )
            } else {
                self.read(flate2::bufread::DeflateDecoder::new(data), None)
            };
            read.map(|(log, _)| Some((member_name(name), log?))).transpose()
        };
        starts.array_windows().filter_map(member).collect()
    }
}

fn member_name(raw: &[u8]) -> String {
    String::from_utf8_lossy(raw).trim_start_matches('/').into()
}
