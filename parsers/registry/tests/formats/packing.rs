//! Makes archives, for the tests and as seeds for a fuzzer.

use std::io::{Cursor, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::harness::files_below;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Tar,
    GzippedTar,
    Zip,
    /// With sizes after each member and none before, as macOS writes it.
    StreamedZip,
}

impl Packing {
    pub const ALL: [Self; 4] = [Self::Tar, Self::GzippedTar, Self::Zip, Self::StreamedZip];

    pub fn pack(self, files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
        let mut bytes = Vec::new();
        match self {
            Self::Tar => {
                let mut tar = tar::Builder::new(&mut bytes);
                for (name, content) in files {
                    let mut header = tar::Header::new_gnu();
                    header.set_size(content.as_ref().len() as u64);
                    tar.append_data(&mut header, name.as_ref(), content.as_ref()).unwrap();
                }
            }
            Self::GzippedTar => bytes = gzipped(&Self::Tar.pack(files)),
            Self::Zip => fill(ZipWriter::new(Cursor::new(&mut bytes)), files),
            Self::StreamedZip => fill(ZipWriter::new_stream(&mut bytes), files),
        }
        bytes
    }

    /// Under a name that says nothing of its kind. The files are in its folder `run`.
    pub fn pack_folder(self, folder: &Path) -> NamedTempFile {
        let archive = NamedTempFile::new().unwrap();
        std::fs::write(&archive, self.pack(entries("run", folder))).unwrap();
        archive
    }
}

fn fill(
    mut zip: ZipWriter<impl Write + std::io::Seek>,
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).compression_level(Some(1));
    for (name, content) in files {
        zip.start_file(name.as_ref(), options).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap();
}

/// A folder's files, with their names in an archive in which it is `name`.
pub fn entries(name: &str, folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entry = |file: &Path| (format!("{name}/{}", file.display()), std::fs::read(folder.join(file)).unwrap());
    files_below(folder).iter().map(|file| entry(file)).collect()
}

pub fn gzipped(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(2));
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}
