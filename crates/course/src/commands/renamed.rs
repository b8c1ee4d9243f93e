//! Tells a reader whose kernel does not compile that a helper in it has another name now.

use itertools::Itertools;

const CHANGELOG: &str = include_str!("../../CHANGELOG.md");

/// A sentence on the old names that the compiler's `messages` hold, if there are any.
pub(super) fn hint(messages: &str) -> Option<String> {
    let (_, table) = CHANGELOG.split_once("### Renamed helpers")?;
    let rows = table.lines().take_while(|line| !line.starts_with("##"));
    let renames =
        rows.filter_map(|row| row.strip_prefix("| `")?.strip_suffix("` |")?.split_once("` | `"));
    let errors = messages.lines().filter(|line| line.contains("error")).join("\n");
    let mut found = renames.filter(|(old, _)| names(&errors, old)).peekable();
    found.peek()?;
    let found = found.format_with(", ", |(old, new), f| {
        f(&format_args!("{old} is now {}", new.replace('`', "")))
    });
    Some(format!("Some helpers have been renamed: {found}. CHANGELOG.md has the whole table."))
}

/// Whether a message quotes this very name, or a path that ends with it.
fn names(messages: &str, name: &str) -> bool {
    let is_edge = |letter: char| "'\"‘’/:".contains(letter);
    messages.match_indices(name).any(|(at, _)| {
        let (before, after) = (&messages[..at], &messages[at + name.len()..]);
        (before.ends_with(is_edge) || name.contains('.')) && after.starts_with(is_edge)
    })
}
