//! The threads that evaluate sparks. Modern runtimes name them only under `-lf`.

use rustc_hash::FxHashMap;

use super::threads::Running;
use super::{Change, Event, FINISHED, Verdict, owner, require};

#[derive(Clone, Copy)]
enum State {
    Initial,
    /// It runs, and has had no spark yet.
    Started,
    Evaluating,
    Paused,
    Finished,
}

#[derive(Default)]
pub struct Sparks {
    threads: FxHashMap<u32, State>,
    running: Running,
}

impl Sparks {
    pub(super) fn accept(&mut self, event: Event, cap: Option<u16>) -> Verdict {
        match event {
            Event::Thread(thread, Change::BecomeSparkThread) => {
                owner(cap)?;
                let is_new = self.threads.insert(thread, State::Initial).is_none();
                require(is_new, || format!("Thread {thread} becomes a spark thread twice."))
            }
            Event::Thread(thread, Change::Run) => {
                let cap = owner(cap)?;
                self.running.has_room(thread, cap)?;
                let Some(state) = self.threads.get_mut(&thread) else { return Ok(()) };
                self.running.start(thread, cap);
                *state = match state {
                    State::Initial => State::Started,
                    State::Paused => State::Evaluating,
                    _ => return Err(format!("Spark thread {thread} runs after it has finished.")),
                };
                Ok(())
            }
            Event::Thread(thread, Change::Stop(status)) => {
                owner(cap)?;
                let Some(state) = self.threads.get_mut(&thread) else { return Ok(()) };
                self.running.stop(thread);
                *state = match (*state, status) {
                    (State::Started | State::Evaluating, FINISHED) => State::Finished,
                    (State::Evaluating, _) => State::Paused,
                    (State::Started, _) => return Err(format!("Spark thread {thread} pauses before its first spark.")),
                    _ => return Err(format!("Spark thread {thread} stops, but is not running.")),
                };
                Ok(())
            }
            Event::Spark => {
                self.threads.extend(cap.and_then(|cap| self.running.on(cap)).map(|thread| (thread, State::Evaluating)));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
