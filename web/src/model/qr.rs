//! A link as a QR code, for a room full of phones.

use std::fmt::Write;

use qrcodegen::{QrCode, QrCodeEcc};

/// The blank modules that a scanner needs on every side.
const MARGIN: i32 = 4;

/// A QR code, in units of one module.
#[derive(Debug, PartialEq, Eq)]
pub struct Picture {
    /// Its width and height, with the margin.
    pub size: i32,
    /// Its dark modules, as SVG path data.
    pub path: String,
}

/// The code for a text, unless the text is too long for any.
pub fn picture(text: &str) -> Option<Picture> {
    // A screen has no scratches, and larger modules can be read from further back.
    let code = QrCode::encode_binary(text.as_bytes(), QrCodeEcc::Low).ok()?;
    let mut path = String::new();
    for y in 0..code.size() {
        for x in (0..code.size()).filter(|&x| code.get_module(x, y)) {
            let _ = write!(path, "M{} {}h1v1h-1z", x + MARGIN, y + MARGIN);
        }
    }
    Some(Picture { size: code.size() + 2 * MARGIN, path })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typical_link_fits_and_a_huge_one_does_not() {
        assert!(picture(&"x".repeat(2000)).is_some());
        assert_eq!(picture(&"x".repeat(3000)), None);
    }
}
