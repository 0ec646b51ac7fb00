//! The range of a scan, as the planner reads it.

use avalanche_ai_words::grammar::Roles;

/// Whether the request names any dates or blocks.
pub fn has_range(roles: &Roles) -> bool {
    ["since", "until", "from_block", "to_block", "last_blocks"].iter().any(|it| roles.has(it))
}

/// A total with no dates is one of all time, and not of the days that a scan covers by default.
pub(crate) fn widen_for_total(roles: &mut Roles) {
    if roles.has("_total") && !has_range(roles) {
        roles.set("from_block", "0");
    }
}
