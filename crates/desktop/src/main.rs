//! tokledger's window: a Tauri shell around [`tokledger_desktop`]'s commands.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod shell;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use tauri::ipc::{Invoke, InvokeBody, InvokeError, InvokeResponseBody};
use tauri::{Manager, WindowEvent};
use tauri_plugin_window_state::StateFlags;
use tokledger::Options;
use tokledger_desktop::{Backend, Language};

fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    #[allow(unsafe_code)]
    unsafe {
        shell::footprint::prepare();
    }
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [schedule, run, flag, file] if [schedule, run, flag] == ["schedule", "run", "--task"] => {
            run_task(file.as_ref())
        }
        _ => run_app(),
    }
}

/// One wake-up of the OS task, with no window.
fn run_task(task_file: &Path) -> ExitCode {
    let failures =
        match Options::of_process().and_then(|options| tokledger::schedule::run_task(options, task_file)) {
            Ok(run) => run.failed.into_iter().map(|(agent, cause)| format!("{agent}: {cause}")).collect(),
            Err(error) => vec![error.to_string()],
        };
    failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_app() -> ExitCode {
    let locales: Vec<String> = sys_locale::get_locales().collect();
    let language = Language::negotiate(None, &locales);
    let outcome = match tauri::webview_version() {
        Ok(_) => run(locales).map_err(|error| error.to_string()),
        Err(_) => Err(language.text("failure.no_webview", &[])),
    };
    let Err(message) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {message}");
    rfd::MessageDialog::new()
        .set_level(rfd::MessageLevel::Error)
        .set_title("tokledger")
        .set_description(message)
        .show();
    ExitCode::FAILURE
}

fn run(locales: Vec<String>) -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::of_process()?;
    let mut builder = tauri::Builder::default();
    // A second start shows the first one's window, unless it is for a ledger of its own.
    if options.environment().path("TOKLEDGER_HOME").is_none() {
        builder = builder.plugin(tauri_plugin_single_instance::init(|app, _, _| shell::window::show(app)));
    }
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    builder
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(remembered).build())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .setup(|app| {
            let backend = Backend::new(options, locales, shell::Native::new(app.handle().clone()));
            backend.prepare_first_page();
            app.manage(backend);
            Ok(shell::window::open(app.handle())?)
        })
        .on_window_event(|window, event| {
            if let WindowEvent::CloseRequested { api, .. } = event
                && shell::tray::is_shown(window.app_handle())
                && window.hide().is_ok()
            {
                api.prevent_close();
            }
        })
        .on_menu_event(shell::tray::on_menu_event)
        .invoke_handler(dispatch)
        .run(tauri::generate_context!())?;
    Ok(())
}

/// Runs each command on a thread of its own, so that none holds up the window or another.
fn dispatch(Invoke { message, resolver, .. }: Invoke) -> bool {
    let InvokeBody::Json(arguments) = message.payload() else { return false };
    let backend = Arc::clone(&message.webview_ref().state::<Arc<Backend>>());
    let (command, input) = (message.command().to_owned(), arguments["input"].clone());
    resolver.respond_async_serialized(async move {
        let task = tauri::async_runtime::spawn_blocking(move || {
            tokledger_desktop::answer(&backend, &command, input)
        });
        let answer = task.await.map_err(InvokeError::from_error)?;
        shell::footprint::release_memory_when_at_rest();
        answer.map(InvokeResponseBody::Json).map_err(InvokeError::from_error)
    });
    true
}
