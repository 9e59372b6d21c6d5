use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::*;

const LINES: u64 = 400_000;

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// The numbers up to [`LINES`], gzipped and as Windows saves them.
fn encodings() -> [Vec<u8>; 2] {
    let text: String = (0..LINES).map(|number| format!("{number}\r\n")).collect();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    [encoder.finish().unwrap(), format!("\u{feff}{text}").into()]
}

fn number(line: &[u8]) -> u64 {
    text::integer(line).unwrap() as u64
}

fn read(bytes: &[u8]) -> (Vec<u64>, Option<String>) {
    let (file, mut numbers, progress) = (file_of(bytes), Vec::new(), Progress::default());
    let input = Input::open_plain_or_gzip(file.path(), &progress).unwrap();
    let ending = input.for_each_line(|line| numbers.push(number(line))).unwrap();
    (numbers, ending.damage())
}

/// With rayon at work inside both stages.
fn read_in_parallel(bytes: &[u8]) -> (Vec<u64>, Option<String>) {
    let (file, mut numbers, progress) = (file_of(bytes), Vec::new(), Progress::default());
    let ending = Input::open_plain_or_gzip(file.path(), &progress).unwrap().parse_lines(
        |piece, parsed: &mut Vec<u64>| {
            Vec::from_iter(text::lines(piece.bytes())).into_par_iter().map(number).collect_into_vec(parsed)
        },
        |_, parsed| {
            numbers.par_extend(parsed.par_iter());
            Ok(())
        },
    );
    (numbers, ending.unwrap().damage())
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

#[test]
fn a_cut_stream_gives_its_whole_lines_and_says_so() {
    for bytes in encodings() {
        assert_eq!(read(&bytes), ((0..LINES).collect(), None));
        let (numbers, damage) = read(&bytes[..bytes.len() / 2 + 1]);
        assert!(numbers.len() as u64 > LINES / 4 && numbers.iter().copied().eq(0..numbers.len() as u64));
        assert!(damage.unwrap().starts_with("is cut off at byte"));
    }
}

#[test]
fn pieces_come_in_order_on_any_number_of_threads_and_inside_other_tasks() {
    let [gzipped, plain] = encodings();
    let files = [&gzipped[..], &plain, &gzipped[..gzipped.len() / 2], &plain[..plain.len() / 2], &plain[..10], &[]];
    let expected = files.map(read);
    for threads in [1, 2, 7] {
        assert!(pool(threads).install(|| files.into_par_iter().map(read_in_parallel).collect::<Vec<_>>()) == expected);
    }
}

#[test]
fn a_line_can_be_longer_than_a_piece() {
    let text = [&b"1\n2"[..], &[b' '; 1 << 20], b"\n3\n"].concat();
    assert_eq!(read_in_parallel(&text), (vec![1, 2, 3], None));
}

#[test]
fn an_error_or_a_cancellation_ends_the_reading() {
    let file = file_of(&[b'\n'; 8 << 20]);
    for cancels in [false, true] {
        let (progress, parsed) = (Progress::default(), AtomicUsize::new(0));
        let input = Input::open(file.path(), Compression::None, &progress).unwrap();
        let consume = |piece: &Piece, _: &mut ()| {
            if piece.is_first() {
                Ok(())
            } else if cancels {
                progress.cancel();
                Ok(())
            } else {
                Err(LoadError::damaged(file.path(), "a test"))
            }
        };
        let result = pool(2).install(|| input.parse_lines(|_, _| _ = parsed.fetch_add(1, Relaxed), consume));
        assert_eq!(matches!(result.unwrap_err(), LoadError::Cancelled), cancels);
        assert!(parsed.into_inner() <= 7);
    }
}
