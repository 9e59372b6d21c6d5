//! The names of a run's files. Any of them may be gzipped.

pub fn without_gz(name: &str) -> &str {
    name.strip_suffix(".gz").unwrap_or(name)
}

/// The program and the PE of `NAME.<pe>`. The runtime writes numbers with no sign and no padding.
pub fn split_pe(stem: &str) -> Option<(&str, u32)> {
    let (program, number) = stem.rsplit_once('.')?;
    Some(program).zip(number.parse().ok()).filter(|_| number == "0" || !number.starts_with(['0', '+']))
}
