//! `raceway`: the window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use eframe::egui::ViewportBuilder;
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
}

fn main() -> ExitCode {
    let Arguments { paths, lanes, from, to, example } = Arguments::parse();
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../resources/icon.png"));
    let viewport = ViewportBuilder::default()
        .with_app_id("raceway")
        .with_icon(icon.unwrap_or_default())
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([900.0, 560.0])
        .with_drag_and_drop(true);
    let options =
        eframe::NativeOptions { viewport, event_loop_builder: Some(Box::new(prefer_x11)), ..Default::default() };

    let start = |creation: &eframe::CreationContext| {
        let settings = dirs::config_dir().map(|folder| folder.join("raceway/settings.json"));
        let mut app = App::new(&creation.egui_ctx, settings);
        app.apply(Action::OpenPart(paths, Part { lanes, share: None, from, to }));
        example.into_iter().for_each(|example| app.apply(Action::OpenExample(example)));
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    match eframe::run_native("Raceway", options, Box::new(start)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot open a window: {error}\nWithout a display, use `raceway-cli summary PATH`.");
            ExitCode::FAILURE
        }
    }
}

/// winit delivers no dropped files on native Wayland, but it does under XWayland.
fn prefer_x11(_builder: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(_builder);
    }
}
