//! A Tauri window of the app's size with nothing but a colour in it: the yardstick of `bench/desktop.py`.

use tauri::http::Response;
use tauri::{WebviewUrl, WebviewWindowBuilder};

const PAGE: &[u8] = b"<!doctype html><body bgcolor=teal>";

fn main() -> tauri::Result<()> {
    tauri::Builder::default()
        .register_uri_scheme_protocol("empty", |_, _| Response::new(PAGE))
        .setup(|app| {
            let page = WebviewUrl::CustomProtocol("empty://localhost/index.html".parse()?);
            WebviewWindowBuilder::new(app, "main", page).inner_size(1280.0, 860.0).build()?;
            Ok(())
        })
        .run(tauri::generate_context!())
}
