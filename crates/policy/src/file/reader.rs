//! Turns the words of a policy file into values, and knows on which line each stands.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use avalanche_ai_types::{
    Address, Capability, Period, Problem, Result, parse_address,
    text::{one_line, quoted, shorten, suggest, toml_hint},
};
use toml::Spanned;

use super::syntax::{self, Condition, List, bad};
use crate::{
    filter::{Addresses, AssetName, Filter, NetworkName},
    limit::{Cap, Limit},
    names::{Mention, NameKind},
    when::{When, actor_kind},
};

pub(super) struct Reader {
    line_ends: Vec<usize>,
    /// The line of the value that is being read.
    line: usize,
    /// `[addresses]`, by lower-case name.
    defined: BTreeMap<String, Arc<BTreeSet<Address>>>,
    mentions: Vec<Mention>,
}

impl Reader {
    pub(super) fn new(text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { line_ends, line: 1, defined: BTreeMap::new(), mentions: Vec::new() }
    }

    /// The names that were noted since this was last called.
    pub(super) fn take_mentions(&mut self) -> Vec<Mention> {
        std::mem::take(&mut self.mentions)
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    pub(super) fn syntax_error(&self, text: &str, error: &toml::de::Error) -> Problem {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.line_of(offset);
        let message = format!("line {line}: {}", one_line(&shorten(error.message(), 400)));
        let hint = toml_hint(text, offset).unwrap_or("Correct the policy file.");
        bad(message, format!("{hint} Nothing runs until it loads."))
    }

    /// Reads `value`, and puts its line in front of any error.
    pub(super) fn at<'v, V, T>(
        &mut self,
        value: &'v Spanned<V>,
        read: impl FnOnce(&mut Self, &'v V) -> Result<T>,
    ) -> Result<T> {
        let line = self.line_of(value.span().start);
        self.line = line;
        read(self, value.get_ref())
            .map_err(|it| bad(it.message, it.hint).at(format!("line {line}")))
    }

    pub(super) fn define(&mut self, table: &BTreeMap<String, Spanned<List>>) -> Result<()> {
        table.iter().try_for_each(|(name, list)| {
            self.at(list, |reader, List(values)| {
                let addresses = values.iter().map(|it| parse_address(it)).collect::<Result<_>>()?;
                if values.is_empty() {
                    return Err(bad(format!("{} is empty", quoted(name)), "Give an address."));
                }
                match reader.defined.insert(name.to_lowercase(), Arc::new(addresses)) {
                    Some(_) => Err(bad(format!("{} is defined twice", quoted(name)), "Keep one.")),
                    None => Ok(()),
                }
            })
        })
    }

    pub(super) fn when(&mut self, when: &syntax::When) -> Result<When> {
        let capability = self.filter(&when.capability, |_, it| it.parse::<Capability>())?;
        Ok(When {
            capability: capability.map(|filter| {
                let all = Capability::ALL.iter().copied();
                all.filter(|capability| filter.admits(|it| it == capability)).collect()
            }),
            tool: self.filter(&when.tool, |reader, it| Ok(reader.name(NameKind::Tool, it)))?,
            domain: self
                .filter(&when.domain, |reader, it| Ok(reader.name(NameKind::Domain, it)))?,
            actor: self.filter(&when.actor, |reader, it| {
                reader.name(NameKind::Actor, actor_kind(it));
                Ok(it.to_owned())
            })?,
            network: self.filter(&when.network, |reader, it| {
                let name = reader.name(NameKind::Network, it);
                Ok(name.parse().map_or(NetworkName::Name(name), NetworkName::ChainId))
            })?,
            environment: self.filter(&when.environment, |_, it| it.parse())?,
            to: self.address_filter(&when.to)?,
            contract: self.address_filter(&when.contract)?,
            asset: self.filter(&when.asset, Self::asset)?,
            cap: self.cap(when)?,
        })
    }

    fn filter<T>(
        &mut self,
        condition: &Option<Spanned<Condition>>,
        read: impl Fn(&mut Self, &str) -> Result<T>,
    ) -> Result<Option<Filter<T>>> {
        let Some(condition) = condition else { return Ok(None) };
        self.at(condition, |reader, Condition { values, negated }| {
            if values.is_empty() && !negated {
                return Err(matches_nothing());
            }
            let items = values.iter().map(|it| read(reader, it)).collect::<Result<_>>()?;
            Ok(Some(Filter { items, negated: *negated }))
        })
    }

    fn address_filter(
        &mut self,
        condition: &Option<Spanned<Condition>>,
    ) -> Result<Option<Addresses>> {
        let filter =
            self.filter(condition, |reader, it| Ok((it.to_owned(), reader.addresses(it)?)))?;
        Ok(filter.map(|Filter { items, negated }| {
            let (given, named): (Vec<_>, Vec<_>) =
                items.into_iter().partition(|it| is_address(&it.0));
            let (names, mut lists): (_, Vec<_>) = named.into_iter().unzip();
            lists.push(Arc::new(given.iter().flat_map(|(_, one)| one.first()).copied().collect()));
            Addresses { lists, names, negated }
        }))
    }

    fn cap(&mut self, when: &syntax::When) -> Result<Option<Cap>> {
        let Some(above) = &when.above else {
            let Some(per) = &when.per else { return Ok(None) };
            let hint = "Add the cap, as in above = \"100 AVAX\".";
            return self.at(per, |_, _| Err(bad("`per` needs `above`", hint)));
        };
        let limits = self.at(above, |reader, List(values)| match values.as_slice() {
            [] => Err(matches_nothing()),
            values => values.iter().map(|it| reader.amount(it)).collect(),
        })?;
        let per = when.per.as_ref().map(|per| self.period(per)).transpose()?;
        Ok(Some(Cap { limits, per }))
    }

    pub(super) fn period(&mut self, period: &Spanned<Period>) -> Result<Period> {
        self.at(period, |_, period| match period.seconds() {
            0 => Err(bad("the period is zero", "Give one such as 24h or 30d.")),
            _ => Ok(*period),
        })
    }

    /// Notes a name for [`crate::Policy::check_names`].
    pub(super) fn name(&mut self, kind: NameKind, name: &str) -> String {
        self.mentions.push(Mention { kind, name: name.to_owned(), line: self.line });
        name.to_owned()
    }

    /// An address, or those of an entry of `[addresses]`.
    pub(super) fn addresses(&self, text: &str) -> Result<Arc<BTreeSet<Address>>> {
        if is_address(text) {
            return Ok(Arc::new([parse_address(text)?].into()));
        }
        self.defined.get(&text.to_lowercase()).cloned().ok_or_else(|| {
            let known = suggest(text, self.defined.keys().map(String::as_str));
            bad(
                format!("{} is neither a 0x address nor a name under [addresses]", quoted(text)),
                format!("{known} Rules do not follow the address book, which can change."),
            )
        })
    }

    fn asset(&mut self, text: &str) -> Result<AssetName> {
        if is_address(text) {
            return parse_address(text).map(AssetName::Token);
        }
        Ok(AssetName::Symbol(self.name(NameKind::Symbol, text)))
    }

    /// `5 AVAX`, or `5 0x…` for a token that is not listed.
    pub(super) fn amount(&mut self, text: &str) -> Result<Limit> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [amount, asset] => Limit::new(amount.parse()?, self.asset(asset)?),
            _ => Err(bad(
                format!("{} is not an amount and an asset", quoted(text)),
                "Write a number, a space, and a symbol or a token's address: \"1250.5 USDC\".",
            )),
        }
    }
}

fn is_address(text: &str) -> bool {
    text.starts_with("0x") || text.starts_with("0X")
}

fn matches_nothing() -> Problem {
    bad("an empty list matches nothing", "List something, or remove the rule.")
}
