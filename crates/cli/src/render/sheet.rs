//! An approval screen.

use avalanche_ai_approval::WARNING;

use super::{
    Page,
    style::{PLAIN, STRONG, WARN},
};

/// Writes an approval screen, with its headings and warnings set off.
pub(crate) fn sheet(page: &mut Page, text: &str) {
    page.gap();
    for line in text.lines() {
        let style = match line {
            _ if line.starts_with(WARNING) => WARN,
            _ if line.starts_with(' ') => PLAIN,
            _ => STRONG,
        };
        page.text(style, line);
    }
}
