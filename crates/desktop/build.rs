//! Embeds the app's configuration, permissions and icons.

fn main() {
    // A new build of the UI has files with new names, which nothing else would notice.
    println!("cargo::rerun-if-changed=ui/dist");
    tauri_build::build();
}
