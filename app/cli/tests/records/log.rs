//! Eventlogs assembled record by record.

use std::collections::BTreeMap;

use tempfile::NamedTempFile;

pub const GLOBAL: u16 = 0xffff;
const VARIABLE: u16 = 0xffff;
const VARIABLE_IDS: [u16; 19] = [16, 19, 23, 24, 29, 30, 31, 42, 44, 58, 140, 160, 161, 163, 164, 167, 169, 181, 210];

/// Its capability, its id and its payload.
pub type Record = (u16, u16, Vec<u8>);

/// Numbers, each with its length in bytes.
pub fn fields(numbers: &[(u64, usize)]) -> Vec<u8> {
    numbers.iter().flat_map(|&(number, len)| number.to_be_bytes().into_iter().skip(8 - len)).collect()
}

pub fn create(cap: u16, thread: u64) -> Record {
    (cap, 0, fields(&[(thread, 4)]))
}

pub fn run(cap: u16, thread: u64) -> Record {
    (cap, 1, fields(&[(thread, 4)]))
}

pub fn stop(cap: u16, thread: u64, status: u64, owner: u64) -> Record {
    (cap, 2, fields(&[(thread, 4), (status, 2), (owner, 4)]))
}

/// The records are 10 ns apart, from 10, each in a block of its own.
pub fn log(records: &[Record]) -> NamedTempFile {
    let size = |id, payload: &[u8]| if VARIABLE_IDS.contains(&id) { VARIABLE } else { payload.len() as u16 };
    let mut sizes = BTreeMap::from([(0, 4), (2, 10), (18, 14), (58, VARIABLE), (59, 0)]);
    sizes.extend(records.iter().map(|(_, id, payload)| (*id, size(*id, payload))));

    let mut bytes = b"hdrbhetb".to_vec();
    for (id, size) in sizes {
        let name = format!("Kind {id}");
        let numbers = fields(&[(id.into(), 2), (size.into(), 2), (name.len() as u64, 4)]);
        bytes.extend([b"etb\0", &numbers[..], name.as_bytes(), b"\0\0\0\0ete\0"].concat());
    }
    bytes.extend(b"hetehdredatb");
    for ((cap, id, payload), time) in records.iter().zip((10..).step_by(10)) {
        let length_len = if VARIABLE_IDS.contains(id) { 2 } else { 0 };
        let start = fields(&[((*id).into(), 2), (time, 8), (payload.len() as u64, length_len)]);
        let block_len = (24 + start.len() + payload.len()) as u64;
        bytes.extend(fields(&[(18, 2), (time, 8), (block_len, 4), (time, 8), ((*cap).into(), 2)]));
        bytes.extend(start.iter().chain(payload));
    }
    bytes.extend([0xff; 2]);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}
