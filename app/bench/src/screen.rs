//! Times a viewer from outside, on a virtual display of its own.
//!
//! The trace counts as drawn at the last change of the screen before the viewer comes to rest. That is the same for
//! every viewer, and includes whatever it draws after the timeline.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::measure::{Contender, Usage, output_of};
use crate::programs::installed;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A viewer is at rest when, for this long, the screen has not changed and it has used under a twentieth of a core.
const REST: Duration = Duration::from_secs(2);
const GIVE_UP: Duration = Duration::from_secs(180);
/// Linux counts CPU time in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

/// Ends the process when dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Running {
    fn proc_file(&self, name: &str) -> Result<String> {
        Ok(std::fs::read_to_string(format!("/proc/{}/{name}", self.0.id()))?)
    }

    fn cpu_time(&self) -> Result<Duration> {
        let stat = self.proc_file("stat")?;
        let after_name = stat.rsplit(") ").next().unwrap_or_default();
        let user_and_system = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
        Ok(TICK * user_and_system.sum::<Result<u32, _>>()?)
    }

    fn peak_bytes(&self) -> Result<f64> {
        let status = self.proc_file("status")?;
        let kib = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).context("no peak memory")?;
        Ok(kib.parse::<f64>()? * 1024.0)
    }
}

pub struct Launch {
    pub viewer: Command,
    pub scratch: PathBuf,
    /// Where the final picture is saved, in XWD format, so that one can see what was timed.
    pub picture: PathBuf,
    /// How long to watch the window after the first launch, and then the CPU time that it used meanwhile.
    pub watch_idle_for: Duration,
    pub idle_cpu_time: Option<Duration>,
}

impl Contender for Launch {
    fn run(&mut self) -> Result<Usage> {
        let home = tempfile::tempdir_in(&self.scratch)?;
        let (_server, display) = start_display(home.path())?;
        let screen = home.path().join("Xvfb_screen0");
        // No settings from earlier, but Mesa's cache of compiled shaders stays, as it does for a user.
        let folders = ["XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, home.path()));
        self.viewer.envs(folders).env("DISPLAY", display).env_remove("WAYLAND_DISPLAY").current_dir(&home);

        let start = Instant::now();
        let mut viewer = Running(self.viewer.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let drawn = last_change(&screen, &mut viewer).with_context(|| format!("{:?}", self.viewer))?;
        let (seconds, busy) = ((drawn - start).as_secs_f64(), viewer.cpu_time()?);
        std::fs::copy(screen, &self.picture)?;
        if self.idle_cpu_time.is_none() {
            std::thread::sleep(self.watch_idle_for);
            self.idle_cpu_time = Some(viewer.cpu_time()? - busy);
        }
        Ok(Usage { seconds, cores: busy.as_secs_f64() / seconds, peak_bytes: viewer.peak_bytes()? })
    }
}

/// Returns the server, which keeps its screen in a file of this folder, and the value for `DISPLAY`.
fn start_display(folder: &Path) -> Result<(Running, String)> {
    const PACKAGES: &str = "xvfb xdotool libgl1-mesa-dri libxkbcommon-x11-0";
    let (mut xvfb, mut xdotool) = (installed("Xvfb", PACKAGES)?, installed("xdotool", PACKAGES)?);
    xvfb.args("-displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset -fbdir".split(' ')).arg(folder);
    let mut server = Running(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let number = BufReader::new(server.0.stdout.as_mut().context("no pipe")?).lines().next();
    let display = format!(":{}", number.context("Xvfb did not start")??);
    // In the middle of the screen, the pointer would bring up a tooltip.
    output_of(xdotool.args(["mousemove", "1599", "999"]).env("DISPLAY", &display))?;
    Ok((server, display))
}

fn last_change(screen: &Path, viewer: &mut Running) -> Result<Instant> {
    let (mut file, mut before) = (std::fs::File::open(screen)?, std::fs::read(screen)?);
    let (start, mut now) = (Instant::now(), before.clone());
    let (mut changed, mut stirred, mut cpu_when_stirred) = (None, start, Duration::ZERO);
    loop {
        std::thread::sleep(LOOK_EVERY);
        ensure!(viewer.0.try_wait()?.is_none(), "the viewer ended");
        ensure!(start.elapsed() < GIVE_UP, "the viewer did not come to rest");
        file.rewind()?;
        file.read_exact(&mut now)?;
        let (has_changed, cpu_time) = (now != before, viewer.cpu_time()?);
        if has_changed || cpu_time - cpu_when_stirred > REST / 20 {
            (stirred, cpu_when_stirred) = (Instant::now(), cpu_time);
        }
        if has_changed {
            changed = Some(stirred);
            std::mem::swap(&mut now, &mut before);
        }
        if let Some(changed) = changed.filter(|_| stirred.elapsed() > REST) {
            return Ok(changed);
        }
    }
}
