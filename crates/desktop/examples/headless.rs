//! The app's commands without a window, as JSON lines on standard input and output, for the UI's browser tests.
//! `$NOW` sets its clock. With `--schema`, it prints the schema that the UI's types are made from.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};
use tokledger::{DesktopSettings, Options};
use tokledger_desktop::{Activity, Backend, Language, Pick, Shell};

#[derive(Deserialize)]
struct Request {
    id: u64,
    command: String,
    input: Value,
    /// What the user chooses if the command opens a dialog.
    pick: Option<PathBuf>,
}

#[derive(Clone, Default)]
struct Printing {
    pick: Arc<Mutex<Option<PathBuf>>>,
}

impl Shell for Printing {
    fn show_activity(&self, activity: &Activity) {
        println!("{}", json!({ "activity": activity }));
    }

    fn notify(&self, title: &str, body: &str) {
        println!("{}", json!({ "notification": [title, body] }));
    }

    fn pick(&self, _: Pick<'_>) -> Option<PathBuf> {
        self.pick.lock().ok()?.clone()
    }

    fn apply(&self, _: &DesktopSettings, _: &Language) {}
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == "--schema") {
        println!("{}", tokledger_desktop::schema().as_value());
        return Ok(());
    }
    let mut options = Options::of_process()?;
    if let Ok(now) = std::env::var("NOW") {
        let (start, started): (tokledger::Instant, _) = (now.parse()?, std::time::Instant::now());
        options = options.clock(move || start + started.elapsed());
    }
    let shell = Printing::default();
    let backend = Backend::new(options, sys_locale::get_locales().collect(), shell.clone());
    backend.prepare_first_page();
    for line in std::io::stdin().lines() {
        let Request { id, command, input, pick } = serde_json::from_str(&line?)?;
        *shell.pick.lock().map_err(|error| error.to_string())? = pick;
        let backend = Arc::clone(&backend);
        std::thread::spawn(move || match tokledger_desktop::answer(&backend, &command, input) {
            Ok(output) => println!(r#"{{"id":{id},"output":{output}}}"#),
            Err(error) => println!("{}", json!({ "id": id, "error": error.to_string() })),
        });
    }
    Ok(())
}
