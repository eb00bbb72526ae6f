//! Tells this machine's own folders from those that other machines may write to.

use std::path::{Path, PathBuf};

use tokledger_adapters::Flaw;
use tokledger_core::codes;

use super::discover::FoundRoot;
use crate::Ledger;

/// A virtual machine's shares of its own host's disk are not among these.
const NETWORK_FILE_SYSTEMS: [&str; 23] = [
    "afpfs",
    "afs",
    "beegfs",
    "blobfuse",
    "blobfuse2",
    "ceph",
    "ceph-fuse",
    "cifs",
    "davfs",
    "gcsfuse",
    "glusterfs",
    "gpfs",
    "gvfsd-fuse",
    "lustre",
    "mountpoint-s3",
    "nfs",
    "nfs4",
    "rclone",
    "s3fs",
    "smb3",
    "smbfs",
    "sshfs",
    "webdav",
];
/// The folders that file synchronization services keep, and their own marks in one.
const SYNCHRONIZED_FOLDERS: [&str; 6] =
    ["CloudStorage", "Dropbox", "Google Drive", "Mobile Documents", "Nextcloud", "OneDrive"];
const SYNCHRONIZATION_MARKS: [&str; 2] = [".stfolder", ".dropbox"];

/// The mount points with their types of file system, where the system lists them.
pub(super) struct Mounts(Vec<(PathBuf, String)>);

impl Mounts {
    pub fn read() -> Self {
        let table = if cfg!(target_os = "linux") { std::fs::read("/proc/self/mounts").ok() } else { None };
        Self::parse(&String::from_utf8_lossy(&table.unwrap_or_default()))
    }

    fn parse(table: &str) -> Self {
        let mount = |line: &str| {
            let mut fields = line.split(' ').skip(1);
            let folder = fields.next()?.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\134", r"\");
            Some((folder.into(), fields.next()?.trim_start_matches("fuse.").to_owned()))
        };
        Self(table.lines().filter_map(mount).collect())
    }

    /// The network file system that a path without links is on.
    fn network_of(&self, path: &Path) -> Option<String> {
        // Windows resolves a mapped drive to its share. WSL's shares would start their distribution.
        if path.to_string_lossy().starts_with(r"\\?\UNC\") {
            return Some("UNC".to_owned());
        }
        let listed = self
            .0
            .iter()
            .filter(|(folder, _)| path.starts_with(folder))
            .max_by_key(|(folder, _)| folder.as_os_str().len());
        let kind = listed.map(|(_, kind)| kind.clone());
        #[cfg(target_os = "macos")]
        let kind = kind.or_else(|| {
            let name = rustix::fs::statfs(path).ok()?.f_fstypename;
            Some(name.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte as u8)).collect())
        });
        kind.filter(|kind| NETWORK_FILE_SYSTEMS.contains(&kind.as_str()))
    }
}

impl Ledger {
    /// Why a root is left unread, unless it is local or the settings authorize it.
    pub(super) fn exclusion(&self, root: &FoundRoot<'_>, mounts: &Mounts) -> Option<Flaw> {
        let folder = root.path.canonicalize().ok()?;
        let is_named = |entry: &String| {
            root.label.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(entry))
                || self.user_path(entry.as_ref()).canonicalize().is_ok_and(|named| folder.starts_with(named))
        };
        // People move an agent's logs elsewhere by making one folder in its root a link.
        let entries = folder.read_dir().into_iter().flatten().flatten().take(256);
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let mut listing = None;
        let mut holds_logs = |link: &Path| {
            let listing =
                listing.get_or_insert_with(|| tokledger_adapters::Listing::of(root.adapter, &folder));
            listing.files.iter().any(|file| file.path.starts_with(link))
        };
        let place = foreign_place(&folder, mounts).or_else(|| {
            links.map(|entry| entry.path()).find_map(|link| {
                foreign_place(&link.canonicalize().ok()?, mounts).filter(|_| holds_logs(&link))
            })
        })?;
        let message = format!(
            "it is {place}, so its logs may be another machine's: add it to `sources.authorized` to read it"
        );
        (!self.settings.sources.authorized.iter().any(is_named))
            .then(|| Flaw::new(codes::EXCLUDED_ORIGIN, message))
    }
}

fn foreign_place(folder: &Path, mounts: &Mounts) -> Option<String> {
    if let Some(kind) = mounts.network_of(folder) {
        return Some(format!("on a network mount ({kind})"));
    }
    let is_service = |name: &str| SYNCHRONIZED_FOLDERS.contains(&name) || name.starts_with("OneDrive - ");
    // Dropbox also keeps a folder of this name, with its settings, in the home folder.
    let is_marked = |folder: &Path| {
        let [syncthing, dropbox] = SYNCHRONIZATION_MARKS.map(|mark| folder.join(mark));
        syncthing.exists() || dropbox.is_file()
    };
    let is_synchronized =
        folder.iter().filter_map(|name| name.to_str()).any(is_service) || folder.ancestors().any(is_marked);
    is_synchronized.then(|| "in a synchronized folder".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_and_latest_mount_decides_whether_a_folder_is_on_the_network() {
        let mounts = Mounts::parse(
            "/dev/a / ext4 rw 0 0\nauto /home autofs rw 0 0\nnas:/home /home nfs4 rw 0 0\n/dev/b /home/me/local xfs rw 0 0\n\
             me@far: /mnt/far\\040away fuse.sshfs rw 0 0\nC:\\134 /mnt/c 9p rw 0 0\n",
        );
        for (path, expected) in [
            ("/home/me/.claude", Some("nfs4")),
            ("/home/me/local/.claude", None),
            ("/homely/.claude", None),
            ("/mnt/far away/.codex", Some("sshfs")),
            ("/mnt/c/Users/me", None),
            (r"\\?\UNC\wsl.localhost\Debian\home", Some("UNC")),
        ] {
            assert_eq!(mounts.network_of(Path::new(path)).as_deref(), expected, "{path}");
        }
    }
}
