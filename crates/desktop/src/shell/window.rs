use tauri::{AppHandle, Manager, WebviewUrl, WebviewWindow, WebviewWindowBuilder};

const LABEL: &str = "main";

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("tokledger")
        .inner_size(1280.0, 860.0)
        .min_inner_size(480.0, 420.0)
        .prevent_overflow()
        .zoom_hotkeys_enabled(true)
        .on_navigation(|url| url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost"))
        .build()
        .map(drop)
}

pub fn get(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window(LABEL)
}

pub fn show(app: &AppHandle) {
    if let Some(window) = get(app) {
        super::log_failure(
            window.show().and_then(|()| window.unminimize()).and_then(|()| window.set_focus()),
        );
    }
}
