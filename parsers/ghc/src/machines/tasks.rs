//! A task is a thread of the operating system that works for the runtime.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Event, Verdict};

const IS_ALIVE: &str = "is created while it is alive";
const IS_NOT_ALIVE: &str = "is not alive";

fn verdict(task: u64, fault: Option<&str>) -> Verdict {
    fault.map_or(Ok(()), |fault| Err(format!("Task {task:#x} {fault}.")))
}

/// The capability of each task that is alive.
#[derive(Default)]
pub struct TaskPool(FxHashMap<u64, u16>);

impl TaskPool {
    pub(super) fn accept(&mut self, event: Event) -> Verdict {
        match event {
            Event::CreateTask { task, cap, .. } => verdict(task, self.0.insert(task, cap).map(|_| IS_ALIVE)),
            Event::DeleteTask { task } => verdict(task, self.0.remove(&task).is_none().then_some(IS_NOT_ALIVE)),
            Event::MigrateTask { task, from, to } => {
                let is_elsewhere = |cap| (cap != from).then_some("leaves a capability that it is not on");
                verdict(task, self.0.insert(task, to).map_or(Some(IS_NOT_ALIVE), is_elsewhere))
            }
            _ => Ok(()),
        }
    }
}

/// The kernel thread of each task that is alive.
#[derive(Default)]
pub struct Tasks {
    alive: FxHashMap<u64, u64>,
    kernel_threads: FxHashSet<u64>,
}

impl Tasks {
    pub(super) fn accept(&mut self, event: Event) -> Verdict {
        match event {
            Event::CreateTask { task, kernel_thread, .. } => {
                let is_shared = (!self.kernel_threads.insert(kernel_thread)).then_some("has another's kernel thread");
                verdict(task, self.alive.insert(task, kernel_thread).map(|_| IS_ALIVE).or(is_shared))
            }
            Event::DeleteTask { task } => {
                let freed = self.alive.remove(&task).inspect(|thread| _ = self.kernel_threads.remove(thread));
                verdict(task, freed.is_none().then_some(IS_NOT_ALIVE))
            }
            Event::MigrateTask { task, .. } => verdict(task, (!self.alive.contains_key(&task)).then_some(IS_NOT_ALIVE)),
            _ => Ok(()),
        }
    }
}
