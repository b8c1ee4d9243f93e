//! The text of a kernel with its includes, which is what both compilers are given.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path};

use include_dir::{Dir, include_dir};

use crate::{Error, Result};

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// A `.cu` file and the headers that it includes.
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
        let missing = || Error::Input(format!("there is no kernel file kernels/{file}"));
        Self::new(&format!("kernels/{file}"), embedded_text(file).ok_or_else(missing)?, None)
    }

    /// The same file alone, without the marks by which the book quotes it.
    pub(crate) fn plain_text(file: &str) -> Result<String> {
        let Self { path, files, .. } = Self::embedded(file)?;
        let lines = files[&path].lines().filter(|line| !line.trim().starts_with("// ANCHOR"));
        Ok(lines.flat_map(|line| [line, "\n"]).collect())
    }

    /// The name and the text of each of the course's files of one kind in a folder.
    pub(crate) fn embedded_in(
        folder: &str,
        extension: &'static str,
    ) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let files = KERNELS.get_dir(folder).into_iter().flat_map(Dir::files);
        let files = files.filter(move |file| file.path().extension() == Some(extension.as_ref()));
        files.filter_map(|file| file.path().file_stem()?.to_str().zip(file.contents_utf8()))
    }

    pub(crate) fn includes(&self, file: &str) -> bool {
        self.files.contains_key(&format!("kernels/{file}"))
    }

    /// A reader's file, with the reader's own copies of any headers.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::new(&path.to_string_lossy(), &read_text(path)?, path.parent())
    }

    fn new(path: &str, text: &str, folder: Option<&Path>) -> Result<Self> {
        let mut source = Self { path: path.into(), text: String::new(), files: BTreeMap::new() };
        source.append(path, text, folder)?;
        Ok(source)
    }

    /// `folder` is that of the reader's file, if this is one.
    fn append(&mut self, path: &str, text: &str, folder: Option<&Path>) -> Result<()> {
        self.files.insert(path.into(), text.into());
        self.continue_at(path, 1);
        for (index, line) in text.lines().enumerate() {
            let header = included(line).map(|name| find_header(name, path, folder)).transpose()?;
            if let Some((header, text)) = header.flatten() {
                // By name, so that a reader's copy and ours are never both included.
                let name = Path::new(&header).file_name();
                if !self.files.keys().any(|file| Path::new(file).file_name() == name) {
                    self.append(&header, &text, folder)?;
                }
                self.continue_at(path, index + 2);
            } else {
                // Each file is already here once, and compilers warn of the pragma in a main file.
                self.text += if line.trim() == "#pragma once" { "" } else { line };
                self.text.push('\n');
            }
        }
        Ok(())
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
}

fn embedded_text(file: impl AsRef<Path>) -> Option<&'static str> {
    KERNELS.get_file(file)?.contents_utf8()
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::io(path))?;
    // Honours a byte-order mark, which Windows editors add.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// What stands between the quotes, if `line` is an `#include "..."`.
fn included(line: &str) -> Option<&Path> {
    let rest = line.trim().strip_prefix('#')?.trim().strip_prefix("include")?.trim();
    rest.strip_prefix('"')?.split('"').next().map(Path::new)
}

/// A header's path and text. For a reader's kernel it is looked for where the include says, then
/// beside the kernel. Failing that it is ours of that name, so a copy of a step compiles anywhere.
fn find_header(
    included: &Path,
    includer: &str,
    folder: Option<&Path>,
) -> Result<Option<(String, String)>> {
    let Some(name) = included.file_name() else { return Ok(None) };
    let as_written = Path::new(includer).with_file_name(included);
    let mut places = folder.into_iter().flat_map(|folder| [as_written.clone(), folder.join(name)]);
    if let Some(path) = places.find(|path| path.is_file()) {
        return Ok(Some((path.to_string_lossy().into_owned(), read_text(&path)?)));
    }
    let day = included.parent().and_then(Path::file_name);
    let in_day = day.map(|day| Path::new(day).join(name)).filter(|path| KERNELS.contains(path));
    let ours = in_day.unwrap_or_else(|| Path::new("common").join(name));
    Ok(embedded_text(&ours).map(|text| (format!("kernels/{}", ours.display()), text.to_owned())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_included_once_and_lines_keep_their_numbers() {
        let text = "#include \"../common/pack.cuh\"\n#include \"types.cuh\"\nint third;\n";
        let source = Source::new("mine.cu", text, None).unwrap();
        assert_eq!(source.text.matches("struct bf16 {").count(), 1);
        assert!(source.text.ends_with("#line 3 \"mine.cu\"\nint third;\n"));
        assert_eq!(source.line("/tmp/build/mine.cu", 3), Some(("mine.cu", "int third;")));
    }
}
