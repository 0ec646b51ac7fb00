//! Which tokens are good at this moment.
//!
//! Each request is checked against `config.toml` and the store as they are now, so a token that was
//! removed or revoked needs no restart. Replies that are still open are checked again and again.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use avalanche_ai_runtime::{
    CancellationToken,
    config::{Config, ServerConfig},
};
use avalanche_ai_types::{Digest, Problem, Result, Timestamp};
use subtle::ConstantTimeEq;

use super::{
    Shared,
    client::Client,
    refusal::Reply,
    tokens::{self, Token},
};

pub(super) struct Admission {
    owner: Option<Token>,
    /// Whether other machines can call the server.
    is_reachable: bool,
    loaded: Mutex<Option<Loaded>>,
    /// For each token that has replies open, what ends them.
    open: Mutex<HashMap<Digest, Weak<CancellationToken>>>,
}

/// The tokens of one text of `config.toml`.
struct Loaded {
    text: Result<String>,
    /// None while the file does not load.
    tokens: Option<Vec<Token>>,
}

/// A request whose token is good.
pub(super) struct Admitted {
    pub(super) client: Client,
    /// Cancelled when the token is no longer good.
    pub(super) lapse: Arc<CancellationToken>,
}

impl Admission {
    /// Refuses settings with a token that cannot be used. Where there is no token at all, it also
    /// gives a new one with every role, to show to the operator.
    pub(super) fn new(config: &ServerConfig, is_reachable: bool) -> Result<(Self, Option<String>)> {
        let (owner, shown) = match Token::of_owner()? {
            None if config.tokens.is_empty() => {
                Token::for_this_run().map(|(token, text)| (Some(token), Some(text)))?
            }
            owner => (owner, None),
        };
        let (_, faults) = tokens::usable(owner.as_ref(), config, is_reachable);
        faults.into_iter().next().map_or(Ok(()), Err)?;
        Ok((Self { owner, is_reachable, loaded: Mutex::default(), open: Mutex::default() }, shown))
    }

    fn open(&self) -> MutexGuard<'_, HashMap<Digest, Weak<CancellationToken>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    /// Whose token this is, if it is good.
    pub(super) async fn admit(&self, token: &str) -> Reply<Admitted> {
        let digest = tokens::digest_of(token);
        let client = self.listed(digest)?;
        if tokens::is_revoked(&self.runtime, digest).await? {
            return Err(Client::unknown("the token was revoked"));
        }
        let mut open = self.admission.open();
        let lapse = open.get(&digest).and_then(Weak::upgrade).unwrap_or_default();
        open.insert(digest, Arc::downgrade(&lapse));
        Ok(Admitted { client, lapse })
    }

    /// Ends the open replies of each token that is no longer good.
    pub(super) async fn end_lapsed_replies(&self) -> Result<()> {
        self.admission.open().retain(|_, lapse| lapse.strong_count() > 0);
        let digests: Vec<_> = self.admission.open().keys().copied().collect();
        for digest in digests {
            if self.listed(digest).is_err() || tokens::is_revoked(&self.runtime, digest).await? {
                let lapse = self.admission.open().remove(&digest).and_then(|it| it.upgrade());
                lapse.inspect(|it| it.cancel());
            }
        }
        Ok(())
    }

    /// Whose token has this digest, by the settings and the clock.
    fn listed(&self, digest: Digest) -> Reply<Client> {
        let text = Config::read(self.runtime.home());
        let mut loaded = self.admission.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|it| it.text != text);
        let Loaded { tokens, .. } = loaded.get_or_insert_with(|| self.load(text));
        // Nothing says which tokens a broken file was meant to keep. The owner's is not in it.
        let known = tokens.as_deref().unwrap_or(self.admission.owner.as_slice());
        // Every digest is compared, each in constant time.
        let found = known.iter().fold(None, |found, token| {
            if token.digest.0.ct_eq(&digest.0).into() { Some(token) } else { found }
        });
        match found {
            Some(Token { expires: Some(time), .. }) if *time <= Timestamp::now() => {
                Err(Client::unknown(&format!("the token expired at {time:#}")))
            }
            Some(token) => Ok(token.client.clone()),
            None if tokens.is_some() => Err(Client::unknown("this server does not know the token")),
            None => {
                let message = "the server's config.toml does not load, so its tokens are unknown";
                Err(Problem::failed("bad-config", message, "The server's log has the line.").into())
            }
        }
    }

    /// One table that is wrong shuts nobody else out. What is wrong goes to the log.
    fn load(&self, text: Result<String>) -> Loaded {
        let Admission { owner, is_reachable, .. } = &self.admission;
        let (tokens, faults) = match text.clone().and_then(|text| Config::parse(&text)) {
            Ok(config) => {
                let (tokens, faults) =
                    tokens::usable(owner.as_ref(), &config.server, *is_reachable);
                (Some(tokens), faults)
            }
            Err(fault) => (None, vec![fault.at("config.toml")]),
        };
        faults.iter().for_each(|fault| self.log.error("tokens", fault));
        Loaded { text, tokens }
    }
}
