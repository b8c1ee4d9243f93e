//! The folders of `kernels/`. Each crate has its own inside it, so an edit rebuilds no other.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
};

use include_dir::Dir;

use crate::error::{Error, Result};

/// One folder of `kernels/`, and the others that its files may include from.
pub struct Folder {
    /// As in `day63` or `common`.
    pub name: &'static str,
    dir: Dir<'static>,
    builds_on: &'static [&'static Folder],
}

impl Folder {
    /// `dir` is what `include_dir!` makes of it.
    pub const fn new(name: &'static str, dir: Dir<'static>, builds_on: &'static [&Self]) -> Self {
        Self { name, dir, builds_on }
    }

    /// One of its files, as in `08_split.cu`.
    pub const fn file(&'static self, name: &'static str) -> KernelFile {
        KernelFile { folder: self, name }
    }

    /// Every step and header that its files could include, by its path below `kernels/`.
    pub fn code(&self) -> BTreeMap<String, &'static str> {
        let own =
            self.files_in("").filter(|(name, _)| name.ends_with(".cu") || name.ends_with(".cuh"));
        let own = own.map(|(name, text)| (format!("{}/{name}", self.name), text));
        own.chain(self.builds_on.iter().flat_map(|folder| folder.code())).collect()
    }

    /// The name and the text of each file in `subfolder`, or with "" in the folder itself.
    pub fn files_in(
        &self,
        subfolder: &str,
    ) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let dir = if subfolder.is_empty() { Some(&self.dir) } else { self.dir.get_dir(subfolder) };
        let files: Vec<_> = dir.into_iter().flat_map(Dir::files).collect();
        files.into_iter().filter_map(|file| {
            Some((file.path().file_name()?.to_str()?, str::from_utf8(file.contents()).ok()?))
        })
    }
}

/// A file in a [`Folder`]. It prints as its path below `kernels/`.
#[derive(Clone, Copy)]
pub struct KernelFile {
    /// Where it is.
    pub folder: &'static Folder,
    /// As in `08_split.cu`.
    pub name: &'static str,
}

impl KernelFile {
    pub(crate) fn text(self) -> Result<&'static str> {
        let text = self.folder.files_in("").find(|(name, _)| *name == self.name);
        text.map(|(_, text)| text)
            .ok_or_else(|| Error::Input(format!("there is no kernel file kernels/{self}")))
    }

    /// Its text, without the marks by which the book quotes it.
    pub fn plain_text(self) -> Result<String> {
        let lines = self.text()?.lines().filter(|line| !line.trim().starts_with("// ANCHOR"));
        Ok(lines.flat_map(|line| [line, "\n"]).collect())
    }

    fn key(&self) -> [&'static str; 2] {
        [self.folder.name, self.name]
    }
}

impl fmt::Display for KernelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.folder.name, self.name)
    }
}

impl fmt::Debug for KernelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for KernelFile {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for KernelFile {}

impl Hash for KernelFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
