//! A kernel's file, and the files that it might include. The compilers decide which it does.

use std::{
    collections::BTreeMap,
    fs,
    path::{self, Path, PathBuf},
};

use include_dir::{Dir, include_dir};

use super::includes::Includes;
use crate::{Error, Result};

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");

/// A `.cu` file, and where its includes come from.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What messages call the `.cu` file.
    pub(crate) path: String,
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
    /// One of the course's own files, by its path below `kernels/`.
    pub(crate) fn embedded(file: &str) -> Result<Self> {
        let text = embedded_text(file)?;
        // No file is included without being named. To take a few too many does no harm.
        let (mut headers, mut unread) = (BTreeMap::new(), vec![text]);
        while let Some(includer) = unread.pop() {
            for (path, text) in course_files() {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if includer.contains(&*name)
                    && headers.insert(shown(path), Header::Ours(text)).is_none()
                {
                    unread.push(text);
                }
            }
        }
        Ok(Self { path: shown(file.as_ref()), text: text.into(), folder: None, headers })
    }

    /// The same file alone, without the marks by which the book quotes it.
    pub(crate) fn plain_text(file: &str) -> Result<String> {
        let lines =
            embedded_text(file)?.lines().filter(|line| !line.trim().starts_with("// ANCHOR"));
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

    /// Whether this step builds on the step in `file`, at first hand or through others.
    pub(crate) fn includes(&self, file: &str) -> bool {
        self.texts().any(|text| text.contains(&format!("#include \"../{file}\"")))
    }

    /// A reader's file, with the reader's own copies of any of the course's files.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let mut folder = path::absolute(path).map_err(Error::io(path))?;
        folder.pop();
        let header = |(file, text): (&Path, _)| {
            let beside = folder.join(file.file_name().unwrap_or_default());
            let copy = [folder.join("..").join(file), beside].into_iter().find(|it| it.is_file());
            (shown(file), copy.map_or(Header::Ours(text), Header::Copy))
        };
        let headers = course_files().map(header).collect();
        Ok(Self { path: path.to_string_lossy().into(), text, folder: Some(folder), headers })
    }

    /// All that the kernel can be made from, as a key for the cache. A reader's has none, for only
    /// a compiler can tell which files it reads.
    pub(crate) fn cache_key(&self) -> Option<String> {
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
    pub(crate) fn lay_out(&self, before: &str, after: &str) -> Result<Includes> {
        let files = self.headers.iter().map(|(path, header)| {
            let text = match header {
                Header::Ours(text) => named(path, text),
                Header::Copy(copy) => format!("#include \"{}\"\n", copy.display()),
            };
            (PathBuf::from(path), text)
        });
        let home = self.folder.as_deref().or(Path::new(&self.path).parent());
        let text = format!("{before}{}\n\n{after}", named(&self.path, &self.text));
        Includes::new(&text, home.unwrap_or(Path::new("")), files)
    }

    /// The name of the file that debug information calls `path`, and its text at `line`.
    pub(crate) fn line(&self, path: &str, line: u32) -> Option<(String, String)> {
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

fn embedded_text(file: &str) -> Result<&'static str> {
    let text = KERNELS.get_file(file).and_then(|file| file.contents_utf8());
    text.ok_or_else(|| Error::Input(format!("there is no kernel file kernels/{file}")))
}

/// Every step and header, with its path below `kernels/`.
fn course_files() -> impl Iterator<Item = (&'static Path, &'static str)> {
    let files = KERNELS.dirs().flat_map(Dir::files);
    let is_code = |path: &Path| path.extension().is_some_and(|it| it == "cu" || it == "cuh");
    let files = files.filter(move |file| is_code(file.path()));
    files.filter_map(|file| Some((file.path(), file.contents_utf8()?)))
}

fn shown(file: &Path) -> String {
    format!("kernels/{}", file.display())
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
