//! A kernel's file, and the files that it might include. The compilers decide which it does.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    path::{self, Path, PathBuf},
};

use crate::{
    error::{Error, Result},
    folder::{Folder, KernelFile},
    includes::Includes,
};

/// A `.cu` file, and where its includes come from.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call the `.cu` file.
    pub path: String,
    text: String,
    /// The folder of a reader's file, in full.
    folder: Option<PathBuf>,
    /// The course's files that it might include, by their paths from `kernels/` on.
    headers: BTreeMap<String, Header>,
}

#[derive(Clone, Debug)]
enum Header {
    Ours(&'static str),
    /// The reader's copy, which takes the place of ours even where our own files include it.
    Copy(PathBuf),
}

impl Source {
    /// One of the course's own files.
    pub fn embedded(file: KernelFile) -> Result<Self> {
        let (text, code) = (file.text()?, file.folder.code());
        // No file is included without being named. To take a few too many does no harm.
        let (mut headers, mut unread) = (BTreeMap::new(), vec![text]);
        while let Some(includer) = unread.pop() {
            for (path, &text) in &code {
                let name = path.rsplit('/').next().unwrap_or_default();
                if includer.contains(name)
                    && headers.insert(shown(path), Header::Ours(text)).is_none()
                {
                    unread.push(text);
                }
            }
        }
        Ok(Self { path: shown(file), text: text.into(), folder: None, headers })
    }

    /// Whether this step builds on the step in `file`, at first hand or through others.
    pub fn includes(&self, file: KernelFile) -> bool {
        self.texts().any(|text| text.contains(&format!("#include \"../{file}\"")))
    }

    /// A reader's file, with the reader's own copies of any file that `ours` could include.
    pub fn read(path: &Path, ours: &Folder) -> Result<Self> {
        let text = read_text(path)?;
        let mut folder = path::absolute(path).map_err(Error::io(path))?;
        folder.pop();
        let header = |(name, text): (String, _)| {
            let file = Path::new(&name);
            let beside = folder.join(file.file_name().unwrap_or_default());
            let copy = [folder.join("..").join(file), beside].into_iter().find(|it| it.is_file());
            (shown(&name), copy.map_or(Header::Ours(text), Header::Copy))
        };
        let headers = ours.code().into_iter().map(header).collect();
        Ok(Self { path: path.to_string_lossy().into(), text, folder: Some(folder), headers })
    }

    /// All that the kernel can be made from, as a key for the cache. A reader's has none, for only
    /// a compiler can tell which files it reads.
    pub fn cache_key(&self) -> Option<String> {
        let names = self.headers.keys().chain([&self.path]).map(String::as_str);
        self.folder.is_none().then(|| names.chain(self.texts()).collect::<Vec<_>>().join("\0"))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.values().filter_map(|header| match header {
            Header::Ours(text) => Some(*text),
            Header::Copy(_) => None,
        });
        headers.chain([self.text.as_str()])
    }

    /// Lays it out for a compiler, with `before` and `after` around the main file's text.
    pub fn lay_out(&self, before: &str, after: &str) -> Result<Includes> {
        let beside = self.headers_beside();
        let files = self.headers.iter().map(|(path, header)| {
            let text = match header {
                Header::Ours(text) => named(path, text),
                Header::Copy(copy) => match beside.iter().find(|(original, _)| original == copy) {
                    Some((_, laid_out)) => format!("#include \"../../{}\"\n", laid_out.display()),
                    None => format!("#include \"{}\"\n", copy.display()),
                },
            };
            (PathBuf::from(path), text)
        });
        // NVRTC rejects a byte-order mark, so these too are given to it as decoded text.
        let decoded = beside.iter().filter_map(|(original, laid_out)| {
            Some((laid_out.clone(), named(&original.to_string_lossy(), &read_text(original).ok()?)))
        });
        let home = self.folder.as_deref().or(Path::new(&self.path).parent());
        let text = format!("{before}{}\n\n{after}", named(&self.path, &self.text));
        Includes::new(&text, home.unwrap_or(Path::new("")), files.chain(decoded))
    }

    /// The headers in a reader's folder, each with its place beside the main file.
    fn headers_beside(&self) -> Vec<(PathBuf, PathBuf)> {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let is_header = |entry: &fs::DirEntry| {
            entry
                .path()
                .extension()
                .is_some_and(|it| ["cuh", "h", "hpp"].iter().any(|of| it == *of))
        };
        let places = |entry: fs::DirEntry| (entry.path(), Includes::beside_main(entry.file_name()));
        entries.filter(is_header).map(places).collect()
    }

    /// The name of the file that debug information calls `path`, and its text at `line`.
    pub fn line(&self, path: &str, line: u32) -> Option<(String, String)> {
        let is_called = |name: &str| Path::new(path).ends_with(name.trim_start_matches("./"));
        let ours = self.headers.iter().filter_map(|(name, header)| match header {
            Header::Ours(text) => Some((name.as_str(), *text)),
            Header::Copy(_) => None,
        });
        let known = ours.chain([(&self.path[..], &self.text[..])]).filter(|(it, _)| is_called(it));
        let (name, text) = match known.max_by_key(|(name, _)| name.len()) {
            Some((name, text)) => (name, text.to_owned()),
            None => (path, self.folder.as_ref().and_then(|_| read_text(path.as_ref()).ok())?),
        };
        Some((name.into(), text.lines().nth(line.checked_sub(1)? as usize)?.trim().into()))
    }
}

fn shown(file: impl Display) -> String {
    format!("kernels/{file}")
}

/// `text`, so that messages call it `path` wherever it is compiled from.
fn named(path: &str, text: &str) -> String {
    let path = path.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("#line 1 \"{path}\"\n{text}")
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::io(path))?;
    // Honours a byte-order mark, which Windows editors add.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
