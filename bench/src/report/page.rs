//! What both pages share. A page is one file, and may fetch nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub fn frame(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (title) }
                (body)
            }
        }
    };
    page.into_string()
}

/// The first row is the heading.
pub fn table(rows: &[Vec<String>]) -> Markup {
    html! {
        table {
            @for (index, row) in rows.iter().enumerate() {
                tr { @for text in row { @if index == 0 { th { (text) } } @else { td { (text) } } } }
            }
        }
    }
}
