//! The files of a trace.

use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use raceway_core::{LoadError, Progress};
use raceway_parsing::records::{Content, Damage};
use raceway_parsing::{Compression, Input, text};

use super::values::record;

/// The writer never finishes a zlib stream. It ends with this mark of a flush instead.
const FLUSH_MARK: [u8; 4] = [0, 0, 0xff, 0xff];

/// The processes of one stream.
pub fn master_line(line: &[u8]) -> Option<(u32, Vec<u32>)> {
    let is_plain = line.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b':' | b','));
    let (stream, processes) = line.split_at(line.iter().position(|&byte| byte == b':').filter(|_| is_plain)?);
    Some((record(stream).1.id()?, record(&processes[1..]).1.list())).filter(|(_, processes)| !processes.is_empty())
}

pub fn master_of(file: &Path, head: &[u8]) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    // OpenType fonts have the extension too, and a time of day looks like a master line.
    if name.ends_with(".otf") {
        let first = text::lines(text::without_bom(head)).next()?;
        return (master_line(first).is_some() || first.starts_with(b"i") && head.contains(&b':')).then(|| file.into());
    }
    let (stem, kind) = name.strip_suffix(".z").unwrap_or(name).rsplit_once('.')?;
    let (trace, stream) = stem.rsplit_once('.')?;
    let is_member =
        ["def", "events", "marker", "snaps", "stats"].contains(&kind) && u32::from_str_radix(stream, 16).is_ok();
    let master = file.with_file_name(format!("{trace}.otf"));
    (is_member && (kind == "events" || master.exists())).then_some(master)
}

/// A stream's file of one kind, plain or compressed.
pub struct Member {
    pub path: PathBuf,
    compression: Option<Compression>,
}

impl Member {
    pub fn find(master: &Path, stream: u32, kind: &str) -> Self {
        let path = master.with_extension(format!("{stream:x}.{kind}"));
        match path.with_added_extension("z") {
            _ if path.exists() => Self { path, compression: Some(Compression::None) },
            compressed if compressed.exists() => Self { path: compressed, compression: Some(Compression::Zlib) },
            _ => Self { path, compression: None },
        }
    }

    pub fn exists(&self) -> bool {
        self.compression.is_some()
    }

    /// Returns what is wrong with the file, as the start of a sentence.
    #[inline]
    pub fn for_each_line(
        &self,
        progress: &Progress,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<Option<String>, LoadError> {
        let damage = self.for_each_piece(progress, |_, lines| text::lines(lines).for_each(&mut visit))?;
        Ok(damage.map(|damage| format!("{} {damage}", self.path.display())))
    }

    #[inline]
    pub fn for_each_piece(&self, progress: &Progress, visit: impl FnMut(u64, &[u8])) -> Result<Damage, LoadError> {
        let Some(compression) = self.compression else { return Ok(Some("is missing".into())) };
        let mut ending = Input::open(&self.path, compression, progress)?.for_each_piece(visit)?;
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
