//! When network upgrades activate, which a genesis may delay and never advance.

use avalanche_ai_chain::Network;

use super::{findings::Findings, json::Table};

/// Each upgrade's key, and its time on mainnet and on Fuji. Subnet-EVM gives some none.
const UPGRADES: [(&str, Option<[u64; 2]>); 6] = [
    ("subnetEVMTimestamp", None),
    (DURANGO, Some([1_709_740_800, 1_707_840_000])),
    ("etnaTimestamp", Some([1_734_368_400, 1_732_550_400])),
    ("fortunaTimestamp", None),
    ("graniteTimestamp", Some([1_763_568_000, 1_761_750_000])),
    ("heliconTimestamp", Some([1_790_089_200, 1_785_250_800])),
];
const DURANGO: &str = "durangoTimestamp";

/// When a local network has every upgrade from.
const INITIALLY_ACTIVE: u64 = 1_607_144_400;

/// The Avalanche network that a chain is to be created on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Mainnet,
    Fuji,
    Local,
}

impl Target {
    /// Where it is not known, mainnet, whose upgrades came last.
    pub(super) fn of(network: &Network) -> Self {
        match network.network_id() {
            None | Some(1) => Self::Mainnet,
            Some(5) => Self::Fuji,
            Some(_) => Self::Local,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Mainnet => "mainnet",
            Self::Fuji => "Fuji",
            Self::Local => "a local network",
        }
    }

    fn pick(self, [mainnet, fuji]: [u64; 2]) -> u64 {
        match self {
            Self::Mainnet => mainnet,
            Self::Fuji => fuji,
            Self::Local => INITIALLY_ACTIVE,
        }
    }
}

pub(super) fn keys() -> [&'static str; 6] {
    UPGRADES.map(|(key, _)| key)
}

/// Checks the upgrade times under `config`, and gives Durango's.
pub(super) fn check(config: &Table, target: Target, findings: &mut Findings) -> u64 {
    let (mut durango, mut before) = (0, None);
    for (key, times) in UPGRADES {
        let own = times.map(|times| target.pick(times));
        let given =
            config.get(key).and_then(|it| it.integer::<u64>(findings)).filter(|it| *it != 0);
        let mut time = given.or(own);
        if let Some((given, own)) = given.zip(own).filter(|(given, own)| given < own) {
            let problem =
                format!("is {given}, before the upgrade's time on {}, {own}", target.name());
            findings.error(
                &config.path_of(key),
                problem,
                "Remove it, and the network's own time applies.",
            );
            time = Some(own);
        }
        let Some(time) = time else { continue };
        if let Some((earlier, at)) = before.filter(|(_, at)| *at > time) {
            let problem = format!("is {at}, after {key}, which is {time}");
            findings.error(
                &config.path_of(earlier),
                problem,
                "Remove it, or delay the later upgrades too.",
            );
        }
        before = Some((key, time));
        if key == DURANGO {
            durango = time;
        }
    }
    durango
}
