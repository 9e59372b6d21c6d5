//! Gets a window on the screen, with whatever graphics the machine has.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use eframe::egui::{Context, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupCreateNew};
use eframe::{NativeOptions, wgpu};

/// In the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Renderer {
    /// Vulkan, Metal or Direct3D on a graphics card
    Wgpu,
    /// OpenGL
    Glow,
    /// Vulkan or Direct3D without a graphics card
    Software,
}

/// Returns when the window is closed, or with the reason why each of the `renderers` could not open one.
pub fn run(renderers: &[Renderer], app: impl Fn(&Context) -> raceway::App) -> Result<(), Vec<String>> {
    let mut failures = Vec::new();
    for &renderer in renderers {
        let has_started = Cell::new(false);
        let start = |creation: &eframe::CreationContext| {
            has_started.set(true);
            Ok(Box::new(app(&creation.egui_ctx)) as Box<dyn eframe::App>)
        };
        // winit and wgpu panic on some drivers, and on a missing library.
        let cause = match catch_unwind(AssertUnwindSafe(|| {
            eframe::run_native("Raceway", options(renderer), Box::new(start))
        })) {
            Ok(Ok(())) => return Ok(()),
            // Without a connection to a display, no other renderer can do better.
            Ok(Err(eframe::Error::WinitEventLoop(_))) if !has_started.get() => {
                failures.push("no display can be reached".into());
                break;
            }
            Ok(Err(error)) => error.to_string(),
            Err(panic) if has_started.get() => std::panic::resume_unwind(panic),
            Err(_) => "it failed as is shown above".into(),
        };
        failures.push(format!("{renderer:?}: {cause}"));
        if has_started.get() {
            break;
        }
    }
    Err(failures)
}

fn options(renderer: Renderer) -> NativeOptions {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../resources/icon.png"));
    let viewport = ViewportBuilder::default()
        .with_app_id("raceway")
        .with_icon(icon.unwrap_or_default())
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([900.0, 560.0])
        .with_drag_and_drop(true);
    let mut options = NativeOptions {
        viewport,
        renderer: if renderer == Renderer::Glow { eframe::Renderer::Glow } else { eframe::Renderer::Wgpu },
        event_loop_builder: Some(Box::new(prefer_x11)),
        ..Default::default()
    };
    options.wgpu_options.wgpu_setup = WgpuSetup::CreateNew(WgpuSetupCreateNew {
        native_adapter_selector: Some(Arc::new(move |adapters, surface| adapter(renderer, adapters, surface))),
        ..WgpuSetupCreateNew::without_display_handle()
    });
    options
}

/// A machine whose only Vulkan is in software may well have OpenGL in hardware.
fn adapter(
    renderer: Renderer,
    adapters: &[wgpu::Adapter],
    surface: Option<&wgpu::Surface>,
) -> Result<wgpu::Adapter, String> {
    let kind = |adapter: &wgpu::Adapter| adapter.get_info().device_type;
    let usable = adapters.iter().filter(|adapter| {
        (kind(adapter) == wgpu::DeviceType::Cpu) == (renderer == Renderer::Software)
            && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
    });
    // A frame is light work, and waking a laptop's second card takes seconds.
    let chosen = usable.min_by_key(|adapter| kind(adapter) != wgpu::DeviceType::IntegratedGpu);
    chosen.cloned().ok_or_else(|| "there is no such device".into())
}

/// winit delivers no dropped files on native Wayland, but it does under XWayland.
fn prefer_x11(_builder: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(_builder);
    }
}
