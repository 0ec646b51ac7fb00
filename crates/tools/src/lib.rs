//! The tools: one module for each domain, and one file for each tool or small family.

mod amount;
mod analytics;
mod basic;
mod carried;
mod defi;
mod developer;
mod history;
mod inspection;
mod l1;
mod primary;
mod security;
mod simulated;
mod treasury;
mod validator;

use avalanche_ai_gate::Catalog;
pub use basic::is_arithmetic;
pub use developer::calls::MAY_ONLY_READ;
pub use history::has_range;

/// Every built-in tool.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    analytics::register(&mut catalog.group("analytics"));
    basic::register(&mut catalog.group("basic"));
    defi::register(&mut catalog.group("defi"));
    developer::register(&mut catalog.group("developer"));
    l1::register(&mut catalog.group("l1"));
    security::register(&mut catalog.group("security"));
    treasury::register(&mut catalog.group("treasury"));
    validator::register(&mut catalog.group("validator"));
    catalog
}
