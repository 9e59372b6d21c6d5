//! The `compare` command.

use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments, _: &mut impl Write) -> anyhow::Result<ExitCode> {
    anyhow::bail!("compare is not built yet")
}
