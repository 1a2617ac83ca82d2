//! Bytes as `DATA.LENGTH`: a zlib stream (RFC 1950) in base64url, and the count of its characters.
//!
//! The length comes last, so a link that is cut anywhere lacks it, and a link always ends in a
//! digit, which no mail or chat program takes for punctuation. zlib's checksum finds other damage.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};

use super::Error;

const BEST_COMPRESSION: u8 = 9;
const FIRST_BUFFER_BYTES: usize = 4096;

pub(super) fn seal(bytes: &[u8]) -> String {
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(bytes, BEST_COMPRESSION);
    let data = URL_SAFE_NO_PAD.encode(stream);
    format!("{data}.{}", data.len())
}

/// The sealed bytes, if they are at most `limit`. No more than that is ever unpacked.
pub(super) fn open(sealed: &str, limit: usize) -> Result<Vec<u8>, Error> {
    let (data, length) = sealed.split_once('.').unwrap_or((sealed, ""));
    // Deflate adds a few bytes to each block at worst, and base64 a third.
    if data.len() > limit + limit / 2 {
        return Err(Error::TooLarge);
    }
    let expected = data.len().to_string();
    // Full stops where the length should be are the mark of whatever shortened the link.
    if length != expected && expected.starts_with(length.trim_end_matches('.')) {
        let is_complete = length.starts_with(&expected);
        return Err(if is_complete { Error::Damaged } else { Error::CutOff });
    }
    let stream = URL_SAFE_NO_PAD.decode(data).ok().filter(|_| length == expected);
    inflate(&stream.ok_or(Error::Damaged)?, limit)
}

fn inflate(mut stream: &[u8], limit: usize) -> Result<Vec<u8>, Error> {
    let flags = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let mut state = Box::<DecompressorOxide>::default();
    let (mut bytes, mut filled) = (Vec::new(), 0);
    loop {
        let size = (2 * bytes.len()).max(FIRST_BUFFER_BYTES).min(limit);
        bytes.reserve_exact(size - bytes.len());
        bytes.resize(size, 0);
        let (status, read, written) = decompress(&mut state, stream, &mut bytes, filled, flags);
        stream = stream.get(read..).ok_or(Error::Damaged)?;
        filled += written;
        match status {
            TINFLStatus::Done if stream.is_empty() => break,
            TINFLStatus::HasMoreOutput if size < limit => {}
            TINFLStatus::HasMoreOutput => return Err(Error::TooLarge),
            _ => return Err(Error::Damaged),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}
