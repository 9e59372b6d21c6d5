//! A progress bar on standard error, if that is a terminal.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use raceway_core::Progress;

/// What takes less than this shows no bar.
const INTERVAL: Duration = Duration::from_millis(150);
const STEPS: f32 = 1000.0;

/// Shows how far `work` has come, and takes the bar away when it ends.
pub fn shown<T>(activity: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            let style = ProgressStyle::with_template(&format!("{activity} [{{bar:40}}] {{percent:>3}}% {{elapsed}}"));
            let bar =
                ProgressBar::new(STEPS as u64).with_style(style.expect("the template is valid").progress_chars("=> "));
            let mut is_drawn = false;
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((progress.fraction() * STEPS) as u64);
                is_drawn = true;
            }
            if is_drawn {
                bar.finish_and_clear();
            }
        });
        work(progress)
    })
}
