//! The shapes of addresses, hashes, ids and file paths.

use crate::{Kind, stem::among};

const EXTENSIONS: &str = "abi bin bundle csv env hex html json jsonl md ods sol toml tsv txt vy xls \
    xlsm xlsx yaml yml";
const LONGEST_PATH: usize = 1024;

/// The leading letters and digits of `text`.
pub fn alphanumeric(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}

/// The kind and length of the identifier that starts `text`, given the word before it.
pub fn identifier(text: &str, before: &str) -> Option<(Kind, usize)> {
    let head = alphanumeric(text);
    let tail = text.get(head.len()..)?;
    if let Some(body) = tail.strip_prefix('-').map(alphanumeric) {
        let length = head.len() + 1 + body.len();
        if head.eq_ignore_ascii_case("nodeid") && !body.is_empty() {
            return Some((Kind::NodeId, length));
        }
        if matches!(head, "P" | "X" | "C" | "p" | "x" | "c") && is_bech32(body, 1) {
            return Some((Kind::AvaxAddress, length));
        }
    }
    if let Some(digits) = head.strip_prefix("0x").or_else(|| head.strip_prefix("0X")) {
        let elided = elision(tail);
        return (!digits.is_empty())
            .then(|| (hex_kind(digits, elided > 0, before), head.len() + elided));
    }
    let has = |class: fn(&u8) -> bool| head.as_bytes().iter().any(class);
    let is_hex = head.bytes().all(|byte| byte.is_ascii_hexdigit()) && has(u8::is_ascii_alphabetic);
    let is_mixed = head.is_ascii() && has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let kind = match head.len() {
        40 if is_hex => Kind::Account,
        64 if is_hex => Kind::Hash,
        _ if is_bech32(head, 20) => Kind::AvaxAddress,
        32..=44 if is_mixed && has(u8::is_ascii_digit) => Kind::Id,
        45..=56 if is_mixed => Kind::Id,
        _ => return None,
    };
    Some((kind, head.len()))
}

/// The length of the `…abcd` that ends a shortened identifier.
fn elision(tail: &str) -> usize {
    let end = tail.strip_prefix('…').or_else(|| tail.strip_prefix("..."));
    end.map(|end| (tail.len() - end.len(), alphanumeric(end)))
        .filter(|(_, end)| !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map_or(0, |(dots, end)| dots + end.len())
}

fn hex_kind(digits: &str, elided: bool, before: &str) -> Kind {
    let is_data = !elided
        && digits.len().is_multiple_of(2)
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    match digits.len() {
        40 => Kind::Account,
        64 => Kind::Hash,
        _ if among(before, "calldata data decode selector bytes bytecode error") => Kind::Hex,
        36..=44 => Kind::Account,
        60..=67 => Kind::Hash,
        68.. => Kind::Hex,
        _ if among(before, "tx txn transaction hash did message") => Kind::Hash,
        _ if among(before, "of to from for does address wallet account pay") => Kind::Account,
        _ if is_data => Kind::Hex,
        53.. => Kind::Hash,
        _ => Kind::Account,
    }
}

fn is_bech32(text: &str, shortest_data: usize) -> bool {
    text.split_once('1').is_some_and(|(prefix, data)| {
        data.len() >= shortest_data
            && ["avax", "fuji", "local", "custom"].iter().any(|it| it.eq_ignore_ascii_case(prefix))
    })
}

/// The length of the path that starts `text`. After a `quote`, it may hold spaces.
pub(crate) fn path(text: &str, quote: Option<char>) -> Option<usize> {
    let until = |stop: &dyn Fn(char) -> bool| {
        let mut ends = text.char_indices().chain([(text.len(), ' ')]).take(LONGEST_PATH);
        text.get(..ends.find(|&(_, c)| stop(c))?.0)
    };
    let quoted = quote.and_then(|quote| until(&|c| c == quote)).filter(|it| has_extension(it));
    let bare = || {
        let run = until(&|c| c.is_whitespace() || "\"'`“”‘’()[]{}<>,;?!=".contains(c))?;
        let run = run.trim_end_matches(['.', ':']);
        let rooted = ["./", "../", "~/"].iter().any(|root| run.starts_with(root))
            || (run.starts_with('/') && run.matches('/').count() > 1 && !run.starts_with("//"));
        // Foundry names a contract in a file as `src/Token.sol:Token`.
        (!run.contains("://") && (rooted || has_extension(run) || run.contains(".sol:")))
            .then_some(run)
    };
    quoted.or_else(bare).map(str::len)
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| among(&end.to_ascii_lowercase(), EXTENSIONS))
}
