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
