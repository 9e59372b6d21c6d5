use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Event, FINISHED, Verdict, owner, require};

/// Which threads run on which capability.
#[derive(Default)]
pub struct Running {
    by_cap: FxHashMap<u16, u32>,
    by_thread: FxHashMap<u32, u16>,
}

impl Running {
    pub fn on(&self, cap: u16) -> Option<u32> {
        self.by_cap.get(&cap).copied()
    }

    pub fn has_room(&self, thread: u32, cap: u16) -> Verdict {
        match (self.on(cap), self.by_thread.get(&thread)) {
            (Some(other), _) => Err(format!("Thread {thread} runs on a capability where thread {other} still runs.")),
            (_, Some(other)) => Err(format!("Thread {thread} runs while it still runs on capability {other}.")),
            _ => Ok(()),
        }
    }

    pub fn start(&mut self, thread: u32, cap: u16) {
        self.by_cap.insert(cap, thread);
        self.by_thread.insert(thread, cap);
    }

    /// Returns whether it was running.
    pub fn stop(&mut self, thread: u32) -> bool {
        self.by_thread.remove(&thread).inspect(|cap| _ = self.by_cap.remove(cap)).is_some()
    }
}

/// A capability runs one thread at a time, and a thread runs on one capability.
#[derive(Default)]
pub struct ThreadRun(Running);

impl ThreadRun {
    pub(super) fn accept(&mut self, event: Event, cap: Option<u16>) -> Verdict {
        match event {
            Event::Thread(thread, Change::Run) => {
                let cap = owner(cap)?;
                self.0.has_room(thread, cap).map(|()| self.0.start(thread, cap))
            }
            Event::Thread(thread, Change::Stop(_)) => {
                owner(cap)?;
                require(self.0.stop(thread), || format!("Thread {thread} stops, but is not running."))
            }
            _ => Ok(()),
        }
    }
}

/// The threads that are alive.
#[derive(Default)]
pub struct ThreadPool(FxHashSet<u32>);

impl ThreadPool {
    pub(super) fn accept(&mut self, event: Event, cap: Option<u16>) -> Verdict {
        let Event::Thread(thread, change) = event else { return Ok(()) };
        let (is_fine, fault) = match change {
            Change::Create => (self.0.insert(thread), "is created while it is alive"),
            Change::Migrate => (self.0.contains(&thread), "migrates, but is not alive"),
            Change::Stop(status) => (status != FINISHED || self.0.remove(&thread), "finishes, but is not alive"),
            _ => return Ok(()),
        };
        owner(cap)?;
        require(is_fine, || format!("Thread {thread} {fault}."))
    }
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Initial,
    /// Queued or stopped, which allow the same.
    Waiting,
    Running,
    Finished,
}

/// Each thread's own life.
#[derive(Default)]
pub struct Threads(FxHashMap<u32, State>);

impl Threads {
    pub(super) fn accept(&mut self, event: Event, cap: Option<u16>) -> Verdict {
        let Event::Thread(thread, change) = event else { return Ok(()) };
        let action = match change {
            Change::Create => "is created",
            Change::Run => "runs",
            Change::Stop(_) => "stops",
            // One for another capability is only a message to it.
            Change::Wake { on } if Some(on) == cap => "is woken",
            _ => return Ok(()),
        };
        let state = self.0.entry(thread).or_default();
        let fault = |when: &str| Err(format!("Thread {thread} {action} {when}."));
        *state = match (*state, change) {
            (State::Running, Change::Stop(FINISHED)) => State::Finished,
            (State::Initial, Change::Create)
            | (State::Waiting, Change::Wake { .. })
            | (State::Running, Change::Stop(_)) => State::Waiting,
            (State::Waiting, Change::Run) => State::Running,
            (State::Initial, _) => return fault("before it is created"),
            (State::Waiting, _) => return fault("while it waits"),
            (State::Running, _) => return fault("while it runs"),
            (State::Finished, _) => return fault("after it has finished"),
        };
        Ok(())
    }
}
