//! What a signature or a call does, and how to say it.

use avalanche_ai_chain::{Evm, Registry};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Fact, Result, Timestamp, U256, Wei};

use crate::{
    basic::amount_in_words,
    security::{grant::is_unlimited, party},
};

/// A time this far off, in the year 2200, stands for never.
const NEVER: u64 = 7_258_118_400;

/// Something of value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Goods {
    Coin(U256),
    Token(Address, U256),
    Nft(Address, U256),
    /// An ERC-1155 id, and how many of it.
    Copies(Address, U256, U256),
    /// Every NFT of a collection.
    Collection(Address),
    /// An NFT of a collection that the other side picks.
    AnyNft(Address),
}

#[derive(Clone, Debug)]
pub(super) enum Deed {
    /// `spender` may take the goods, until a time or for good.
    Allow {
        spender: Address,
        goods: Goods,
        until: Option<U256>,
    },
    /// A call of `approve`. With 0 it revokes a token's allowance, but gives an NFT away.
    Approve {
        spender: Address,
        token: Address,
        amount: U256,
    },
    Revoke {
        spender: Address,
        token: Address,
    },
    Pay {
        to: Address,
        goods: Goods,
    },
    /// A marketplace order: what the signer gives, and what comes back to the signer.
    Order {
        gives: Vec<Goods>,
        gets: Vec<Goods>,
        until: U256,
    },
    /// `holder` gains a power, which is worded to follow its name.
    Control {
        holder: Address,
        power: String,
    },
    /// Plain words of ours, and whether they tell of a danger.
    Remark(String, bool),
    /// A call or message that is not understood.
    Unknown(String),
}

/// One deed, in words.
pub(super) struct Told {
    pub(super) sentence: String,
    pub(super) is_danger: bool,
    pub(super) facts: Vec<Fact>,
}

/// Names tokens and parties. With no chain to ask, amounts stay in base units.
#[derive(Clone, Copy)]
pub(super) struct Teller<'a>(pub(super) Option<&'a Evm>);

impl Teller<'_> {
    pub(super) async fn tell(self, deed: &Deed) -> Result<Told> {
        let mut facts = Vec::new();
        let (sentence, is_danger) = match deed {
            &Deed::Approve { spender, token, amount } => {
                let deed = if amount.is_zero() && self.asset(token).await?.is_some() {
                    Deed::Revoke { spender, token }
                } else {
                    Deed::Allow { spender, goods: Goods::Token(token, amount), until: None }
                };
                return Box::pin(self.tell(&deed)).await;
            }
            Deed::Allow { spender, goods, until } => {
                let (who, has_code, is_listed) = self.who(*spender).await?;
                facts.push(Fact::new("signature", "spender", spender));
                let what = self.what(*goods, "allowance", &mut facts).await?;
                let until = when(*until, &mut facts);
                let is_boundless = match goods {
                    Goods::Token(_, amount) => is_unlimited(*amount),
                    _ => matches!(goods, Goods::Collection(_)),
                };
                let is_danger = has_code == Some(false) || (is_boundless && !is_listed);
                (format!("{who} can take {what}, {until}."), is_danger)
            }
            Deed::Revoke { spender, token } => {
                (format!("{} loses its approval for {token}.", self.who(*spender).await?.0), false)
            }
            Deed::Pay { to, goods } => {
                facts.push(Fact::new("signature", "recipient", to));
                let what = self.what(*goods, "amount", &mut facts).await?;
                (format!("{} receives {what}.", self.who(*to).await?.0), false)
            }
            Deed::Order { gives, gets, until } => {
                let given = self.list(gives, "gives", &mut facts).await?;
                let got = self.list(gets, "gets", &mut facts).await?;
                let until = when(Some(*until), &mut facts);
                let is_free = gets.iter().all(|it| matches!(it, Goods::Coin(units) | Goods::Token(_, units) if *units <= U256::ONE));
                (format!("Anybody can take {given}, and the signer gets {got}, {until}."), is_free)
            }
            Deed::Control { holder, power } => {
                facts.push(Fact::new(holder, "power", power));
                (format!("{} {power}.", self.who(*holder).await?.0), true)
            }
            Deed::Remark(sentence, is_danger) => (sentence.clone(), *is_danger),
            Deed::Unknown(what) => {
                (format!("{what} is not understood, so it could do anything."), false)
            }
        };
        Ok(Told { sentence, is_danger, facts })
    }

    /// An address in words, whether it has code, and whether it is listed.
    async fn who(self, address: Address) -> Result<(String, Option<bool>, bool)> {
        let Some(evm) = self.0 else {
            return Ok((party(&Registry::default(), address, None), None, false));
        };
        let (registry, has_code) =
            (evm.network().registry(), Some(!evm.code(address).await?.is_empty()));
        Ok((party(&registry, address, has_code), has_code, registry.name_of(address).is_some()))
    }

    async fn asset(self, token: Address) -> Result<Option<AssetInfo>> {
        match self.0 {
            Some(evm) => Ok(evm.try_token(token).await?),
            None => Ok(None),
        }
    }

    async fn list(self, goods: &[Goods], name: &str, facts: &mut Vec<Fact>) -> Result<String> {
        let mut parts = Vec::new();
        for goods in goods {
            parts.push(self.what(*goods, name, facts).await?);
        }
        Ok(if parts.is_empty() { "nothing".to_owned() } else { parts.join(" and ") })
    }

    async fn what(self, goods: Goods, name: &str, facts: &mut Vec<Fact>) -> Result<String> {
        let (token, units) = match goods {
            Goods::Token(token, units) => (token, units),
            Goods::Coin(wei) => {
                let coin = self.0.map_or("coins", |evm| evm.network().symbol());
                facts.push(Fact::new(AssetId::Native, name, Wei(wei)).unit(coin));
                return Ok(format!("{} {coin}", Wei(wei)));
            }
            Goods::Nft(collection, id) => {
                facts.push(Fact::new(collection, name, format!("NFT {id}")));
                return Ok(format!("NFT {id} of {collection}"));
            }
            Goods::Copies(collection, id, copies) => {
                facts.push(Fact::new(collection, name, format!("{copies} of item {id}")));
                return Ok(format!("{copies} of item {id} of {collection}"));
            }
            Goods::Collection(collection) => {
                facts.push(Fact::new(collection, name, "every NFT"));
                return Ok(format!("every NFT of {collection}"));
            }
            Goods::AnyNft(collection) => return Ok(format!("some NFT of {collection}")),
        };
        let (words, value, unit) = match self.asset(token).await? {
            Some(asset) if !is_unlimited(units) => {
                (amount_in_words(&asset, units), asset.whole(units).to_string(), asset.symbol)
            }
            Some(asset) if asset.listed => {
                (format!("any amount of {}", asset.symbol), "unlimited".to_owned(), asset.symbol)
            }
            _ if is_unlimited(units) => (
                format!("any amount of the token {token}"),
                "unlimited".to_owned(),
                token.to_string(),
            ),
            // `approve` and `transferFrom` are the same for tokens and for NFTs.
            _ => {
                let words = format!("{units} base units (or the NFT with that number) of {token}");
                (words, units.to_string(), "base units".to_owned())
            }
        };
        facts.push(Fact::new(token, name, value).unit(unit));
        Ok(words)
    }
}

fn when(until: Option<U256>, facts: &mut Vec<Fact>) -> String {
    let Some(seconds) = until.map(|it| it.saturating_to()).filter(|it| *it < NEVER) else {
        return "with no time limit".to_owned();
    };
    let time = Timestamp::from_seconds(seconds);
    facts.push(Fact::new("signature", "until", format!("{time:#}")));
    format!("until {time:#}{}", if time < Timestamp::now() { ", which has passed" } else { "" })
}

/// The time by which a signature has to be used, which is not when its effect ends.
pub(super) fn use_by(deadline: U256) -> Deed {
    let until = when(Some(deadline), &mut Vec::new());
    Deed::Remark(format!("The signature can be used {until}."), false)
}
