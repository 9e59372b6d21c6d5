//! The files of a trace.

use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use raceway_core::{LoadError, Progress};
use raceway_parsing::records::{Content, Damage};
use raceway_parsing::{Compression, Ending, Input, files, inflated_head, text};

use super::values::record;

/// The writer never finishes a zlib stream. It ends with this mark of a flush instead.
const FLUSH_MARK: [u8; 4] = [0, 0, 0xff, 0xff];

/// The processes of one stream.
pub fn master_line(line: &[u8]) -> Option<(u32, Vec<u32>)> {
    let is_plain = line.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b':' | b','));
    let (stream, processes) = line.split_at(line.iter().position(|&byte| byte == b':').filter(|_| is_plain)?);
    Some((record(stream).1.id()?, record(&processes[1..]).1.list())).filter(|(_, processes)| !processes.is_empty())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Definitions,
    Events,
    Markers,
    Snapshots,
    Statistics,
}

const KINDS: [(Kind, &str); 5] = [
    (Kind::Definitions, "def"),
    (Kind::Events, "events"),
    (Kind::Markers, "marker"),
    (Kind::Snapshots, "snaps"),
    (Kind::Statistics, "stats"),
];

/// libotf writes zlib streams. Gzip is the user's doing.
fn split_compression(name: &str) -> (&str, Compression) {
    match name.rsplit_once('.') {
        Some((stem, "z")) => (stem, Compression::Zlib),
        Some((stem, "gz")) => (stem, Compression::Gzip),
        _ => (name, Compression::None),
    }
}

/// The trace, the kind and the stream.
fn split_member_name(name: &str) -> Option<(&str, Kind, u32)> {
    let (stem, ending) = split_compression(name).0.rsplit_once('.')?;
    let (kind, _) = KINDS.into_iter().find(|&(_, known)| known == ending)?;
    let (trace, digits) = stem.rsplit_once('.')?;
    let stream = u32::from_str_radix(digits, 16).ok()?;
    (format!("{stream:x}") == digits).then_some((trace, kind, stream))
}

pub fn master_of(file: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    // OpenType fonts have the extension too, and a time of day looks like a master line.
    if let master = split_compression(name).0
        && master.ends_with(".otf")
    {
        let head = inflated_head(head);
        let first = text::lines(text::without_bom(&head).trim_ascii_start()).next()?;
        let is_master = master_line(first).is_some() || first.starts_with(b"i") && head.contains(&b':');
        return is_master.then(|| file.with_file_name(master));
    }
    let (trace, kind, _) = split_member_name(name)?;
    let master = file.with_file_name(format!("{trace}.otf"));
    (kind == Kind::Events || Member::master(&master).exists()).then_some(master)
}

/// The files of one trace. Listing them once is quicker than asking for each that a stream might have.
pub struct Folder<'a> {
    master: &'a Path,
    /// In order, so a plain file comes before a compressed copy of it.
    files: Vec<((Kind, u32), PathBuf)>,
}

impl<'a> Folder<'a> {
    pub fn beside(master: &'a Path) -> Result<Self, LoadError> {
        let own = master.file_stem().unwrap_or_default();
        let key =
            |name: &str| split_member_name(name).and_then(|(trace, kind, id)| (own == trace).then_some((kind, id)));
        let mut files = files::list(files::folder_of(master), key)?;
        files.dedup_by_key(|(key, _)| *key);
        Ok(Self { master, files })
    }

    pub fn member(&self, stream: u32, kind: Kind) -> Member {
        match self.files.binary_search_by_key(&(kind, stream), |(key, _)| *key) {
            Ok(index) => Member::existing(self.files[index].1.clone()),
            Err(_) => Member::missing(self.master.with_extension(format!("{stream:x}.{}", KINDS[kind as usize].1))),
        }
    }

    pub fn streams(&self, wanted: Kind) -> impl Iterator<Item = u32> {
        self.files.iter().filter_map(move |&((kind, stream), _)| (kind == wanted).then_some(stream))
    }
}

/// One file of a trace, which may be compressed or missing.
#[derive(Clone)]
pub struct Member {
    pub path: PathBuf,
    compression: Option<Compression>,
}

impl Member {
    fn existing(path: PathBuf) -> Self {
        Self { compression: Some(split_compression(&path.to_string_lossy()).1), path }
    }

    fn missing(path: PathBuf) -> Self {
        Self { path, compression: None }
    }

    pub fn master(path: &Path) -> Self {
        files::plain_or_gzipped(path).map_or_else(|| Self::missing(path.into()), Self::existing)
    }

    pub fn exists(&self) -> bool {
        self.compression.is_some()
    }

    /// Visits each line with its offset.
    pub fn for_each_line(&self, progress: &Progress, mut visit: impl FnMut(u64, &[u8])) -> Result<Damage, LoadError> {
        let visit_all = |mut offset, lines: &[u8]| {
            for line in text::lines_with_ends(lines) {
                visit(offset, line.trim_ascii_end());
                offset += line.len() as u64;
            }
        };
        self.read(progress, |input| input.for_each_piece(visit_all))
    }

    pub fn read(
        &self,
        progress: &Progress,
        read: impl FnOnce(Input) -> Result<Ending, LoadError>,
    ) -> Result<Damage, LoadError> {
        let Some(compression) = self.compression else { return Ok(Some("is missing".into())) };
        let mut ending = read(Input::open(&self.path, compression, progress)?)?;
        ending
            .stream_fault
            .take_if(|fault| fault.kind() == ErrorKind::UnexpectedEof && self.tail().ok() == Some(FLUSH_MARK));
        Ok(ending.damage())
    }

    pub fn content(&self) -> Content<'_> {
        self.compression.unwrap_or(Compression::None).content(&self.path)
    }

    fn tail(&self) -> std::io::Result<[u8; 4]> {
        let (mut file, mut tail) = (std::fs::File::open(&self.path)?, [0; 4]);
        file.seek(SeekFrom::End(-4))?;
        file.read_exact(&mut tail).map(|()| tail)
    }
}
