//! Fills a target's corpus from the fixtures of the tests.

use std::fs;
use std::path::Path;

use crate::harness::BUNDLE_MARK;
use crate::packing::{Packing, entries, gzipped};

/// Short inputs run faster, so a fixture also gives seeds whose files are cut to these lengths.
const CUTS: [usize; 3] = [2 << 10, 16 << 10, usize::MAX];
const LONGEST_SEED: usize = 320 << 10;
const LONGEST_PACKED: usize = 40 << 10;

fn save(target: &str, name: &str, files: &[(String, Vec<u8>)]) {
    let file = |(name, content): &(String, Vec<u8>)| [BUNDLE_MARK, name.as_bytes(), b"\n", content].concat();
    let bundle: Vec<_> = files.iter().flat_map(file).collect();
    if bundle.len() <= LONGEST_SEED {
        let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
        fs::create_dir_all(&corpus).and_then(|()| fs::write(corpus.join(name), bundle)).unwrap();
    }
}

pub fn sow(target: &str) {
    for fixture in Path::new(env!("CARGO_MANIFEST_DIR")).join("../registry/tests/fixtures").read_dir().unwrap() {
        let folder = fixture.unwrap().path();
        let Ok(runs) = raceway_formats::find_runs(&folder) else { continue };
        let (name, files) = (folder.file_name().unwrap().display(), entries(".", &folder));
        let files: Vec<_> = files.into_iter().map(|(name, content)| (name.replacen("./", "", 1), content)).collect();
        for len in CUTS.into_iter().filter(|_| crate::target_of(&runs[0]) == target) {
            let mut files = files.clone();
            files.iter_mut().for_each(|(_, content)| content.truncate(len));
            save(target, &format!("{name}-{len}"), &files);
        }
        if target == "archive" && files.iter().map(|(_, content)| content.len()).sum::<usize>() <= LONGEST_PACKED {
            for packing in Packing::ALL {
                save(target, &format!("{name}-{packing:?}"), &[("run".into(), packing.pack(files.clone()))]);
            }
            save(target, &format!("{name}-Gzip"), &[("run.gz".into(), gzipped(&files[0].1))]);
        }
    }
}
