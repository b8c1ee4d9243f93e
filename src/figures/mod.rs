//! Turns measurements into tables and plots, for the terminal and for the book.

pub(crate) mod book;
pub(crate) mod counts;
mod plot;
pub(crate) mod standings;
pub(crate) mod table;
mod trade_offs;
