use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tauri::menu::{MenuBuilder, MenuEvent};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Manager};
use tokledger_desktop::{Backend, Language};

const ID: &str = "tokledger";

/// Without an icon there would be no way back to a hidden window.
pub fn is_shown(app: &AppHandle) -> bool {
    app.tray_by_id(ID).is_some()
}

/// Shows the icon with a menu in `language`, or takes it away.
pub fn replace(app: &AppHandle, language: Option<&Language>) -> Result<(), Box<dyn std::error::Error>> {
    let Some(language) = language else {
        app.remove_tray_by_id(ID);
        return Ok(());
    };
    let items = ["tray.open", "action.refresh", "tray.quit"].into_iter();
    let menu =
        items.fold(MenuBuilder::new(app), |menu, key| menu.text(key, language.text(key, &[]))).build()?;
    if let Some(tray) = app.tray_by_id(ID) {
        return Ok(tray.set_menu(Some(menu))?);
    }
    let mut tray = TrayIconBuilder::with_id(ID).tooltip("tokledger").menu(&menu);
    if let Some(icon) = app.default_window_icon() {
        tray = tray.icon(icon.clone());
    }
    // On Linux the indicator library is loaded only now, and its absence is a panic.
    catch_unwind(AssertUnwindSafe(|| tray.build(app))).map_err(|_| "this system has no tray library")??;
    Ok(())
}

pub fn on_menu_event(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        "tray.open" => super::window::show(app),
        "tray.quit" => app.exit(0),
        "action.refresh" => {
            let backend = Arc::clone(&app.state::<Arc<Backend>>());
            std::thread::spawn(move || super::log_failure(backend.refresh()));
        }
        _ => {}
    }
}
