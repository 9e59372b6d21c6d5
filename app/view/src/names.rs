//! Names from a trace, made fit to show.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use raceway_core::{LaneId, LaneKind, MarkerKind, Run};

/// Text in which nothing can steer a terminal or break a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Text that a spreadsheet will not run as a formula.
pub fn spreadsheet_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(text))
}

/// A routine's whole name, demangled.
pub fn full(name: &str) -> Cow<'_, str> {
    let demangled = || cpp_demangle::Symbol::new(name).ok()?.demangle().ok();
    match name {
        "" => "(unnamed)".into(),
        _ if name.starts_with("_Z") => printable(&demangled().unwrap_or_else(|| name.into())).into_owned().into(),
        _ => printable(name),
    }
}

/// A routine's name with long argument and template lists, and a trailing `[{file} {line}]`, left out.
pub fn short(name: &str) -> String {
    const LONGEST_LIST: usize = 14;
    const LONGEST_NAME: usize = 100;
    let name = full(name);
    // Loops and samples keep their line, since they can differ in nothing else.
    let line = |location: &str| Some(format!(":{}", location.split_once("} {")?.1.split([',', '}']).next()?));
    let name = match name.split_once(" [{") {
        Some((bare, location)) if bare.starts_with('[') || bare.contains(": ") => {
            format!("{bare}{}", line(location).unwrap_or_default())
        }
        Some((bare, _)) => bare.strip_suffix(" C").unwrap_or(bare).into(),
        None => name.into(),
    };
    let (mut short, mut list_start, mut depth) = (String::new(), 0, 0);
    for (at, c) in name.char_indices() {
        let is_operator = name[..at].trim_end_matches(['<', '>', '-', '=']).ends_with("operator");
        match c {
            '(' | '<' if c == '(' || !is_operator => {
                list_start = if depth == 0 { at } else { list_start };
                depth += 1;
            }
            ')' | '>' if depth > 0 && (c == ')' || !is_operator) => {
                depth -= 1;
                match &name[list_start..=at] {
                    _ if depth > 0 => {}
                    list if list.len() > LONGEST_LIST + 2 => short.extend([&list[..1], "…", &list[list.len() - 1..]]),
                    list => short.push_str(list),
                }
            }
            _ if depth == 0 => short.push(c),
            _ => {}
        }
    }
    short.push_str(if depth > 0 { &name[list_start..] } else { "" });
    cut(&short, LONGEST_NAME)
}

/// At most `most` characters, and an ellipsis if there were more.
pub fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A name that tells a lane from all others: every rank has a "Master thread".
pub fn lane(run: &Run, id: LaneId) -> String {
    let lane = run.lane(id);
    let is_one_of_all = || {
        run.lanes.len() > 1
            && [run.lanes.first(), run.lanes.last()].into_iter().flatten().all(|end| end.group == lane.group)
    };
    let name = match lane.group.map(|group| &run.group(group).name) {
        None => lane.name.clone(),
        Some(group) if lane.name.starts_with(group) || is_one_of_all() => lane.name.clone(),
        Some(group) if shares_group(run, id) || lane.kind != LaneKind::Cpu => format!("{group} · {}", lane.name),
        Some(group) => group.clone(),
    };
    printable(&name).into()
}

/// One lane, or the first and last of several.
pub fn lanes(run: &Run, lanes: Range<u32>) -> String {
    let [first, last] = [lanes.start, lanes.end - 1].map(|id| lane(run, LaneId(id)));
    if lanes.len() > 1 { format!("{first} to {last}") } else { first }
}

pub(crate) fn shares_group(run: &Run, id: LaneId) -> bool {
    let neighbours = [id.index().wrapping_sub(1), id.index() + 1].map(|index| run.lanes.get(index));
    neighbours.into_iter().flatten().any(|neighbour| neighbour.group == run.lane(id).group)
}

pub fn marker_kind(kind: MarkerKind) -> &'static str {
    if kind == MarkerKind::Bookmark { "marker" } else { "log message" }
}

/// A run's folder and file. The file alone says little: every Score-P run is `traces.otf2`.
pub fn run(path: &Path) -> String {
    let parts: Vec<_> = path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
    printable(&parts.into_iter().rev().collect::<Vec<_>>().join("/")).into()
}

/// Names that tell runs apart: of each path, the last part in which the paths differ, and more only where needed.
pub fn runs(paths: &[&Path]) -> Vec<String> {
    let parts: Vec<Vec<_>> =
        paths.iter().map(|path| path.iter().rev().map(|p| p.to_string_lossy()).collect()).collect();
    let name = |own: &Vec<Cow<str>>| {
        let mut alike: Vec<_> = parts.iter().filter(|other| *other != own).collect();
        if alike.is_empty() {
            return None;
        }
        // A folder is what people name, so it is preferred to the file in it.
        let levels = [1, 0].into_iter().chain(2..own.len()).filter(|&level| level < own.len());
        let mut telling = Vec::new();
        for level in levels {
            let before = alike.len();
            alike.retain(|other| other.get(level) == own.get(level));
            telling.extend((alike.len() < before).then_some(level));
        }
        telling.sort_by_key(|&level| std::cmp::Reverse(level));
        Some(printable(&telling.iter().map(|&level| &*own[level]).collect::<Vec<_>>().join("/")).into_owned())
    };
    let names: Vec<_> = parts.iter().zip(paths).map(|(own, path)| name(own).unwrap_or_else(|| run(path))).collect();
    let numbered = |(index, name): (usize, &String)| match names[..index].iter().filter(|other| *other == name).count()
    {
        0 => name.clone(),
        earlier => format!("{name} ({})", earlier + 1),
    };
    names.iter().enumerate().map(numbered).collect()
}

/// `file:line`, as editors take it.
pub fn location(routine: &raceway_core::Routine) -> Option<String> {
    let source = routine.source.as_ref()?;
    Some(format!("{}{}", printable(&source.file), source.line.map(|line| format!(":{line}")).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_left_out() {
        for (name, expected) in [
            ("Tile::step(int s)", "Tile::step(int s)"),
            ("std::vector<std::pair<int, double>>::push(const std::pair<int, double>&)", "std::vector<…>::push(…)"),
            ("operator<<(std::ostream&, Grid const&)", "operator<<(…)"),
            ("void f(int) [{a.c} {14,1}-{61,1}]", "void f(int)"),
            ("[SAMPLE] f [{a.c} {103}]", "[SAMPLE] f:103"),
            ("a < b", "a < b"),
            ("_ZN4Grid6smoothEi", "Grid::smooth(int)"),
            ("", "(unnamed)"),
        ] {
            assert_eq!(short(name), expected);
        }
    }

    #[test]
    fn runs_are_named_by_what_tells_them_apart() {
        let named = |paths: &[&str]| runs(&paths.iter().map(Path::new).collect::<Vec<_>>());
        assert_eq!(named(&["/x/base/traces.otf2", "/x/tuned/traces.otf2"]), ["base", "tuned"]);
        assert_eq!(named(&["/x/a.eventlog", "/x/b.eventlog"]), ["a.eventlog", "b.eventlog"]);
        assert_eq!(named(&["/a/out/t.otf2", "/b/out/t.otf2", "/b/new/t.otf2"]), ["a/out", "b/out", "new"]);
        assert_eq!(named(&["/x/t.otf2", "/x/t.otf2"]), ["x/t.otf2", "x/t.otf2 (2)"]);
    }

    #[test]
    fn control_codes_become_text() {
        assert_eq!(printable("a\u{1b}[2J\nλ"), "a\\u{1b}[2J\\nλ");
    }
}
