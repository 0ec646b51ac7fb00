//! What an approver reads. It is made from the fingerprinted request and nothing else, so it is
//! the same on every machine, and no model has a word in it.

use avalanche_ai_policy::{Action, Approvable, ApprovalRequest, StandingApproval, Window};
use avalanche_ai_types::{
    AssetId, AssetInfo, Result, U256, UnsignedTx,
    text::{one_line, printable, shorten},
};

use super::approvals::{is_rehearsal, sender, sends};

/// How a line of warning starts.
pub const WARNING: &str = "  ! ";

/// Calldata past this many characters is cut. The request's JSON has all of it.
const MAX_DATA_CHARS: usize = 1000;

/// Base units in whole ones. A token that the registry does not list goes with its address.
pub(super) fn amount(assets: &[AssetInfo], id: AssetId, units: U256) -> String {
    match assets.iter().find(|asset| asset.id == id) {
        Some(asset) if asset.listed || asset.symbol.contains(&id.to_string()) => {
            format!("{} {}", asset.whole(units), asset.symbol)
        }
        Some(asset) => format!("{} {} (unlisted token {id})", asset.whole(units), asset.symbol),
        None => format!("{units} base units of {id}"),
    }
}

/// Lines under headings. Each stays one line, so that no text can pose as another.
struct Sheet(String);

impl Sheet {
    fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = String>) {
        self.marked(heading, "  ", lines);
    }

    fn marked(&mut self, heading: &str, mark: &str, lines: impl IntoIterator<Item = String>) {
        let lines: String =
            lines.into_iter().map(|it| format!("\n{mark}{}", one_line(&it))).collect();
        if !lines.is_empty() {
            self.0 += &format!("\n\n{heading}{lines}");
        }
    }
}

fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name:<12} {value}")
}

/// A request, in plain units and with every address in full.
pub fn screen(request: &ApprovalRequest) -> Result<String> {
    let mut sheet = Sheet(one_line(&request.title));
    let mut about = vec![
        field("id", format!("{}, for {}", request.id, request.task)),
        field("asked by", format!("{}, with the tool {}", request.actor, request.tool)),
        field("objective", format!("{:?}", request.reason)),
    ];
    if let Some(network) = &request.network {
        let stakes = if is_rehearsal(request) {
            "a rehearsal".to_owned()
        } else {
            network.environment.to_string()
        };
        let fees = request
            .transactions
            .iter()
            .fold(U256::ZERO, |sum, tx| sum.saturating_add(tx.highest_fee().0));
        about.extend([
            field("network", format!("{} (chain {}, {stakes})", network.name, network.chain_id)),
            field(
                "needs",
                request.permissions.iter().map(|it| it.name()).collect::<Vec<_>>().join(", "),
            ),
            field("from", sender(request)),
            field("highest fee", amount(&request.assets, AssetId::Native, fees)),
            field(
                "approving",
                if sends(request) {
                    "signs and sends"
                } else {
                    "exports for a wallet to sign, and pays nothing"
                },
            ),
        ]);
    }
    about.extend(request.quorums.iter().map(|quorum| field("needs", quorum)));
    about.extend([
        field("expires", format!("{:#}", request.expires)),
        field("fingerprint", request.fingerprint()?),
    ]);
    sheet.section("Request", about);

    let steps = request.transactions.iter().zip(&request.labels).zip(1..);
    sheet.section(
        "Transactions",
        steps.flat_map(|((tx, label), number)| step(request, tx, label, number)),
    );
    sheet.section("Simulated effects", effects(request));
    sheet.section(
        "Beneficiaries",
        request.beneficiaries.iter().map(|it| {
            let name = it.name.as_ref().map(|name| format!("{name}, ")).unwrap_or_default();
            format!("{}  {name}{}", it.address, it.origin.describe())
        }),
    );
    if let Some(preview) = &request.preview {
        sheet.0 += "\n\nPreview";
        // Escaped and not dropped: what is hidden here would still be written or run.
        let visible = |c: char| {
            if printable(c.encode_utf8(&mut [0; 4])).is_empty() {
                c.escape_unicode().to_string()
            } else {
                c.to_string()
            }
        };
        sheet.0.extend(
            preview
                .lines()
                .map(|line| format!("\n  | {}", line.chars().map(visible).collect::<String>())),
        );
    }
    sheet.section("Notes", request.notes.iter().cloned());
    // Last, where they are still in view after a long batch.
    sheet.marked("Warnings", WARNING, request.warnings.iter().map(|it| it.message.clone()));
    Ok(sheet.0)
}

/// A transaction as its bytes tell it, and then as the tool does if that says more.
fn step(request: &ApprovalRequest, tx: &UnsignedTx, label: &str, number: usize) -> Vec<String> {
    let shown = |asset, units| amount(&request.assets, asset, units);
    let coins = shown(AssetId::Native, tx.value.0);
    let action = Action::of(tx);
    let told = match (action, tx.to) {
        (Some(Action::Pay { asset, to, amount }), _) => {
            format!("send {} to {to}", shown(asset, amount))
        }
        (Some(Action::Allow { token, spender, amount }), _) => {
            format!("set the allowance of {spender} to {}", allowance(request, token, amount))
        }
        (_, Some(to)) => format!("call {to} with {coins}"),
        (_, None) => format!("deploy {} bytes of code with {coins}", tx.data.len()),
    };
    let nonce = tx.nonce.map(|nonce| format!(", at nonce {nonce}")).unwrap_or_default();
    let mut lines = vec![format!("{number}. {told}{nonce}")];
    let is_plain = matches!(action, Some(Action::Pay { .. } | Action::Allow { .. }));
    if !is_plain && label != request.title {
        lines.push(format!("   {label}"));
    }
    if !is_plain && tx.to.is_some() {
        lines.push(format!("   data {}", shorten(&tx.data.to_string(), MAX_DATA_CHARS)));
    }
    lines
}

fn allowance(request: &ApprovalRequest, token: avalanche_ai_types::Address, units: U256) -> String {
    match units.bit_len() >= 160 {
        true => format!("an unlimited amount of the token {token}"),
        false => amount(&request.assets, AssetId::Token(token), units),
    }
}

fn effects(request: &ApprovalRequest) -> Vec<String> {
    let (from, effects) = (sender(request), &request.effects);
    let mut changes: Vec<_> = effects.balance_changes.iter().collect();
    changes.sort_by_key(|it| it.account != from);
    let changes = changes.into_iter().map(|it| {
        let sign = if it.change.is_negative() { '-' } else { '+' };
        let whose = if it.account == from { "  (the sender, before fees)" } else { "" };
        format!(
            "{}  {sign}{}{whose}",
            it.account,
            amount(&request.assets, it.asset, it.change.unsigned_abs())
        )
    });
    let allowances = effects.allowances.iter().map(|it| {
        format!(
            "{}  may take {} from {}",
            it.spender,
            allowance(request, it.token, it.amount),
            it.owner
        )
    });
    let nfts = effects.nft_transfers.iter().map(|it| {
        format!("{}  gets token {} of {} from {}", it.to, it.token_id, it.contract, it.from)
    });
    let powers = effects.authority.iter().map(|it| {
        let change = if it.granted { "becomes" } else { "is no longer" };
        format!("{}  {change} {} of {}", it.holder, it.power, it.contract)
    });
    let created = effects.created.iter().map(|contract| format!("{contract}  is created"));
    let minimum = request.minimum.map(|it| {
        format!("At least {} must come back.", amount(&request.assets, it.asset, it.amount))
    });
    let mut lines: Vec<_> =
        changes.chain(allowances).chain(nfts).chain(powers).chain(created).chain(minimum).collect();
    if lines.is_empty() && !request.transactions.is_empty() {
        lines.push("No balance, allowance or role was seen to change.".to_owned());
    }
    lines
}

/// A standing approval, as [`screen`] shows a request.
pub fn standing_screen(terms: &StandingApproval) -> Result<String> {
    let mut sheet = Sheet("Let agents do this without asking".to_owned());
    sheet.section(
        "Standing approval",
        [
            field("id", terms.id),
            field("reason", format!("{:?}", terms.reason)),
            field("from", format!("{} on chain {}", terms.account, terms.chain_id)),
            field("tools", Vec::from_iter(terms.tools.iter().cloned()).join(", ")),
            field("expires", format!("{:#}", terms.expires)),
            field("fingerprint", terms.fingerprint()?),
        ],
    );
    let wrapper = terms.wrapper.map(|it| format!("{it}  the wrapped coin"));
    sheet.section("Recipients", terms.recipients.iter().map(ToString::to_string).chain(wrapper));
    sheet.section(
        "Caps, with the highest fees counted against the coin's",
        terms.caps.iter().map(|cap| {
            let limit = amount(std::slice::from_ref(&cap.asset), cap.asset.id, cap.amount);
            match cap.window {
                Window::Call => format!("{limit} in one call"),
                Window::Rolling(period) => format!("{limit} in any {period}"),
                Window::Total => format!("{limit} in all"),
            }
        }),
    );
    Ok(sheet.0)
}
