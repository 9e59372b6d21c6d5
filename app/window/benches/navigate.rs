//! Times the window's own work on a trace, without a display: `cargo bench --bench navigate -- PATH...`.
//!
//! Frames are laid out and turned into triangles as for a 1600×1000 window at 60 Hz. What the GPU does is left out.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::egui::{Context, Event, Pos2, RawInput, Rect, pos2, vec2};
use raceway::{Action, App, Panel, RunAction};
use raceway_core::TimeRange;
use raceway_core::query::profile;

const FRAME: Duration = Duration::from_micros(16_667);

struct Window {
    context: Context,
    app: App,
}

impl Window {
    /// Returns the UI thread's time.
    fn frame(&mut self) -> Duration {
        let start = Instant::now();
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1600.0, 1000.0))),
            max_texture_side: Some(16384),
            events: vec![Event::PointerMoved(pos2(700.0, 400.0))],
            ..RawInput::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.context.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed()
    }

    fn view(&self) -> TimeRange {
        self.app.shown().first().expect("each path holds one run that loads").viewport.range()
    }

    /// Reports the frames' times. With few cores, they include waiting for one while queries run.
    fn play(&mut self, steps: usize) {
        let frame = |step| {
            self.app.apply(script(step, self.view()).into());
            let (before, time) = (thread_cpu_time(), self.frame());
            let worked = thread_cpu_time().zip(before).map(|(after, before)| after - before);
            std::thread::sleep(FRAME.saturating_sub(time));
            (time, worked)
        };
        let (times, worked): (_, Vec<_>) = (0..steps).map(frame).unzip();
        report("  UI thread, per frame", times);
        worked.into_iter().collect::<Option<_>>().into_iter().for_each(|times| report("  of that, on a core", times));
    }

    fn time_until_settled(&mut self, action: impl Into<Action>) -> Duration {
        let start = Instant::now();
        self.app.apply(action.into());
        self.frame();
        while self.app.is_busy() {
            std::thread::sleep(FRAME / 8);
            self.frame();
        }
        start.elapsed()
    }
}

fn thread_cpu_time() -> Option<Duration> {
    cfg_select! {
        target_os = "linux" => rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok(),
        _ => None,
    }
}

/// Zooms in by a factor of a million and out again, with pans and selections on the way.
fn script(step: usize, view: TimeRange) -> RunAction {
    match step % 8 {
        0 => RunAction::SelectRange(Some(TimeRange::new(
            view.start + view.duration() / 5,
            view.end - view.duration() / 3,
        ))),
        1 | 2 => RunAction::Pan(if step % 64 < 32 { 0.03 } else { -0.03 }),
        _ => RunAction::Zoom(if step < 240 { 1.1 } else { 1.0 / 1.1 }, 0.4),
    }
}

/// Ranges of all lengths, spread evenly over a view.
fn any_range(step: u32, view: TimeRange) -> TimeRange {
    let time = |factor: f64| view.start + ((f64::from(step + 1) * factor).fract() * view.duration() as f64) as i64;
    TimeRange::between(time(0.754_877_666), time(0.569_840_291))
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!("{what}: median {:.1?}, 99th percentile {:.1?}", times[times.len() / 2], times[times.len() * 99 / 100]);
}

fn main() {
    let paths: Vec<_> =
        std::env::args_os().skip(1).filter(|argument| argument != "--bench").map(PathBuf::from).collect();
    if paths.is_empty() {
        return println!("usage: cargo bench --bench navigate -- ABSOLUTE_PATH...");
    }
    let context = Context::default();
    let mut window = Window { app: App::new(&context, None), context };
    window.frame();
    let opening = window.time_until_settled(Action::Open(paths));
    println!("from opening to every view drawn: {opening:.2?}");

    window.play(480);

    window.time_until_settled(RunAction::FitAll);
    let delays = (0..480).map(|step| window.time_until_settled(script(step, window.view())));
    report("from an action to every view up to date", delays.collect());

    window.time_until_settled(RunAction::FitAll);
    let (whole_view, mut tables, mut delays) = (window.view(), Vec::new(), Vec::new());
    for range in (0..100).map(|step| any_range(step, whole_view)) {
        delays.push(window.time_until_settled(RunAction::SelectRange(Some(range))));
        let (focus, start) = (window.app.shown()[0], Instant::now());
        std::hint::black_box(profile(focus.run(), &focus.scope()));
        tables.push(start.elapsed());
    }
    report("the routine table of a range", tables);
    report("from selecting a range to the table that shows it", delays);

    let whole = [Panel::Findings, Panel::CallTree, Panel::Durations, Panel::Messages, Panel::Events, Panel::Report(2)];
    let is_one_run = window.app.shown().len() == 1;
    for panel in whole.into_iter().filter(|_| is_one_run) {
        window.time_until_settled(RunAction::ClearSelection);
        window.time_until_settled(RunAction::FitAll);
        println!(
            "{panel:?}, or the routines if the run lacks it: {:.2?}",
            window.time_until_settled(RunAction::ShowPanel(panel))
        );
        window.play(120);
        window.time_until_settled(RunAction::ShowPanel(Panel::Routines));
    }
}
