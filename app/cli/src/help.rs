//! The `completions` and `man` commands.

use std::io::Write;
use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli completions bash > ~/.local/share/bash-completion/completions/raceway-cli
  raceway-cli completions fish > ~/.config/fish/completions/raceway-cli.fish")]
pub struct Completions {
    shell: Shell,
}

pub fn completions(arguments: &Completions, mut tool: Command, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    // The generator panics at a closed pipe.
    let (name, mut script) = (tool.get_name().to_string(), Vec::new());
    clap_complete::generate(arguments.shell, &mut tool, name, &mut script);
    out.write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// One page, with a section for each command.
pub fn man(tool: Command, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let mut tool = tool.disable_help_subcommand(true);
    tool.build();
    let page = Man::new(tool.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    verbatim(&tool, &mut Roff::new()).to_writer(out)?;
    for command in tool.get_subcommands() {
        let mut section = Roff::new();
        section.control("SH", [command.get_name().to_uppercase().as_str()]);
        section.text([roman(command.get_about().map(ToString::to_string).unwrap_or_default())]).control("PP", []);
        section.text([roman(command.clone().render_usage().to_string())]).to_writer(out)?;

        let mut options = Vec::new();
        Man::new(command.clone()).render_options_section(&mut options)?;
        let mut lines = options.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b".SH"));
        lines.try_for_each(|line| out.write_all(line))?;
        verbatim(command, &mut Roff::new()).to_writer(out)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// What a command's help ends with, line by line.
fn verbatim<'a>(command: &Command, roff: &'a mut Roff) -> &'a mut Roff {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    roff.control("PP", []).control("nf", []).text([roman(text)]).control("fi", [])
}
