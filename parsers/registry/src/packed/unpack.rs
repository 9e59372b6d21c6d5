//! Writes an archive's files into a scratch folder.
//!
//! Only plain files and folders are ever made, under names with no root and no `..`. So no entry can lead outside.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::path::{Component, Path, PathBuf};

use raceway_core::LoadError;

use super::archive::{Archive, Entry, Packing, Walk};
use super::scratch;
use crate::find;

/// As much of a file as any format reads to recognise it.
const PROBE_LEN: u64 = 64 << 10;

/// What a folder takes on disk, and so counts as towards the limit on expansion.
const FOLDER_LEN: u64 = 4096;

const DEEPEST_ENTRY: usize = 64;
const LISTED_FAULTS: usize = 8;

/// What is wrong with an archive, each to complete "the archive …".
#[derive(Debug, Default)]
pub struct Faults {
    pub damage: Vec<String>,
    pub left_out: Option<String>,
}

/// Fills `top`, which is a file for a gzipped file and a folder for the rest.
pub fn unpack(archive: &Archive, top: &Path) -> Result<Faults, LoadError> {
    look_for_trace(archive, top)?;
    archive.progress.expect(archive.len);
    let walk = archive.walk(true);
    let mut writer = Writer::new(&walk, top);
    let (mut links, mut left_out) = (Vec::new(), Vec::new());
    let mut damage = walk.visit(&mut |name, entry| {
        let is_kept = match entry {
            Entry::File(content) => writer.write(name, content)?.is_some(),
            Entry::Link(target) => {
                writer.count(name.as_os_str().len() as u64 + target.as_os_str().len() as u64)?;
                links.push((name.to_path_buf(), target));
                true
            }
            Entry::Folder => true,
            Entry::Special => false,
        };
        left_out.extend((!is_kept).then(|| name.to_path_buf()));
        Ok(ControlFlow::Continue(()))
    })?;
    for (name, target) in links {
        let is_kept = writer.link(&name, &target);
        let is_kept = is_kept.map_err(|error| error.downcast().unwrap_or_else(LoadError::reading(archive.path)))?;
        left_out.extend((!is_kept).then_some(name));
    }
    if damage.len() > LISTED_FAULTS {
        let more = damage.drain(LISTED_FAULTS - 1..damage.len() - 1).len();
        damage.push(format!("has further members that cannot be read: {more}"));
    }
    let left_out = left_out.first().map(|first| {
        let what = "has entries that are links to no file in it, devices, or names that no file can have";
        format!("{what}: {}, such as {}. They are left out", left_out.len(), first.display())
    });
    Ok(Faults { damage, left_out })
}

/// Unpacks only the start of each file, until one can be of a trace. What holds none is so refused before it fills a disk.
fn look_for_trace(archive: &Archive, top: &Path) -> Result<(), LoadError> {
    let walk = archive.walk(false);
    let mut writer = Writer::new(&walk, top);
    let (mut has_trace, mut has_archive) = (false, false);
    let faults = walk.visit(&mut |name, entry| {
        let Entry::File(content) = entry else { return Ok(ControlFlow::Continue(())) };
        let mut start = Vec::new();
        let ending = content.take(PROBE_LEN).read_to_end(&mut start);
        if let Some(file) = writer.write(Path::new(name.file_name().unwrap_or_default()), &mut &start[..])? {
            let packing = Packing::of(&file);
            has_archive |= packing.is_some();
            // Only its end tells whether a zip is a trace.
            has_trace = packing == Some(Packing::Zip) || matches!(find::run_of(&file), Ok(Some(_)));
            fs::remove_file(&file).map_err(no_room)?;
        }
        if has_trace { Ok(ControlFlow::Break(())) } else { ending.map(|_| ControlFlow::Continue(())) }
    })?;
    match faults.first() {
        _ if has_trace => Ok(()),
        Some(fault) => Err(LoadError::unsupported(archive.path, format!("it {fault}. The rest holds no trace"))),
        None if has_archive => {
            Err(LoadError::unsupported(archive.path, "it holds archives but no trace. Unpack it first"))
        }
        None => Err(find::not_a_trace(archive.path)),
    }
}

struct Writer<'a> {
    walk: &'a Walk<'a>,
    top: &'a Path,
    folders: HashSet<PathBuf>,
    bytes: u64,
    buffer: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn new(walk: &'a Walk, top: &'a Path) -> Self {
        Self { walk, top, folders: HashSet::new(), bytes: 0, buffer: vec![0; 128 << 10] }
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        self.bytes += bytes;
        self.walk.check_expansion(self.bytes)
    }

    /// Returns the file, unless none can have that name. What comes before a fault in `content` is kept.
    fn write(&mut self, name: &Path, content: &mut dyn Read) -> io::Result<Option<PathBuf>> {
        let Some((path, mut file)) = self.make(name, |path| File::create(path))? else { return Ok(None) };
        loop {
            let len = content.read(&mut self.buffer)?;
            if len == 0 {
                return Ok(Some(path));
            }
            self.count(len as u64)?;
            file.write_all(&self.buffer[..len]).map_err(no_room)?;
        }
    }

    /// Gives a file of the archive a second name. Returns whether the target is in the archive.
    fn link(&mut self, name: &Path, target: &Path) -> io::Result<bool> {
        let target = self.top.join(inside(target));
        match target.metadata() {
            Ok(file) if file.is_file() => {
                self.count(file.len())?;
                Ok(self.make(name, |path| fs::hard_link(&target, path))?.is_some())
            }
            // What a folder holds is there under its own name.
            other => Ok(other.is_ok()),
        }
    }

    fn make<T>(&mut self, name: &Path, make: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<Option<(PathBuf, T)>> {
        let name = inside(name);
        let is_top = self.walk.archive.packing == Packing::Gzip;
        if !is_top && !(1..=DEEPEST_ENTRY).contains(&name.iter().count()) {
            return Ok(None);
        }
        let path = PathBuf::from_iter(self.top.iter().chain(&name));
        let new_folders = name.ancestors().skip(1).take_while(|&folder| self.folders.insert(folder.into())).count();
        self.count(new_folders as u64 * FOLDER_LEN)?;
        let folder = path.parent().filter(|_| new_folders > 0);
        match folder.map_or(Ok(()), fs::create_dir_all).and_then(|()| make(&path)) {
            Ok(made) => Ok(Some((path, made))),
            Err(cause) if is_fault_of_name(cause.kind()) => Ok(None),
            Err(cause) => Err(no_room(cause)),
        }
    }
}

fn is_fault_of_name(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(
        kind,
        AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory | NotFound | TooManyLinks
    )
}

/// A name as if the archive's top were the root, above which `..` does not lead.
fn inside(name: &Path) -> PathBuf {
    let mut inside = PathBuf::new();
    for component in name.components() {
        match component {
            // On Windows, a drive's letter starts a path anew.
            Component::Normal(part) if !(cfg!(windows) && part.as_encoded_bytes().contains(&b':')) => inside.push(part),
            Component::ParentDir => _ = inside.pop(),
            _ => {}
        }
    }
    inside
}

fn no_room(cause: io::Error) -> io::Error {
    io::Error::other(scratch::unwritable(cause))
}
