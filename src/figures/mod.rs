//! Turns measurements into tables and plots, for the terminal and for the book.

mod bars;
pub(crate) mod book;
mod canvas;
pub(crate) mod cards;
pub(crate) mod counts;
pub(crate) mod glance;
mod labels;
pub(crate) mod lessons;
mod lines;
mod map;
pub(crate) mod standings;
pub(crate) mod table;
pub(crate) mod times;
pub(crate) mod traced;
mod trade_offs;
mod viewer;

/// A file's name and text.
pub(crate) type Page = (String, String);

/// A piece that `{{#include file:name}}` picks out.
pub(crate) fn anchored(name: &str, text: &str) -> String {
    format!("<!-- ANCHOR: {name} -->\n{}\n<!-- ANCHOR_END: {name} -->\n\n", text.trim_end())
}
