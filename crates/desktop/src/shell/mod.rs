//! The window, tray, dialogs and notifications of the real system.

pub mod footprint;
pub mod tray;
pub mod window;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use tauri::{AppHandle, Emitter};
use tauri_plugin_dialog::DialogExt;
use tauri_plugin_notification::NotificationExt;
use tokledger::{DesktopSettings, Theme};
use tokledger_desktop::{Activity, Language, Pick, Shell};

pub struct Native {
    app: AppHandle,
    applied: Mutex<Applied>,
}

#[derive(Default)]
struct Applied {
    theme: Option<Theme>,
    /// The language of the tray's menu, if there is a tray.
    tray: Option<Language>,
}

impl Native {
    pub fn new(app: AppHandle) -> Self {
        Self { app, applied: Mutex::default() }
    }
}

impl Shell for Native {
    fn show_activity(&self, activity: &Activity) {
        log_failure(self.app.emit("activity", activity));
        footprint::release_memory_when_at_rest();
    }

    fn notify(&self, title: &str, body: &str) {
        log_failure(self.app.notification().builder().title(title).body(body).show());
    }

    fn pick(&self, what: Pick<'_>) -> Option<PathBuf> {
        let dialog = self.app.dialog().file().set_parent(&window::get(&self.app)?);
        let picked = match what {
            Pick::Folder => dialog.blocking_pick_folder(),
            Pick::Open => dialog.blocking_pick_file(),
            Pick::OpenIn(folder) => dialog.set_directory(folder).blocking_pick_file(),
            Pick::Save(name) => dialog.set_file_name(name).blocking_save_file(),
        };
        picked?.into_path().ok()
    }

    fn apply(&self, settings: &DesktopSettings, language: &Language) {
        let mut applied = self.applied.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = Applied { theme: settings.theme, tray: settings.tray.then(|| language.clone()) };
        if wanted.theme != applied.theme {
            self.app.set_theme(wanted.theme.map(|theme| match theme {
                Theme::Light => tauri::Theme::Light,
                Theme::Dark => tauri::Theme::Dark,
            }));
        }
        if wanted.tray != applied.tray {
            let (app, language) = (self.app.clone(), wanted.tray.clone());
            log_failure(
                self.app.run_on_main_thread(move || log_failure(tray::replace(&app, language.as_ref()))),
            );
        }
        *applied = wanted;
    }
}

/// For what the app can go on without.
fn log_failure(result: Result<(), impl std::fmt::Display>) {
    if let Err(error) = result {
        eprintln!("warning: {error}");
    }
}
