//! Work that must not hold up a frame.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use eframe::egui;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A query that was this quick last time is waited for, so that a small run never shows a stale frame. A frame waits
/// no longer than this for all its queries together.
const WORTH_WAITING_FOR: Duration = Duration::from_micros(1500);

static QUICK_POOL: LazyLock<ThreadPool> = LazyLock::new(|| background_pool(8));
static LENGTHY_POOL: LazyLock<ThreadPool> = LazyLock::new(|| background_pool(14));

/// Its threads give way to the UI thread, even when they have work for every core.
fn background_pool(_niceness: i32) -> ThreadPool {
    let lower_priority = move |_| {
        // Only Linux has a niceness for each thread.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(_niceness);
    };
    ThreadPoolBuilder::new().start_handler(lower_priority).panic_handler(drop).build().expect("threads can be started")
}

/// Frees what may be the last hold on a large answer, which can take longer than a frame.
pub fn discard(value: impl Send + 'static) {
    QUICK_POOL.spawn(move || drop(value));
}

/// Starts jobs, and repaints the window when one ends.
#[derive(Clone)]
pub struct Jobs {
    context: egui::Context,
    running: Arc<AtomicUsize>,
    /// Whether a job has ended since the last frame began.
    has_news: Arc<AtomicBool>,
    has_crashed: Arc<AtomicBool>,
    waited: Arc<Mutex<Duration>>,
    is_lengthy: bool,
}

impl Jobs {
    pub fn new(context: &egui::Context) -> Self {
        Self {
            context: context.clone(),
            running: Arc::default(),
            has_news: Arc::default(),
            has_crashed: Arc::default(),
            waited: Arc::default(),
            is_lengthy: false,
        }
    }

    /// For work that reads a whole run. It has threads of its own, so that the timeline does not queue behind it.
    pub fn lengthy(&self) -> Self {
        Self { is_lengthy: true, ..self.clone() }
    }

    pub fn begin_frame(&self) {
        self.has_news.store(false, SeqCst);
        *self.waited() = Duration::ZERO;
    }

    /// How long this frame has waited for queries.
    fn waited(&self) -> MutexGuard<'_, Duration> {
        self.waited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether any job runs, or has an outcome that no frame has shown yet.
    pub fn are_pending(&self) -> bool {
        self.running.load(SeqCst) > 0 || self.has_news.load(SeqCst)
    }

    /// Whether any job has panicked. Its view then stays empty.
    pub fn has_crashed(&self) -> bool {
        self.has_crashed.load(SeqCst)
    }

    /// On a thread of its own, for work that may block.
    pub fn start<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Job<T> {
        let (task, job) = self.task(work);
        std::thread::spawn(task);
        job
    }

    fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Job<T> {
        let (task, job) = self.task(work);
        if self.is_lengthy { &LENGTHY_POOL } else { &QUICK_POOL }.spawn(task);
        job
    }

    fn task<T: Send + 'static, W: FnOnce() -> T + Send + 'static>(
        &self,
        work: W,
    ) -> (impl FnOnce() + Send + use<T, W>, Job<T>) {
        let (sender, receiver) = channel();
        self.running.fetch_add(1, SeqCst);
        let ending = Ending(self.clone());
        let task = move || {
            // Declared in this order, the channel closes before the repaint, even if the work panics.
            let _ending = ending;
            let sender = sender;
            _ = sender.send(work());
        };
        (task, Job(receiver))
    }
}

struct Ending(Jobs);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.has_crashed.fetch_or(std::thread::panicking(), SeqCst);
        self.0.has_news.store(true, SeqCst);
        self.0.context.request_repaint();
        self.0.running.fetch_sub(1, SeqCst);
    }
}

pub struct Job<T>(Receiver<T>);

/// The job's thread panicked, which is a bug in Raceway.
pub struct Crashed;

impl<T> Job<T> {
    /// `None` while it runs.
    pub fn outcome(&self) -> Option<Result<T, Crashed>> {
        self.outcome_within(Duration::ZERO)
    }

    fn outcome_within(&self, patience: Duration) -> Option<Result<T, Crashed>> {
        match self.0.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => None,
            outcome => Some(outcome.map_err(|_| Crashed)),
        }
    }
}

/// The answer to a question that changes as the user works. At most one job runs, always for the newest question.
pub struct Query<K, V> {
    running: Option<(K, Job<(V, Duration)>)>,
    answered: Option<(K, Option<Arc<V>>)>,
    is_slow: bool,
}

impl<K, V> Default for Query<K, V> {
    fn default() -> Self {
        Self { running: None, answered: None, is_slow: false }
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + Sync + 'static> Query<K, V> {
    /// The latest answer, which may be to an earlier question.
    pub fn ask(&mut self, jobs: &Jobs, question: K, work: impl FnOnce(K) -> V + Send + 'static) -> Option<Arc<V>> {
        self.collect(Duration::ZERO);
        if self.running.is_none() && self.answered.as_ref().is_none_or(|(answered, _)| *answered != question) {
            let asked = question.clone();
            let job = jobs.compute(move || {
                let start = Instant::now();
                (work(asked), start.elapsed())
            });
            self.running = Some((question, job));
            if !self.is_slow {
                let (start, mut waited) = (Instant::now(), jobs.waited());
                self.collect(WORTH_WAITING_FOR.saturating_sub(*waited));
                *waited += start.elapsed();
            }
        }
        self.latest()
    }

    pub fn latest(&self) -> Option<Arc<V>> {
        self.answered.as_ref()?.1.clone()
    }

    /// Like `ask`, but gives no answer to an earlier question.
    pub fn ask_exactly(
        &mut self,
        jobs: &Jobs,
        question: K,
        work: impl FnOnce(K) -> V + Send + 'static,
    ) -> Option<Arc<V>> {
        let answer = self.ask(jobs, question.clone(), work);
        answer.filter(|_| self.answered.as_ref().is_some_and(|(answered, _)| *answered == question))
    }

    /// Whether the answer is about to change.
    pub fn is_working(&self) -> bool {
        self.running.is_some()
    }

    fn collect(&mut self, patience: Duration) {
        if let Some(outcome) = self.running.as_ref().and_then(|(_, job)| job.outcome_within(patience)) {
            let was_slow =
                std::mem::replace(&mut self.is_slow, outcome.as_ref().is_ok_and(|&(_, time)| time > WORTH_WAITING_FOR));
            let answered = self.running.take().map(|(question, _)| (question, outcome.ok().map(|(v, _)| Arc::new(v))));
            let old = std::mem::replace(&mut self.answered, answered);
            // Even a quick answer's question may hold a large one.
            if was_slow { LENGTHY_POOL.spawn(move || drop(old)) } else { discard(old) }
        }
    }
}

/// A value that is quick enough to make within a frame, but not in every frame.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn get(&mut self, key: K, make: impl FnOnce(&K) -> V) -> &V {
        self.0.take_if(|(known, _)| *known != key);
        let (_, value) = self.0.get_or_insert_with(|| {
            let value = make(&key);
            (key, value)
        });
        value
    }
}

/// A shared value as part of a question: equal only to itself, and so cheap to compare.
#[derive(Debug, Default)]
pub struct Same<T>(pub Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::ops::Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Same<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}
