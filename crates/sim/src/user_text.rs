//! The lines of a preprocessed file that are the user's own, apart from the headers' around them.

use std::{os::unix::ffi::OsStrExt, path::Path};

use itertools::Itertools;

pub struct UserText<'a> {
    lines: Vec<&'a [u8]>,
    /// For each line of `text`: which of `lines` it is, its file among `files`, and its number there.
    origins: Vec<(usize, usize, u32)>,
    files: Vec<String>,
    /// The user's lines, with nothing left of the preprocessor's.
    pub text: Vec<u8>,
}

impl<'a> UserText<'a> {
    /// The headers in `ours` count as the system's.
    pub fn of(preprocessed: &'a [u8], ours: &Path) -> Self {
        let mut lines = preprocessed.split(|&byte| byte == b'\n').collect_vec();
        let (mut origins, mut files, mut text) = (Vec::new(), Vec::new(), Vec::new());
        let (mut file, mut number) = (None, 0);
        for (index, line) in lines.iter_mut().enumerate() {
            if let Some((next, name, is_system)) = line_marker(line) {
                let is_own = !is_system
                    && !name.starts_with(b"<")
                    && !name.starts_with(ours.as_os_str().as_bytes());
                let name = String::from_utf8_lossy(&name).into_owned();
                file = is_own.then(|| {
                    files.iter().position(|known| *known == name).unwrap_or_else(|| {
                        files.push(name);
                        files.len() - 1
                    })
                });
                number = next;
                continue;
            }
            match (pragma(line), file) {
                // Only nvcc knows these, or expands the macros in them.
                (Some(name), _) if name.starts_with(b"unroll") || name.starts_with(b"nv_") => {
                    *line = b""
                }
                (None, Some(file)) => {
                    origins.push((index, file, number));
                    text.extend(line.iter().chain(b"\n"));
                }
                _ => {}
            }
            number += 1;
        }
        Self { lines, origins, files, text }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// It errs on the side of yes.
    pub fn has_device_code(&self) -> bool {
        let text = String::from_utf8_lossy(&self.text);
        ["__global__", "__device__", "__constant__", "__managed__"]
            .iter()
            .any(|it| text.contains(it))
    }

    /// The file and the number of a line of `text`, counted from 0.
    pub fn origin(&self, row: usize) -> (&str, u32) {
        let (_, file, number) = self.origins[row];
        (&self.files[file], number)
    }

    /// The lines of `text` that come from this line of a file.
    pub(crate) fn rows(&self, file: &str, number: u32) -> impl Iterator<Item = usize> {
        self.origins.iter().positions(move |it| it.2 == number && self.files[it.1] == file)
    }

    /// The whole file, with `edited` in the place of `text`. It must have as many lines.
    pub fn with(&self, edited: &[u8]) -> Vec<u8> {
        let mut lines = self.lines.clone();
        for ((index, ..), line) in self.origins.iter().zip(edited.split(|&byte| byte == b'\n')) {
            lines[*index] = line;
        }
        lines.join(&b'\n')
    }
}

fn pragma(line: &[u8]) -> Option<&[u8]> {
    Some(line.trim_ascii_start().strip_prefix(b"#pragma")?.trim_ascii_start())
}

/// Reads `# 12 "file" 1 3`: the next line's number, its file, and whether that is the system's.
fn line_marker(line: &[u8]) -> Option<(u32, Vec<u8>, bool)> {
    let rest = line.strip_prefix(b"# ")?;
    let (first, last) =
        (rest.iter().position(|&it| it == b'"')?, rest.iter().rposition(|&it| it == b'"')?);
    let number = str::from_utf8(&rest[..first]).ok()?.trim().parse().ok()?;
    Some((number, unescaped(rest.get(first + 1..last)?), rest[last..].contains(&b'3')))
}

/// clang writes what is not ASCII in octal.
fn unescaped(mut quoted: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        let byte;
        (byte, quoted) = match quoted {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return name,
        };
        name.push(byte);
    }
}
