//! SQLite's own file systems, without the right to create a `-wal`.
//!
//! Even a read-only connection creates a missing one, and no setting prevents that. Looking for it first is not
//! enough, because its writer may close, and delete it, before the connection has its lock.

#![expect(unsafe_code, reason = "a file system can only be registered through SQLite's C interface")]

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::Once;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_vfs};

#[derive(Debug, Clone, Copy)]
pub enum Vfs {
    Locking,
    Lockless,
}

impl Vfs {
    /// The name to open a database with.
    pub fn name(self) -> &'static CStr {
        static REGISTERED: [Once; 2] = [const { Once::new() }; 2];
        let (name, original) = match self {
            Self::Locking => (c"tokledger", if cfg!(windows) { c"win32" } else { c"unix" }),
            Self::Lockless => (c"tokledger-none", if cfg!(windows) { c"win32-none" } else { c"unix-none" }),
        };
        REGISTERED[self as usize].call_once(|| register(name, original));
        name
    }
}

type Open =
    unsafe extern "C" fn(*mut sqlite3_vfs, *const c_char, *mut sqlite3_file, c_int, *mut c_int) -> c_int;

/// A copy of a file system, and the function that it opened files with.
#[repr(C)]
struct Wrapper {
    vfs: sqlite3_vfs,
    open: Open,
}

/// If this fails, so does opening a database with `name`.
fn register(name: &'static CStr, original: &CStr) {
    // SAFETY: the name is a C string, and the result is null or one of SQLite's static file systems.
    let Some(original) = (unsafe { ffi::sqlite3_vfs_find(original.as_ptr()).as_ref() }) else { return };
    let Some(open) = original.xOpen else { return };
    let vfs =
        sqlite3_vfs { zName: name.as_ptr(), pNext: ptr::null_mut(), xOpen: Some(open_existing), ..*original };
    // SAFETY: the wrapper starts with its `sqlite3_vfs`, and is never freed.
    unsafe { ffi::sqlite3_vfs_register(Box::into_raw(Box::new(Wrapper { vfs, open })).cast(), 0) };
}

unsafe extern "C" fn open_existing(
    vfs: *mut sqlite3_vfs,
    name: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    let flags = if flags & ffi::SQLITE_OPEN_WAL == 0 { flags } else { flags & !ffi::SQLITE_OPEN_CREATE };
    // SAFETY: only a `Wrapper` has this function, and the other arguments are SQLite's own.
    unsafe { ((*vfs.cast::<Wrapper>()).open)(vfs, name, file, flags, granted) }
}
