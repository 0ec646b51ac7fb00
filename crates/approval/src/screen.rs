//! What an approver reads.
//!
//! It is made from the fingerprinted request and nothing else. So it is the same on every machine,
//! and no model has a word in it. Only the count of approvals is added.

use avalanche_ai_types::{
    Address, AssetId, Capability, Result, U256, UnsignedTx, amount_in_words,
    text::{one_line, printable, shorten},
};

use crate::{
    action::Action,
    address_names::AddressNames,
    amounts::{show_amount, show_token},
    beneficiary::Beneficiary,
    evm::{EvmPayload, Mode},
    request::{ApprovalRequest, LocalPayload, Payload},
    signature::Approvable,
    standing::{StandingApproval, Window},
};

/// How a line of warning starts.
pub const WARNING: &str = "  ! ";

/// Calldata past this many characters is cut. The request's JSON has all of it.
const MAX_DATA_CHARS: usize = 1000;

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

/// Lines whose second parts start in one column.
fn columns(rows: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(who, _)| who.chars().count()).max().unwrap_or_default();
    rows.iter().map(|(who, what)| format!("{who:width$}  {what}")).collect()
}

fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name:<12} {value}")
}

/// A request, in whole units and with every address in full.
pub fn screen(request: &ApprovalRequest) -> Result<String> {
    let needs = request.quorums.iter().map(|quorum| format!("Needs {}", quorum.in_words()));
    screen_with_tallies(request, needs)
}

/// The same, with `tallies` to say who must approve and who has.
pub fn screen_with_tallies(
    request: &ApprovalRequest,
    tallies: impl Iterator<Item = String>,
) -> Result<String> {
    let names = &request.names.clone().or(names_in(&request.payload));
    let mut sheet = Sheet(one_line(&request.title));
    let mut about = vec![
        field("id", format!("{}, for {}", request.id, request.task)),
        field("asked by", format!("{}, with the tool {}", request.actor, request.tool)),
        field("objective", format!("{:?}", request.reason)),
    ];
    match &request.payload {
        Payload::Local(_) => {}
        Payload::Evm(payload) => about.extend(evm_fields(payload, names)),
    }
    if request.permissions.contains(&Capability::InfraOperate) {
        about.push(field("needs", "infra:operate, since it changes how a network is run"));
    }
    about.extend(tallies.map(|tally| field("approvals", tally)));
    about.extend([
        field("expires", format!("{:#}", request.expires)),
        field("fingerprint", request.fingerprint()?),
    ]);
    sheet.section("Request", about);
    match &request.payload {
        Payload::Local(payload) => preview(&mut sheet, payload),
        Payload::Evm(payload) => evm_sections(&mut sheet, &request.title, payload, names),
    }
    sheet.section("Notes", request.notes.iter().cloned());
    // Warnings come last, where they are still in view after a long batch.
    sheet.marked("Warnings", WARNING, request.warnings.iter().map(|it| it.message.clone()));
    Ok(sheet.0)
}

/// Puts `names` beside the addresses in a request's text, and keeps in the request those that its
/// screen needs. They are then signed with it, so an approver elsewhere reads the same ones.
pub fn name_addresses(request: &mut ApprovalRequest, names: AddressNames) -> Result<()> {
    let names = names.or(names_in(&request.payload));
    let labels: &mut [String] = match &mut request.payload {
        Payload::Local(_) => &mut [],
        Payload::Evm(payload) => &mut payload.labels,
    };
    let warnings = request.warnings.iter_mut().map(|it| &mut it.message);
    let lines = labels.iter_mut().chain(&mut request.notes).chain(warnings);
    for text in lines.chain([&mut request.title]) {
        *text = names.annotate(text);
    }
    request.names = names.mentioned_in(&screen(request)?);
    Ok(())
}

/// The names that beneficiaries and listed tokens carry. A request of release 0.1.0 has no others.
fn names_in(payload: &Payload) -> Vec<(Address, String)> {
    let payload = match payload {
        Payload::Local(_) => return Vec::new(),
        Payload::Evm(payload) => payload,
    };
    let tokens = payload.assets.iter().filter_map(|asset| match asset.id {
        AssetId::Token(token) if asset.listed => Some((token, asset.symbol.clone())),
        _ => None,
    });
    let named = payload.beneficiaries.iter().filter_map(|it| Some((it.address, it.name.clone()?)));
    tokens.chain(named.filter(|(address, name)| *name != address.to_string())).collect()
}

fn preview(sheet: &mut Sheet, payload: &LocalPayload) {
    // An invisible character is escaped and not dropped, since it would still be written or run.
    let visible = |c: char| match printable(c.encode_utf8(&mut [0; 4])).is_empty() {
        true => c.escape_unicode().to_string(),
        false => c.to_string(),
    };
    sheet.0 += "\n\nPreview";
    for line in payload.preview.lines() {
        sheet.0 += "\n  | ";
        sheet.0.extend(line.chars().map(visible));
    }
}

fn evm_fields(payload: &EvmPayload, names: &AddressNames) -> [String; 4] {
    let network = &payload.network;
    let stakes = match network.is_sandbox() {
        true => "a rehearsal".to_owned(),
        false => network.environment.to_string(),
    };
    let fees = payload.transactions.iter().map(|tx| tx.highest_fee().0);
    let fees = fees.fold(U256::ZERO, U256::saturating_add);
    let approving = match payload.mode {
        Mode::Send | Mode::Rehearse => "signs and sends",
        Mode::Export => "exports for a wallet to sign, and pays nothing",
    };
    [
        field("network", format!("{} (chain {}, {stakes})", network.name, network.chain_id)),
        field("from", names.show(payload.sender())),
        field("highest fee", show_amount(&payload.assets, AssetId::Native, fees)),
        field("approving", approving),
    ]
}

fn evm_sections(sheet: &mut Sheet, title: &str, payload: &EvmPayload, names: &AddressNames) {
    let steps = payload.transactions.iter().zip(&payload.labels).zip(1..);
    let steps = steps.flat_map(|((tx, label), number)| {
        step(payload, names, tx, Some(label.as_str()).filter(|label| *label != title), number)
    });
    sheet.section("Transactions", steps);
    sheet.section("Simulated effects", effects(payload, names));
    let origin = |it: &Beneficiary| (names.show(it.address), it.origin.describe().to_owned());
    sheet.section("Beneficiaries", columns(payload.beneficiaries.iter().map(origin)));
}

/// A transaction as its bytes tell it, and then as the tool does if that says more.
fn step(
    payload: &EvmPayload,
    names: &AddressNames,
    tx: &UnsignedTx,
    label: Option<&str>,
    number: usize,
) -> Vec<String> {
    let shown = |asset, units| show_amount(&payload.assets, asset, units);
    let coins = match tx.value.0 {
        U256::ZERO => String::new(),
        value => format!(" with {}", shown(AssetId::Native, value)),
    };
    let action = Action::of(tx);
    let told = match (action, tx.to) {
        (Some(Action::Pay { asset, to, amount }), _) => {
            format!("send {} to {}", shown(asset, amount), names.show(to))
        }
        (Some(Action::Allow { token, spender, amount }), _) => {
            let most = allowance(payload, token, amount);
            format!("set the allowance of {} to {most}", names.show(spender))
        }
        (_, Some(to)) => format!("call {}{coins}", names.show(to)),
        (_, None) => format!("deploy {} bytes of code{coins}", tx.data.len()),
    };
    let nonce = tx.nonce.map(|nonce| format!(", at nonce {nonce}")).unwrap_or_default();
    let mut lines = vec![format!("{number}. {told}{nonce}")];
    let is_plain = matches!(action, Some(Action::Pay { .. } | Action::Allow { .. }));
    if !is_plain && let Some(label) = label {
        lines.push(format!("   {label}"));
    }
    if !is_plain && tx.to.is_some() {
        lines.push(format!("   data {}", shorten(&tx.data.to_string(), MAX_DATA_CHARS)));
    }
    lines
}

fn allowance(payload: &EvmPayload, of: Address, units: U256) -> String {
    match units.bit_len() >= 160 {
        true => format!("an unlimited amount of {}", show_token(&payload.assets, of)),
        false => show_amount(&payload.assets, AssetId::Token(of), units),
    }
}

fn effects(payload: &EvmPayload, names: &AddressNames) -> Vec<String> {
    let (from, effects, show) = (payload.sender(), &payload.effects, |it| names.show(it));
    let mut changes: Vec<_> = effects.balance_changes.iter().collect();
    changes.sort_by_key(|it| it.account != from);
    let changes = changes.into_iter().map(|it| {
        let sign = if it.change.is_negative() { '-' } else { '+' };
        let whose = if it.account == from { "  (the sender, before fees)" } else { "" };
        let change = show_amount(&payload.assets, it.asset, it.change.unsigned_abs());
        (it.account, format!("{sign}{change}{whose}"))
    });
    let allowances = effects.allowances.iter().map(|it| {
        let most = allowance(payload, it.token, it.amount);
        (it.spender, format!("may take {most} from {}", show(it.owner)))
    });
    let nfts = effects.nft_transfers.iter().map(|it| {
        let (id, collection) = (it.token_id, show(it.contract));
        (it.to, format!("gets token {id} of {collection} from {}", show(it.from)))
    });
    let powers = effects.authority.iter().map(|it| {
        let change = if it.granted { "becomes" } else { "is no longer" };
        (it.holder, format!("{change} {} of {}", it.power, show(it.contract)))
    });
    let created = effects.created.iter().map(|&contract| (contract, "is created".to_owned()));
    let all = changes.chain(allowances).chain(nfts).chain(powers).chain(created);
    let mut lines = columns(all.map(|(who, what)| (show(who), what)));
    lines.extend(payload.minimum.map(|it| {
        format!("At least {} must come back.", show_amount(&payload.assets, it.asset, it.amount))
    }));
    if lines.is_empty() {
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
            field(
                "from",
                format!("{} on chain {}", terms.names.show(terms.account), terms.chain_id),
            ),
            field("tools", Vec::from_iter(terms.tools.iter().cloned()).join(", ")),
            field("expires", format!("{:#}", terms.expires)),
            field("fingerprint", terms.fingerprint()?),
        ],
    );
    let wrapper = terms.wrapper.filter(|_| terms.tools.contains("wrap"));
    let show = |address| terms.names.show(address);
    let wrapper = wrapper.map(|it| format!("{}  the wrapped coin", show(it)));
    sheet.section("Recipients", terms.recipients.iter().copied().map(show).chain(wrapper));
    let wrapped = terms.wrapper.filter(|_| terms.counts_wrapped);
    let wrapped = wrapped.map(|it| format!("The wrapped coin, {}, counts as the coin", show(it)));
    sheet.section(
        "Caps, with the highest fees counted against the coin's",
        terms
            .caps
            .iter()
            .map(|cap| {
                let limit = amount_in_words(&cap.asset, cap.amount);
                match cap.window {
                    Window::Call => format!("{limit} in one call"),
                    Window::Rolling(period) => format!("{limit} in any {period}"),
                    Window::Total => format!("{limit} in all"),
                }
            })
            .chain(wrapped),
    );
    Ok(sheet.0)
}

#[cfg(test)]
mod tests {
    use avalanche_ai_types::{AssetInfo, Effects, Period};

    use super::*;
    use crate::{samples::*, standing::StandingCap};

    #[track_caller]
    fn section(screen: &str, heading: &str) -> Vec<String> {
        let found = screen.split("\n\n").find(|it| it.starts_with(heading)).unwrap_or_default();
        found.lines().skip(1).map(|it| it.trim().to_owned()).collect()
    }

    #[test]
    fn a_token_that_is_not_listed_shows_its_address_once() {
        let shown = |symbol: &str, listed| {
            let asset = AssetInfo { id: TOKEN, symbol: symbol.into(), decimals: 1, listed };
            show_amount(&[asset], TOKEN, U256::from(15))
        };
        assert_eq!(shown("USDC", true), "1.5 USDC");
        assert_eq!(shown("USDC", false), format!("1.5 USDC (the unlisted token {CONTRACT})"));
        assert_eq!(
            shown(&CONTRACT.to_string(), false),
            format!("1.5 of the unlisted token {CONTRACT}")
        );
        assert!(
            show_amount(&[], TOKEN, U256::from(15)).ends_with("whose decimals could not be read")
        );
    }

    #[test]
    fn a_transaction_is_told_from_its_bytes_and_its_data_is_shown_unless_it_is_plain() {
        let told = |payload, label: &str| {
            let request = request(EvmPayload { labels: vec![label.into()], ..payload });
            section(&screen(&request).unwrap(), "Transactions")
        };
        let (plain, other) = (payment(ANN, 5, Effects::default()), opaque(Effects::default()));
        assert_eq!(told(plain, "a gift"), [format!("1. send 5 TOK to {ANN}")]);
        let call = format!("1. call TOK ({CONTRACT})");
        assert_eq!(told(other.clone(), "mint"), [&call, "mint", "data 0x01020304"]);
        assert_eq!(told(other.clone(), TITLE), [&call, "data 0x01020304"]);
        let mut deployment = other.clone();
        (deployment.transactions[0].to, deployment.transactions[0].nonce) = (None, Some(3));
        assert_eq!(told(deployment, TITLE), ["1. deploy 4 bytes of code, at nonce 3"]);
    }

    #[test]
    fn effects_start_with_the_sender_and_their_absence_is_said() {
        let shown = |of| effects(&opaque(of), &AddressNames::default());
        let mut paid = moves(&[(ME, ANN, 5, COIN)]);
        paid.balance_changes.reverse();
        assert_eq!(
            shown(paid),
            [format!("{ME}  -5 AVAX  (the sender, before fees)"), format!("{ANN}  +5 AVAX")]
        );
        let taken = |units| shown(allows(ME, ANN, units)).concat();
        assert_eq!(taken(U256::from(5)), format!("{ANN}  may take 5 TOK from {ME}"));
        assert!(taken(U256::MAX).contains("may take an unlimited amount"));
        assert_eq!(
            shown(Effects::default()),
            ["No balance, allowance or role was seen to change."]
        );
    }

    #[test]
    fn a_standing_approval_shows_its_recipients_and_each_cap() {
        let (like, assets) = (request(opaque(Effects::default())), assets());
        let cap = |window| StandingCap { asset: assets[0].clone(), amount: U256::ONE, window };
        let day = Period::from_days(1);
        let terms = StandingApproval {
            id: like.id,
            created: like.created,
            expires: like.expires,
            reason: "Payroll".into(),
            account: ME,
            chain_id: 43_112,
            tools: ["transfer".to_owned()].into(),
            recipients: [ANN].into(),
            wrapper: None,
            counts_wrapped: false,
            names: Default::default(),
            caps: [Window::Call, Window::Rolling(day), Window::Total].map(cap).into(),
        };
        let screen = standing_screen(&terms).unwrap();
        assert_eq!(section(&screen, "Recipients"), [ANN.to_string()]);
        assert_eq!(
            section(&screen, "Caps"),
            ["1 AVAX in one call", &format!("1 AVAX in any {day}"), "1 AVAX in all"]
        );
        assert!(screen.contains(&format!("{ME} on chain 43112")));
    }
}
