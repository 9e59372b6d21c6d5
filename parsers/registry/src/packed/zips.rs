//! The entries of a zip archive: by its directory or, where a cut has taken that, by the header before each.

use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::PathBuf;

use raceway_core::LoadError;
use raceway_parsing::Input;
use zip::ZipArchive;
use zip::read::{ZipFile, ZipReadOptions, read_zipfile_from_stream, read_zipfile_from_stream_with_options};
use zip::result::{ZipError, ZipResult};

use super::archive::{Archive, Entry, Visit, head};

pub const MAGIC: [u8; 4] = *b"PK\x03\x04";

/// Follows a member whose writer did not know its size beforehand. Then come its checksum and its packed size.
const DESCRIPTOR: [u8; 4] = *b"PK\x07\x08";

const LONGEST_LINK: u64 = 4096;

pub fn visit(
    mut file: impl BufRead + Seek,
    archive: &Archive,
    faults: &mut Vec<String>,
    visit: Visit,
) -> io::Result<()> {
    // A directory for a later start is that of a zip inside this one.
    let Some(mut zip) = ZipArchive::new(&mut file).ok().filter(|zip| zip.offset() == 0) else {
        return salvage(file, archive.len, faults, visit);
    };
    archive.check_entries(zip.len())?;
    if zip.decompressed_size().is_some_and(|size| size > Input::most_bytes(archive.len).into()) {
        return Err(archive.refusal(Input::TOO_INFLATED));
    }
    for index in 0..zip.len() {
        let name = zip.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        if visit_member(&name, zip.by_index(index), faults, visit)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// Members are packed one by one, so a fault of one ends nothing.
fn visit_member(
    name: &str,
    member: ZipResult<ZipFile<impl Read>>,
    faults: &mut Vec<String>,
    visit: Visit,
) -> io::Result<ControlFlow<()>> {
    // Some tools of Windows write its own separator.
    let path = PathBuf::from(name.replace('\\', "/"));
    let flow = member.map_err(unwrapped).and_then(|mut member| {
        if member.is_symlink() {
            visit(&path, Entry::Link(path.with_file_name(&*String::from_utf8_lossy(&head(member, LONGEST_LINK)))))
        } else {
            visit(&path, if member.is_dir() { Entry::Folder } else { Entry::File(&mut member) })
        }
    });
    match flow {
        Err(fault) if !fault.get_ref().is_some_and(|cause| cause.is::<LoadError>()) => {
            faults.push(format!("has a member that cannot be read, {name} ({fault}). Its data is missing or wrong"));
            Ok(ControlFlow::Continue(()))
        }
        flow => flow,
    }
}

fn unwrapped(error: ZipError) -> io::Error {
    if let ZipError::Io(cause) = error { cause } else { error.into() }
}

fn salvage(mut file: impl BufRead + Seek, len: u64, faults: &mut Vec<String>, visit: Visit) -> io::Result<()> {
    file.rewind()?;
    while skip_past(&mut file, |_, last: &[u8; 4]| *last == MAGIC)?.is_some() {
        let start = file.seek(SeekFrom::Current(-(MAGIC.len() as i64)))?;
        // Dropping a member reads on to its end.
        let is_sized = !matches!(read_zipfile_from_stream(&mut file), Err(ZipError::UnsupportedArchive(_)));
        let mut options = ZipReadOptions::new();
        if !is_sized {
            let is_descriptor = |before: u64, last: &[u8; 12]| {
                last.starts_with(&DESCRIPTOR) && last.ends_with(&(before as u32).to_le_bytes())
            };
            options = options
                .override_compressed_size(skip_past(&mut file, is_descriptor)?.unwrap_or(len))
                .ignore_crc32(true);
        }
        file.seek(SeekFrom::Start(start))?;
        let Some(member) = read_zipfile_from_stream_with_options(&mut file, options).transpose() else { break };
        let known = faults.len();
        let name = member.as_ref().ok().and_then(|member| member.name().ok()).map(|name| name.into_owned());
        if visit_member(&name.unwrap_or_else(|| format!("at byte {start}")), member, faults, visit)?.is_break() {
            return Ok(());
        }
        // The member that the cut went through has no fault of its own.
        if file.fill_buf()?.is_empty() {
            faults.truncate(known);
        }
    }
    Err(ErrorKind::UnexpectedEof.into())
}

/// Reads until the last `N` bytes are the wanted ones, and returns how many came before them. `is_wanted` is told too.
fn skip_past<const N: usize>(file: impl BufRead, is_wanted: impl Fn(u64, &[u8; N]) -> bool) -> io::Result<Option<u64>> {
    let mut last = [0; N];
    for (byte, count) in file.bytes().zip(1u64..) {
        last.copy_within(1.., 0);
        last[N - 1] = byte?;
        if let Some(before) = count.checked_sub(N as u64).filter(|&before| is_wanted(before, &last)) {
            return Ok(Some(before));
        }
    }
    Ok(None)
}
