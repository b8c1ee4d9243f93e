//! The book against the code. mdBook itself passes over a missing file or anchor.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Expect, checkout, folder, gallery};

fn files(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(root.to_str().unwrap());
    glob::glob(&format!("{root}/{pattern}")).unwrap().map(Result::unwrap).collect()
}

/// Whatever stands between `open` and `close` in each page, with the page's folder.
fn references(open: &str, close: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for page in [files(checkout(), "book/**/*.md"), files(checkout(), "README.md")].concat() {
        for after in fs::read_to_string(&page).unwrap().split(open).skip(1) {
            found.push((
                page.parent().unwrap().to_owned(),
                after.split(close).next().unwrap().to_owned(),
            ));
        }
    }
    assert!(!found.is_empty());
    found
}

#[test]
fn every_include_finds_its_file_and_anchor() {
    for (folder, include) in references("{{#include ", "}}") {
        let (file, anchor) = include.split_once(':').unwrap_or((&include, ""));
        let text = fs::read_to_string(folder.join(file))
            .unwrap_or_else(|_| panic!("no file for {include}"));
        for marker in ["ANCHOR", "ANCHOR_END"].map(|word| format!("{word}: {anchor}")) {
            let is_marked =
                text.lines().any(|line| line.trim_end_matches(" -->").ends_with(&marker));
            assert!(anchor.is_empty() || is_marked, "no {marker} in {file}");
        }
    }
}

#[test]
fn every_link_and_picture_is_there() {
    for (folder, link) in references("](", ")") {
        let file = link.split('#').next().unwrap();
        assert!(
            file.contains("://") || folder.join(file).exists(),
            "{link} in {}",
            folder.display()
        );
    }
}

#[test]
fn every_step_is_in_its_chapter() {
    for kernel in files(checkout(), "kernels/day*/*.cu") {
        let path = kernel.strip_prefix(checkout()).unwrap();
        let day = path.parent().unwrap().file_name().unwrap().display();
        let pages = files(checkout(), &format!("book/{day}*.md"));
        let chapter: String = pages.iter().map(|page| fs::read_to_string(page).unwrap()).collect();
        assert!(
            chapter.contains(&format!("{{{{#include ../{}", path.display())),
            "{}",
            path.display()
        );
    }
}

#[test]
fn generated_files_are_what_gallery_plot_writes_today() {
    let (fresh, kept) = (folder(), checkout().join("book/generated"));
    gallery(checkout(), "plot --out").arg(fresh.path()).exits(0, &[]);
    let contents = |root: &Path| -> Vec<_> {
        let read =
            |path: &PathBuf| (path.strip_prefix(root).unwrap().to_owned(), fs::read(path).unwrap());
        files(root, "**/*.*").iter().map(read).collect()
    };
    assert!(contents(fresh.path()) == contents(&kept), "run `cargo run -p gallery -- plot`");
}
