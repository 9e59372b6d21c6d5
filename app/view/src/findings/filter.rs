//! Files that tell a tracer not to measure tiny routines.

use raceway_core::analysis::{Detail, Finding};
use raceway_core::{LayerId, Run};

use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterFormat {
    ScoreP,
    Tau,
}

impl FilterFormat {
    pub const ALL: [Self; 2] = [Self::ScoreP, Self::Tau];

    pub fn name(self) -> &'static str {
        match self {
            Self::ScoreP => "Score-P",
            Self::Tau => "TAU",
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::ScoreP => "scorep.filter",
            Self::Tau => "select.tau",
        }
    }
}

/// `None` for any finding but that of measurement overhead.
pub fn filter_file(run: &Run, finding: &Finding, format: FilterFormat) -> Option<String> {
    let Detail::TinyRoutines { routines, .. } = &finding.detail else { return None };
    let names = routines.iter().map(|&id| run.layer(LayerId::PRIMARY).routine(id).name.as_str());
    // TAU adds notes to a name, and matches without them.
    let names =
        names.map(|name| name.split_once(" [{").map_or(name, |(bare, _)| bare).trim_end_matches("[THROTTLED]").trim());
    // No pattern can spell a control code.
    let names = names.filter(|name| !name.is_empty() && names::printable(name) == *name);
    let (head, lines, foot): (_, String, _) = match format {
        FilterFormat::ScoreP => (
            "# Use with SCOREP_FILTERING_FILE.\nSCOREP_REGION_NAMES_BEGIN\n",
            names.map(score_p_line).collect(),
            "SCOREP_REGION_NAMES_END\n",
        ),
        FilterFormat::Tau => (
            "# Use with -optTauSelectFile, or TAU_SELECT_FILE.\nBEGIN_EXCLUDE_LIST\n",
            names.filter_map(tau_line).collect(),
            "END_EXCLUDE_LIST\n",
        ),
    };
    Some(format!("{head}{lines}{foot}"))
}

/// A pattern is a shell wildcard that ends at a blank.
fn score_p_line(name: &str) -> String {
    let is_keyword = matches!(name, "EXCLUDE" | "INCLUDE" | "MANGLED" | "DEMANGLED") || name.starts_with("SCOREP_");
    let mut pattern = String::from(if is_keyword { "\\" } else { "" });
    for c in name.chars() {
        pattern.extend(" *?[]#\\".contains(c).then_some('\\'));
        pattern.push(c);
    }
    if name.starts_with("_Z") {
        format!("  EXCLUDE MANGLED {pattern} DEMANGLED\n")
    } else {
        format!("  EXCLUDE {pattern}\n")
    }
}

/// There is no way to escape the wildcard `#`, a quote or the list's end.
fn tau_line(name: &str) -> Option<String> {
    (!name.contains(['#', '"']) && !name.contains("_LIST")).then(|| format!("{name}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_becomes_a_wildcard_or_a_keyword() {
        assert_eq!(score_p_line("int* at(int [2])"), "  EXCLUDE int\\*\\ at(int\\ \\[2\\])\n");
        assert_eq!(score_p_line("INCLUDE"), "  EXCLUDE \\INCLUDE\n");
        assert_eq!(score_p_line("_Z2ati"), "  EXCLUDE MANGLED _Z2ati DEMANGLED\n");
        assert_eq!(
            ["int* at(int)", "#", "END_EXCLUDE_LIST"].map(tau_line),
            [Some("int* at(int)\n".into()), None, None]
        );
    }
}
