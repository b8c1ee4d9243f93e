//! Folders from which a compiler can include the course's files, wherever the kernel itself is.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// A compiler looks beside the main file first. From this deep, `..` finds no stranger's file.
const MAIN_FOLDER: &str = "alone/in/its/own/folder";
/// From these, `vec.cuh`, `../day63/08_split.cu`, `../../common/vec.cuh` and the like all resolve.
const COURSE_FOLDERS: [&str; 4] = ["kernels/common", "kernels", "kernels/common/below", ""];

/// A kernel's main file and the course's files, on disk for as long as this lives.
pub struct Includes {
    root: TempDir,
    pub main_file: PathBuf,
    /// Where to look for an include, in order.
    pub folders: Vec<PathBuf>,
}

impl Includes {
    /// `home` is the main file's real folder. If it is relative, it lies among `files`.
    pub(crate) fn new(
        main_text: &str,
        home: &Path,
        files: impl Iterator<Item = (PathBuf, String)>,
    ) -> Result<Self> {
        let root = tempfile::tempdir().map_err(|error| {
            Error::Setup(format!("the compiler needs a folder ({error}): set TMPDIR"))
        })?;
        let course = COURSE_FOLDERS.map(|folder| root.path().join(folder));
        let create = |folder: &Path| fs::create_dir_all(folder).map_err(Error::io(folder));
        course.iter().try_for_each(|folder| create(folder))?;
        let main_file = root.path().join(MAIN_FOLDER).join("kernel.cpp");
        for (path, text) in files.chain([(main_file.clone(), main_text.to_owned())]) {
            let path = root.path().join(path);
            path.parent().map_or(Ok(()), create)?;
            fs::write(&path, text).map_err(Error::io(&path))?;
        }
        let folders = [root.path().join(home)].into_iter().chain(course).collect();
        Ok(Self { root, main_file, folders })
    }

    /// Where among the files to put one that the main file finds first.
    pub(crate) fn beside_main(name: impl AsRef<Path>) -> PathBuf {
        Path::new(MAIN_FOLDER).join(name)
    }

    /// `text` without the name of this folder, which differs from run to run.
    pub fn without_root(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.root.path().display()), "")
    }
}
