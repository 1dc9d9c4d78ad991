//! What lies around a snapshot's body: a magic number, the version, the body's length, and a checksum.

use super::{Result, SnapshotError, check};
use std::io::{self, Read, Write};

/// The first byte and the last show a transfer that took the file for text.
const MAGIC: &[u8; 8] = b"\x89MRXSNP\n";
pub(super) const VERSION: u32 = 1;

fn header(version: u32, length: u64) -> Vec<u8> {
    [&MAGIC[..], &version.to_le_bytes(), &length.to_le_bytes()].concat()
}

fn checksum(header: &[u8], body: &[u8]) -> [u8; 4] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(header);
    crc.update(body);
    crc.finalize().to_le_bytes()
}

pub(crate) fn write(mut writer: impl Write, body: &[u8]) -> io::Result<()> {
    let header = header(VERSION, body.len() as u64);
    [&header, body, &checksum(&header, body)].into_iter().try_for_each(|part| writer.write_all(part))?;
    writer.flush()
}

/// The buffer grows only by what is really there, whatever `length` claims.
fn read_up_to(reader: &mut dyn Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_array<const N: usize>(reader: &mut dyn Read) -> Result<[u8; N]> {
    read_up_to(reader, N as u64)?.try_into().map_err(|_| SnapshotError::damaged("it is cut short"))
}

/// The body, once it has passed every check.
pub(crate) fn read(mut reader: impl Read) -> Result<Vec<u8>> {
    let magic = read_up_to(&mut reader, MAGIC.len() as u64)?;
    if !MAGIC.starts_with(&magic) {
        return Err(SnapshotError::Foreign);
    }
    check(!magic.is_empty(), "it is empty")?;
    let version = u32::from_le_bytes(read_array(&mut reader)?);
    if version > VERSION {
        return Err(SnapshotError::Newer(version));
    }
    let length = u64::from_le_bytes(read_array(&mut reader)?);
    let body = read_up_to(&mut reader, length)?;
    check(read_array(&mut reader)? == checksum(&header(version, length), &body), "its checksum is wrong")?;
    check(version != 0, "there is no version 0")?;
    Ok(body)
}
