//! Lines texts up in columns, for the terminal.

use comfy_table::{CellAlignment, Table, presets};

/// The first row is the heading. The columns from `first_figure` on are set to the right.
pub fn table(rows: Vec<Vec<String>>, first_figure: usize) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < first_figure { CellAlignment::Left } else { CellAlignment::Right });
    }
    table.trim_fmt() + "\n"
}
