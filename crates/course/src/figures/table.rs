//! Rows of text, set as a table.

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;

/// The first `text_columns` are set to the left, and the numbers after them to the right.
pub struct Table {
    header: Vec<String>,
    text_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(header: impl IntoIterator<Item = &'a str>, text_columns: usize) -> Self {
        Self {
            header: header.into_iter().map(str::to_owned).collect(),
            text_columns,
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn for_terminal(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header).add_rows(&self.rows);
        for column in table.column_iter_mut().skip(self.text_columns) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table.trim_fmt()
    }

    pub fn markdown(&self) -> String {
        let rule = (0..self.header.len())
            .map(|column| if column < self.text_columns { "---" } else { "--:" });
        let line = |cells: &Vec<String>| {
            format!("| {} |\n", cells.iter().map(|cell| plain(cell)).join(" | "))
        };
        let rows = self.rows.iter().map(line).join("");
        format!("{}| {} |\n{rows}", line(&self.header), rule.format(" | "))
    }
}

/// Text from a results file, kept from being read as Markdown or HTML.
pub fn plain(text: &str) -> String {
    let is_markup = |letter: char| r"<>&|[]{}*`\".contains(letter) || letter.is_control();
    let escape = |letter| match is_markup(letter) {
        true => format!("&#{};", u32::from(letter)),
        false => letter.into(),
    };
    // Or an option's two hyphens would be set as a dash.
    text.chars().map(escape).collect::<String>().replace("--", r"\-\-")
}

/// A value in a cell, or a dash.
pub fn cell<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".into(), show)
}
