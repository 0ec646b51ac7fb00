//! Telling what a simulation or a replay showed.

use alloy_primitives::Log;
use avalanche_ai_chain::abi::Abis;
use avalanche_ai_simulate::{Frame, FrameKind, Outcome, Simulation, Status};
use avalanche_ai_types::{Allowance, AssetId, Bytes, Fact, U256, Wei, text::shorten};

/// One effect, as a fact and as the sentence that says the same.
struct Told(Fact, String);

/// A fact for each effect.
pub(crate) fn effect_facts(simulation: &Simulation) -> Vec<Fact> {
    tell(simulation).map(|Told(fact, _)| fact).collect()
}

/// A sentence for each effect.
pub(crate) fn effect_sentences(simulation: &Simulation) -> Vec<String> {
    tell(simulation).map(|Told(_, sentence)| sentence).collect()
}

fn tell(simulation: &Simulation) -> impl Iterator<Item = Told> {
    let effects = &simulation.effects;
    let whole = |asset: AssetId, units: U256| match simulation.asset(asset) {
        Some(info) => (info.whole(units).to_string(), info.symbol.clone()),
        None => (units.to_string(), format!("base units of {asset}")),
    };
    let balances = effects.balance_changes.iter().map(move |it| {
        let (amount, unit) = whole(it.asset, it.change.unsigned_abs());
        let (name, verb) = if it.change.is_negative() {
            ("balance_decrease", "gives")
        } else {
            ("balance_increase", "gets")
        };
        let sentence = format!("{} {verb} {amount} {unit}.", it.account);
        Told(Fact::new(it.account, name, amount).unit(unit), sentence)
    });
    let allowances = effects.allowances.iter().map(move |it| {
        let Allowance { token, owner, spender, amount } = *it;
        let (exact, unit) = whole(AssetId::Token(token), amount);
        let amount = if it.is_unlimited() { "unlimited".to_owned() } else { exact };
        let sentence = format!("{spender} may then spend {amount} {unit} of {owner}.");
        Told(Fact::new(format!("{owner} to {spender}"), "allowance", amount).unit(unit), sentence)
    });
    let nfts = effects.nft_transfers.iter().map(|it| {
        let nft = format!("NFT {} of {}", it.token_id, it.contract);
        let sentence = format!("{nft} goes from {} to {}.", it.from, it.to);
        Told(Fact::new(nft, "moved", format!("from {} to {}", it.from, it.to)), sentence)
    });
    let authority = effects.authority.iter().map(|it| {
        let (name, verb) =
            if it.granted { ("power_granted", "gains") } else { ("power_removed", "loses") };
        let power = format!("{} in {}", it.power, it.contract);
        let sentence = format!("{} {verb} the power: {power}.", it.holder);
        Told(Fact::new(it.holder, name, power), sentence)
    });
    let created = effects.created.iter().map(|it| {
        Told(Fact::new(it, "created", "contract"), format!("A contract is created at {it}."))
    });
    let tokens = simulation.assets.iter().filter_map(|asset| match asset.id {
        AssetId::Token(token) if !asset.listed && asset.symbol != token.to_string() => {
            let sentence =
                format!("{} is what {token} calls itself; it is not a listed token.", asset.symbol);
            Some(Told(Fact::new(token, "unlisted_symbol", &asset.symbol).untrusted(), sentence))
        }
        _ => None,
    });
    balances.chain(allowances).chain(nfts).chain(authority).chain(created).chain(tokens)
}

/// A line for each call, indented by its depth. Contracts chose some of the words.
pub(crate) fn trace_lines(outcome: &Outcome, abis: &Abis) -> Vec<String> {
    let mut lines: Vec<String> =
        outcome.trace.iter().map(|frame| trace_line(frame, abis)).collect();
    if outcome.frames_omitted > 0 {
        lines.push(format!("… and {} more calls", outcome.frames_omitted));
    }
    lines
}

fn trace_line(frame: &Frame, abis: &Abis) -> String {
    let Frame { depth, kind, to, value, input, output, gas_used, status, .. } = frame;
    let what = match abis.decode_call(input) {
        _ if *kind == FrameKind::Create || input.is_empty() => String::new(),
        Some(call) => format!(" {call}"),
        None => format!(" {}", hex(input)),
    };
    let value = if value.is_zero() { String::new() } else { format!(" value {}", Wei(*value)) };
    let end = match status {
        Status::Success => String::new(),
        Status::Reverted => format!(" reverted: {:?}", abis.explain_revert(output)),
        Status::Halted(why) => format!(" halted: {why}"),
    };
    format!(
        "{:indent$}{} {to}{what}{value} ({gas_used} gas){end}",
        "",
        kind.name(),
        indent = 2 * depth.min(&32)
    )
}

/// A line for each event. Contracts chose some of the words.
pub(crate) fn event_lines(logs: &[Log], abis: &Abis) -> Vec<String> {
    let line = |log: &Log| {
        let emitter = log.address;
        match (abis.decode_log(log.topics(), &log.data.data), log.topics().first()) {
            (Some(event), _) => format!("{emitter} {event}"),
            (None, Some(topic)) => format!("{emitter} event {topic} {}", hex(&log.data.data)),
            (None, None) => format!("{emitter} anonymous event {}", hex(&log.data.data)),
        }
    };
    logs.iter().map(line).collect()
}

fn hex(bytes: &Bytes) -> String {
    shorten(&bytes.to_string(), 75).into_owned()
}
