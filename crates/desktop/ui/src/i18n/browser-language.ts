// Under LANG=C, as in a new WSL or container, WebKitGTK gives a language that `Intl` refuses. uPlot hands it to
// `Intl` as it loads, which would leave the window blank. The app's own language comes from the Rust side.
Object.defineProperty(navigator, "language", { value: "en" });
