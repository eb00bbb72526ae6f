//! `watch`, `schedule` and `receiver`, through the binary.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};

/// A scratch home that is also the whole `PATH`, so that none of the system's own tools can be reached by accident.
struct Home(tempfile::TempDir);

/// A command that runs until it is killed.
struct Running(Child);

impl Home {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("it's a home").tempdir().unwrap())
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tokledger"));
        let folders = ["HOME", "USERPROFILE", "TOKLEDGER_HOME", "PATH"].map(|name| (name, self.0.path()));
        command.args(arguments.split(' ')).env_clear().envs(folders);
        // Windows needs it for sockets.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command
    }

    fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    fn stdout(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn start(&self, arguments: &str) -> Running {
        Running(self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn calls(&self) -> Value {
        serde_json::from_str::<Value>(&self.stdout("total --json --no-collect")).unwrap()["totals"]["calls"]
            .take()
    }

    /// Logs a call that happens now.
    fn log(&self, id: &str) {
        let message = json!({"id": id, "model": "m", "usage": {"input_tokens": 10, "output_tokens": 5}});
        let line = json!({"type": "assistant", "sessionId": id, "timestamp": chrono::Utc::now(), "message": message});
        let folder = self.0.path().join(".claude/projects/app");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{id}.jsonl")), format!("{line}\n")).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn an_acknowledged_call_survives_a_kill_of_the_receiver() {
    let home = Home::new();
    let token = home.stdout("receiver token codex");
    assert!(token.starts_with("tkl_") && token.lines().count() == 1);
    let mut receiver = home.start("receiver run --port 0");
    let greeting = BufReader::new(receiver.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let address = greeting.strip_prefix("Listening on http://").unwrap();

    let capture = "/../../fixtures/otlp/codex-0.50.0/bodies/001-protobuf-logs.pb.gz";
    let body = fs::read(format!("{}{capture}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let head = format!(
        "POST /v1/logs HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\
         Content-Type: application/x-protobuf\r\nContent-Encoding: gzip\r\n\r\n",
        token.trim(),
        body.len()
    );
    let (mut stream, mut status) = (TcpStream::connect(address).unwrap(), [0; 12]);
    stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
    stream.read_exact(&mut status).unwrap();
    drop(receiver);
    assert_eq!((&status, home.calls()), (b"HTTP/1.1 200", json!(2)));
    home.stdout("verify");
}

#[test]
fn setup_prints_only_what_is_pasted_and_tokens_can_be_revoked() {
    let home = Home::new();
    let settings: Value =
        serde_json::from_str(&home.stdout("receiver setup claude --port 5000 --new-token")).unwrap();
    assert_eq!(settings["env"]["OTEL_EXPORTER_OTLP_ENDPOINT"], "http://127.0.0.1:5000");
    let secret = settings["env"]["OTEL_EXPORTER_OTLP_HEADERS"].as_str().unwrap().rsplit(' ').next().unwrap();
    let listed = home.stdout("receiver tokens");
    assert!(listed.contains("claude") && !listed.contains(secret));
    home.stdout(&format!("receiver revoke {secret}"));
    assert_eq!(home.stdout("receiver tokens --json").trim(), r#"{"tokens":[]}"#);
    let unknown = home.run("receiver token claud");
    assert_eq!((unknown.status.code(), unknown.stdout.len()), (Some(2), 0));
}

#[test]
fn watch_reports_today_and_then_each_new_call() {
    let home = Home::new();
    home.log("first");
    let mut watch = home.start("watch --json");
    let lines = BufReader::new(watch.0.stdout.take().unwrap()).lines();
    let mut calls =
        lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["totals"]["calls"].take());
    assert_eq!(calls.next(), Some(json!(1)));
    home.log("second");
    assert_eq!(calls.find(|calls| *calls != 1), Some(json!(2)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_task_is_installed_woken_and_removed_through_systemctl() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    home.log("first");
    assert_eq!(home.run("schedule status").status.code(), Some(1));
    assert_eq!(home.run("schedule install").status.code(), Some(2));
    let stand_in = r#"#!/bin/sh
        case $2 in
        enable) printf 'LoadState=loaded\nActiveState=active\nUnitFileState=enabled\nResult=success\n' >"$HOME/state" ;;
        disable) echo LoadState=not-found >"$HOME/state" ;;
        show) while read -r line; do echo "$line"; done <"$HOME/state" ;;
        esac"#;
    let file = |name: &str| home.0.path().join(name);
    fs::write(file("state"), "LoadState=not-found\n").unwrap();
    fs::write(file("systemctl"), stand_in).unwrap();
    fs::set_permissions(file("systemctl"), fs::Permissions::from_mode(0o700)).unwrap();
    let installed = home.stdout("schedule install");
    assert!(installed.contains("is active") && installed.contains("every 15m"), "{installed}");

    let wake =
        || assert!(home.command("schedule run --task").arg(file("task.json")).status().unwrap().success());
    wake();
    assert!(home.stdout("schedule remove").contains("is not installed"));
    home.log("second");
    wake();
    assert_eq!(home.calls(), 1);
}
