//! The text of a kernel with its includes, which is what both compilers are given.

use std::{
    collections::BTreeMap,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use include_dir::{Dir, include_dir};

use crate::{Error, Result};

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// A `.cu` file and the shared headers that it includes.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What messages call the `.cu` file.
    pub(crate) path: String,
    /// Everything in one text, with `#line` directives that keep messages on the right file.
    pub(crate) text: String,
    files: BTreeMap<String, String>,
}

impl Source {
    /// One of the course's own files, by its path below `kernels/`.
    pub(crate) fn embedded(file: &str) -> Result<Self> {
        let text = embedded_text(file)
            .ok_or_else(|| Error::Input(format!("there is no kernel file kernels/{file}")))?;
        Ok(Self::new(&format!("kernels/{file}"), text))
    }

    /// A reader's file.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::io(path))?;
        // Honours a byte-order mark, which Windows editors add.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(Self::new(&path.to_string_lossy(), &text))
    }

    fn new(path: &str, text: &str) -> Self {
        let mut source = Self { path: path.into(), text: String::new(), files: BTreeMap::new() };
        source.append(path, text);
        source
    }

    fn append(&mut self, path: &str, text: &str) {
        self.files.insert(path.into(), text.into());
        self.continue_at(path, 1);
        for (index, line) in text.lines().enumerate() {
            if let Some((header, text)) = shared_header(line) {
                if !self.files.contains_key(&header) {
                    self.append(&header, text);
                }
                self.continue_at(path, index + 2);
            } else {
                // Each file is already here once, and compilers warn of the pragma in a main file.
                self.text += if line.trim() == "#pragma once" { "" } else { line };
                self.text.push('\n');
            }
        }
    }

    fn continue_at(&mut self, path: &str, line: usize) {
        let path = path.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let _ = writeln!(self.text, "#line {line} \"{path}\"");
    }

    /// The name of the file that debug information calls `path`, and its text at `line`.
    pub(crate) fn line(&self, path: &str, line: u32) -> Option<(&str, &str)> {
        let matches = |name: &&String| Path::new(path).ends_with(name.trim_start_matches("./"));
        let name = self.files.keys().filter(matches).max_by_key(|name| name.len())?;
        Some((name, self.files[name].lines().nth(line.checked_sub(1)? as usize)?.trim()))
    }

    /// The code alone: what is left without comments, directives for messages, and spacing.
    pub(crate) fn code(&self) -> String {
        let lines = self.text.lines().filter(|line| !line.starts_with("#line"));
        lines.flat_map(|line| line.split("//").take(1)).flat_map(str::split_whitespace).collect()
    }
}

fn embedded_text(file: impl AsRef<Path>) -> Option<&'static str> {
    KERNELS.get_file(file)?.contents_utf8()
}

/// The header of `kernels/common/` that `line` includes. Only the file's name counts, so that a
/// copy of a step compiles wherever the reader keeps it.
fn shared_header(line: &str) -> Option<(String, &'static str)> {
    let included = line.trim().strip_prefix('#')?.trim().strip_prefix("include")?.trim();
    let name = Path::new(included.strip_prefix('"')?.split('"').next()?).file_name()?;
    let header = PathBuf::from("common").join(name);
    Some((format!("kernels/{}", header.display()), embedded_text(&header)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_included_once_and_lines_keep_their_numbers() {
        let text = "#include \"../common/pack.cuh\"\n#include \"types.cuh\"\nint third;\n";
        let source = Source::new("mine.cu", text);
        assert_eq!(source.text.matches("struct bf16 {").count(), 1);
        assert!(source.text.ends_with("#line 3 \"mine.cu\"\nint third;\n"));
        assert_eq!(source.line("/tmp/build/mine.cu", 3), Some(("mine.cu", "int third;")));
    }

    #[test]
    fn comments_are_not_code() {
        let code = |text| Source::new("a.cu", text).code();
        assert_eq!(code("// one\nint a;  // two"), code("int a;"));
        assert_ne!(code("int a;"), code("int b;"));
    }
}
