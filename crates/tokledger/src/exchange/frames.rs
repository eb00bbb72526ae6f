//! A package's envelope: a zstd stream of lines between two frames that zstd itself skips. The first names
//! the format, and the last has the SHA-256 of all before it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use sha2::{Digest, Sha256};

/// A skippable frame of 12 bytes, without its last two: the format, in little-endian order.
pub const MAGIC: &[u8] = b"\x50\x2a\x4d\x18\x0c\0\0\0tokledger\0";
const FORMAT: u16 = 1;
const HEAD_BYTES: u64 = MAGIC.len() as u64 + 2;
/// The start of a skippable frame of 32 bytes.
const SEAL: &[u8] = b"\x51\x2a\x4d\x18\x20\0\0\0";
const SEAL_BYTES: u64 = SEAL.len() as u64 + 32;

/// Room for some hundred million calls.
pub const MAX_PACKAGE_BYTES: u64 = 4 << 30;
const MAX_LINE_BYTES: u64 = 1 << 20;
/// Identities are random, so real lines shrink about fivefold.
const MAX_RATIO: u64 = 100;
/// A package may unpack to this much, however small it is.
const GRACE_BYTES: u64 = 8 << 20;
const MAX_WINDOW_LOG: u32 = 23;
const BUFFER_BYTES: usize = 128 << 10;

pub struct Hashing<W> {
    inner: W,
    hash: Sha256,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|&written| self.hash.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

pub type Packer<W> = BufWriter<zstd::Encoder<'static, Hashing<W>>>;

pub fn pack<W: Write>(out: W) -> io::Result<Packer<W>> {
    let mut out = Hashing { inner: out, hash: Sha256::new() };
    out.write_all(&[MAGIC, &FORMAT.to_le_bytes()].concat())?;
    Ok(BufWriter::with_capacity(BUFFER_BYTES, zstd::Encoder::new(out, 1)?))
}

pub fn seal<W: Write>(packer: Packer<W>) -> io::Result<()> {
    let Hashing { mut inner, hash } = packer.into_inner()?.finish()?;
    inner.write_all(&[SEAL, &hash.finalize()].concat())?;
    inner.flush()
}

/// The lines of a package.
pub struct Unpacker {
    lines: BufReader<zstd::Decoder<'static, BufReader<io::Take<File>>>>,
    packed_bytes: u64,
    unpacked_bytes: u64,
    line: Vec<u8>,
}

impl Unpacker {
    /// Checks the format and the checksum of a file that starts with [`MAGIC`], before unpacking any of it.
    pub fn new(mut file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let damaged = |reason| io::Error::other(reason);
        if length > MAX_PACKAGE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} GiB", MAX_PACKAGE_BYTES >> 30)));
        }
        let packed_bytes =
            length.checked_sub(HEAD_BYTES + SEAL_BYTES).ok_or_else(|| damaged("it is cut short"))?;
        let (mut head, mut seal) = ([0; HEAD_BYTES as usize], [0; SEAL_BYTES as usize]);
        file.seek(io::SeekFrom::Start(length - SEAL_BYTES))?;
        file.read_exact(&mut seal)?;
        file.rewind()?;
        file.read_exact(&mut head)?;
        let format = u16::from_le_bytes([head[MAGIC.len()], head[MAGIC.len() + 1]]);
        if format != FORMAT {
            return Err(io::Error::other(format!(
                "it has format {format}, and this release knows only up to {FORMAT}: upgrade tokledger"
            )));
        }
        let checksum = seal
            .strip_prefix(SEAL)
            .ok_or_else(|| damaged("it is cut short, or something was appended to it"))?;
        let mut hashing = Hashing { inner: io::sink(), hash: Sha256::new_with_prefix(head) };
        io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, (&file).take(packed_bytes)), &mut hashing)?;
        if hashing.hash.finalize()[..] != *checksum {
            return Err(damaged("its checksum is wrong, so it was altered or damaged"));
        }
        file.seek(io::SeekFrom::Start(HEAD_BYTES))?;
        let mut decoder = zstd::Decoder::new(file.take(packed_bytes))?;
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Self {
            lines: BufReader::with_capacity(BUFFER_BYTES, decoder),
            packed_bytes,
            unpacked_bytes: 0,
            line: Vec::new(),
        })
    }

    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let length = (&mut self.lines).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.line)? as u64;
        self.unpacked_bytes += length;
        let read_bytes = self.packed_bytes - self.lines.get_ref().get_ref().get_ref().limit();
        if length > MAX_LINE_BYTES {
            return Err(io::Error::other(format!("a line is longer than {} MiB", MAX_LINE_BYTES >> 20)));
        } else if self.unpacked_bytes > GRACE_BYTES + MAX_RATIO * read_bytes {
            return Err(io::Error::other(format!("it unpacks to more than {MAX_RATIO} times its size")));
        }
        Ok((length > 0).then_some(&self.line))
    }
}
