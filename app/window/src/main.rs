//! `raceway`: the window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod launch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, ValueEnum};
use launch::Renderer;
use raceway::{Action, App, Example};
use raceway_core::Nanos;
use raceway_core::build::Part;
use raceway_core::query::LaneSet;
use raceway_view::part;

/// Shows where the time of a parallel program went.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Traces to open: a trace's file, any one of its files, or its folder. Several open as a comparison
    paths: Vec<PathBuf>,
    /// Load only these lanes, counted from 0, such as 0-15,32
    #[arg(long, value_name = "LIST", value_parser = part::parse_lanes, requires = "paths")]
    lanes: Option<LaneSet>,
    /// Load only from this time on, such as 1.5s, 20ms or 300us
    #[arg(long, value_name = "TIME", value_parser = part::parse_time, requires = "paths")]
    from: Option<Nanos>,
    /// Load only up to this time
    #[arg(long, value_name = "TIME", value_parser = part::parse_time, requires = "paths")]
    to: Option<Nanos>,
    /// Open a built-in example
    #[arg(long)]
    example: Option<Example>,
    /// Draw with this, instead of the first that works
    #[arg(long)]
    renderer: Option<Renderer>,
    /// Print the manual page, for packaging
    #[arg(long, hide = true)]
    man: bool,
}

fn main() -> ExitCode {
    let Arguments { paths, lanes, from, to, example, renderer, man } = Arguments::parse();
    if man {
        let written = clap_mangen::Man::new(Arguments::command()).render(&mut std::io::stdout());
        return written.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let part = Part { lanes, share: None, from, to };
    let renderers = if renderer.is_some() { renderer.as_slice() } else { Renderer::value_variants() };
    let launched = launch::run(renderers, |context| {
        let mut app = App::new(context, dirs::config_dir().map(|folder| folder.join("raceway/settings.json")));
        app.apply(Action::OpenPart(paths.clone(), part.clone()));
        example.into_iter().for_each(|example| app.apply(Action::OpenExample(example)));
        app
    });
    let Err(causes) = launched else { return ExitCode::SUCCESS };
    eprintln!("error: cannot show a window: {}", causes.join("; "));
    eprintln!(
        "`raceway-cli` needs no display. Try `raceway-cli summary PATH`, or `raceway-cli render PATH -o run.png`."
    );
    ExitCode::FAILURE
}
