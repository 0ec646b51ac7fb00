//! The kinds of check: which call each makes, and how it judges the facts.

use avalanche_ai_gate::Account;
use avalanche_ai_types::{Decimal, Fact, Id, NodeId, Problem, Result};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, json};

/// One `[watch.checks.NAME]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Check {
    L1Runway {
        network: Option<String>,
        subnet_id: Option<Id>,
        min_days: Option<Threshold>,
    },
    Validator {
        network: Option<String>,
        node_id: NodeId,
        min_uptime: Option<Threshold>,
        min_days: Option<Threshold>,
    },
    NodeHealth {
        network: Option<String>,
        min_peers: Option<Threshold>,
    },
    Balance {
        network: Option<String>,
        address: Account,
        token: Option<String>,
        min: Threshold,
    },
}

/// A lower limit, written as a number or as a string.
#[derive(Clone, Copy, Debug)]
pub(super) struct Threshold(Decimal);

impl<'de> Deserialize<'de> for Threshold {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(from)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map(Self).map_err(D::Error::custom)
    }
}

const RUNWAY_DAYS: u64 = 14;
const VALIDATOR_DAYS: u64 = 7;

impl Check {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::L1Runway { .. } => "l1-runway",
            Self::Validator { .. } => "validator",
            Self::NodeHealth { .. } => "node-health",
            Self::Balance { .. } => "balance",
        }
    }

    /// The tool and its arguments.
    pub(super) fn call(&self) -> (&'static str, Value) {
        let (tool, mut arguments) = match self {
            Self::L1Runway { network, subnet_id, .. } => {
                ("l1_validators", json!({"subnet_id": subnet_id, "network": network}))
            }
            Self::Validator { network, node_id, .. } => {
                ("validator_get", json!({"node_id": node_id, "network": network}))
            }
            Self::NodeHealth { network, .. } => ("node_health", json!({"network": network})),
            Self::Balance { network, address, token, .. } => {
                ("balance_get", json!({"address": address, "token": token, "network": network}))
            }
        };
        if let Some(arguments) = arguments.as_object_mut() {
            arguments.retain(|_, value| !value.is_null());
        }
        (tool, arguments)
    }

    /// Whether `problem` is itself what the check is there to catch.
    pub(super) fn is_alarmed_by(&self, problem: &Problem) -> bool {
        matches!(self, Self::NodeHealth { .. }) && problem.code.starts_with("endpoint-")
    }

    /// Each thing that it looks at, or why that cannot be told.
    pub(super) fn judge(&self, facts: &[Fact]) -> Vec<Result<(bool, String)>> {
        let facts = Facts(facts);
        let or = |limit: Option<Threshold>, usual: u64| limit.map_or(usual.into(), |it| it.0);
        match *self {
            Self::L1Runway { min_days, .. } => {
                let least = or(min_days, RUNWAY_DAYS);
                vec![facts.at_least("shortest_runway", "the shortest runway", least)]
            }
            Self::Validator { .. } if facts.is("validating", "false") => {
                vec![Ok((false, "it is not validating".to_owned()))]
            }
            Self::Validator { min_uptime, min_days, .. } => {
                // A limit below what the reward needs would stay quiet while the reward is lost.
                let least = facts.number("required_uptime").map(|it| it.max(or(min_uptime, 0)));
                let uptime = least.and_then(|least| facts.at_least("uptime", "uptime", least));
                let left = if facts.is("renews", "true") {
                    Ok((true, "it is set to renew".to_owned()))
                } else {
                    facts.at_least("time_left", "the time left", or(min_days, VALIDATOR_DAYS))
                };
                vec![uptime, left]
            }
            Self::NodeHealth { min_peers, .. } => {
                let peers =
                    min_peers.map(|least| facts.at_least("peers", "the peer count", least.0));
                [facts.flag("healthy"), facts.flag("bootstrapped")]
                    .into_iter()
                    .chain(peers)
                    .collect()
            }
            Self::Balance { min, .. } => {
                // What is locked cannot pay for anything.
                let name = if facts.get("liquid").is_ok() { "liquid" } else { "balance" };
                vec![facts.at_least(name, "the balance", min.0)]
            }
        }
    }
}

struct Facts<'a>(&'a [Fact]);

impl Facts<'_> {
    fn get(&self, name: &str) -> Result<&Fact> {
        self.0.iter().find(|fact| fact.name == name).ok_or_else(|| {
            let message = format!("the node did not report `{name}`");
            Problem::failed("not-reported", message, "Set `node_url` to a node that does.")
        })
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_ok_and(|fact| fact.value == value)
    }

    fn number(&self, name: &str) -> Result<Decimal> {
        self.get(name)?.value.parse()
    }

    fn flag(&self, name: &str) -> Result<(bool, String)> {
        let is_set = self.get(name)?.value == "true";
        Ok((is_set, format!("it is {}{name}", if is_set { "" } else { "not " })))
    }

    fn at_least(&self, name: &str, label: &str, least: Decimal) -> Result<(bool, String)> {
        let (reading, holds) =
            (self.get(name)?.reading().replace(" %", "%"), self.number(name)? >= least);
        Ok((
            holds,
            format!("{label} is {reading} ({} {least})", if holds { "at least" } else { "below" }),
        ))
    }
}
