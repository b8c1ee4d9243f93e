//! What the book includes.

/// A file's name and text.
pub(crate) type Page = (String, String);

/// A piece that `{{#include file:name}}` picks out.
pub(crate) fn anchored(name: &str, text: &str) -> String {
    format!("<!-- ANCHOR: {name} -->\n{}\n<!-- ANCHOR_END: {name} -->\n\n", text.trim_end())
}
