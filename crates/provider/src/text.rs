//! Text that an editor or a tool may have begun with a byte-order mark.

use std::io;
use std::path::Path;

/// A file's text, without the mark.
pub async fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(without_bom(&tokio::fs::read_to_string(path).await?).to_owned())
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
