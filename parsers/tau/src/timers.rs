//! From the name and groups of one of TAU's timers to a routine.

use raceway_core::{Class, Routine, Source};
use raceway_parsing::classes;

/// `groups` are separated by `|`.
pub fn routine(name: &str, groups: &str) -> Routine {
    let own_group = groups.split('|').map(str::trim).find(|group| !matches!(*group, "" | "TAU_CALLPATH" | "TAU_PHASE"));
    let is_device_call =
        |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let library = match own_group {
        Some("MPI") => Some("MPI"),
        Some("TAU_OPENMP" | "OpenMP") => Some("OpenMP"),
        _ if is_device_call("cuda") || is_device_call("cu") => Some("CUDA"),
        _ if is_device_call("hip") => Some("HIP"),
        _ if name == "FLUSH" => Some(classes::MEASUREMENT),
        _ => classes::library_of(name),
    };
    // A source file called barrier.c says nothing of the class.
    let (bare, location) = name.split_once(" [{").unwrap_or((name, ""));
    let class = classes::class_of(bare, library.unwrap_or_default());
    let class = if bare.starts_with("OpenMP_IDLE") { Class::Idle } else { class };
    Routine {
        source: source(location),
        ..Routine::new(name, library.or(own_group).unwrap_or("TAU_DEFAULT").to_string(), class)
    }
}

pub fn is_start_up(name: &str) -> bool {
    classes::class_of(name, "") == Class::Startup
}

/// What follows `[{` in `[{file.c} {14,1}-{61,1}]`.
fn source(location: &str) -> Option<Source> {
    let (file, position) = location.split_once("} {")?;
    let line = position.split([',', '}']).next()?.parse().ok().filter(|&line| line > 0);
    Some(Source { file: file.into(), line })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_location_is_read_but_decides_no_class() {
        let found = routine("OpenMP_LOOP: solve [{barrier.c} {14,1}-{61,1}]", "TAU_CALLPATH | TAU_OPENMP");
        assert_eq!((&*found.group, found.class), ("OpenMP", Class::Useful));
        assert_eq!(found.source, Some(Source { file: "barrier.c".into(), line: Some(14) }));
        assert_eq!(routine("MPI Collective Sync", "MPI").class, Class::Waiting);
    }
}
