//! Bearer tokens. Only their digests are kept.

use std::{collections::BTreeSet, sync::Arc};

use avalanche_ai_runtime::config::{Role, ServerConfig, TokenConfig};
use avalanche_ai_types::{Digest, Problem, Result, random_bytes, text::quoted};
use axum::{
    extract::FromRequestParts,
    http::{Extensions, StatusCode, request::Parts},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use subtle::ConstantTimeEq;

use super::{
    refusal::{Refusal, Reply},
    route::Documented,
};

/// The name of the token that has every role.
const OWNER: &str = "owner";
const MAX_NAME_CHARS: usize = 64;
/// The shortest token for a server that other machines can reach.
const MIN_REMOTE_TOKEN_CHARS: usize = 24;

/// A new token of 256 random bits, and its digest.
pub fn new_token() -> Result<(String, Digest)> {
    let token = format!("avai_{}", URL_SAFE_NO_PAD.encode(random_bytes::<32>()?));
    let digest = digest_of(&token);
    Ok((token, digest))
}

fn digest_of(token: &str) -> Digest {
    Digest::of(&[token.as_bytes()])
}

/// Who may call a server.
#[derive(Default)]
pub struct Tokens {
    known: Vec<(Digest, Client)>,
    /// The variable of a token that is short enough to guess.
    weak: Option<String>,
}

impl Tokens {
    /// The variable whose token has every role.
    pub const VARIABLE: &str = "AVALANCHE_AI_TOKEN";

    /// The tokens of the settings and the environment. Where there is none, also a new one with
    /// every role, to show to the operator.
    pub fn load(
        config: &ServerConfig,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<(Self, Option<String>)> {
        let env = |name: &str| env(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let mut tokens = Self::default();
        for (name, TokenConfig { roles, sha256, env: variable }) in &config.tokens {
            Self::check_name(name)?;
            let refuse = |fault: String| bad_token(format!("server.tokens.{name} {fault}"));
            let digest = match (sha256, variable) {
                (Some(digest), None) => *digest,
                (None, Some(variable)) => {
                    let unset = || refuse(format!("names {}, which is not set", quoted(variable)));
                    tokens.read(variable, &env(variable).ok_or_else(unset)?)?
                }
                _ => return Err(refuse("needs either sha256 or env".to_owned())),
            };
            if roles.is_empty() {
                return Err(refuse("has no role".to_owned()));
            }
            tokens.add(digest, name, roles.clone())?;
        }
        let (shown, owner) = match env(Self::VARIABLE) {
            Some(token) => (None, tokens.read(Self::VARIABLE, &token)?),
            None if tokens.known.is_empty() => {
                new_token().map(|(it, digest)| (Some(it), digest))?
            }
            None => return Ok((tokens, None)),
        };
        tokens.add(owner, OWNER, [Role::Operator, Role::Approver].into())?;
        Ok((tokens, shown))
    }

    /// Refuses a name that policy, logs or the ledger could not tell from another.
    pub fn check_name(name: &str) -> Result<()> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if name != OWNER && (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(plain) {
            return Ok(());
        }
        let hint =
            format!("Use up to {MAX_NAME_CHARS} of a-z, 0-9, - and _, other than `{OWNER}`.");
        Err(Problem::input("bad-token", format!("{} cannot name a token", quoted(name)), hint))
    }

    fn read(&mut self, variable: &str, token: &str) -> Result<Digest> {
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(bad_token(format!("{variable} must be ASCII with no spaces")));
        }
        if token.len() < MIN_REMOTE_TOKEN_CHARS {
            self.weak = Some(variable.to_owned());
        }
        Ok(digest_of(token))
    }

    fn add(&mut self, digest: Digest, name: &str, mut roles: BTreeSet<Role>) -> Result<()> {
        if let Some((_, twin)) = self.known.iter().find(|(known, _)| *known == digest) {
            return Err(bad_token(format!("{} and {name} have the same token", twin.name)));
        }
        roles.insert(Role::Viewer);
        self.known.push((digest, Client { name: name.into(), roles: Arc::new(roles) }));
        Ok(())
    }

    pub(super) fn check_strength(&self, reachable: bool) -> Result<()> {
        self.weak.as_ref().filter(|_| reachable).map_or(Ok(()), |variable| {
            Err(bad_token(format!(
                "other machines can reach this server, and {variable} has under \
                 {MIN_REMOTE_TOKEN_CHARS} characters"
            )))
        })
    }

    /// Whose token this is. Every digest is compared, each in constant time.
    pub(super) fn find(&self, token: &str) -> Option<&Client> {
        let given = digest_of(token);
        self.known.iter().fold(None, |found, (digest, client)| {
            if digest.0.ct_eq(&given.0).into() { Some(client) } else { found }
        })
    }
}

fn bad_token(message: String) -> Problem {
    Problem::input("bad-token", message, "`avalanche-ai serve token NAME` makes a token.")
}

/// Whose token a request carries. It is in the extensions of every authenticated request.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) name: Arc<str>,
    pub(crate) roles: Arc<BTreeSet<Role>>,
}

impl Client {
    pub(crate) fn of(extensions: &Extensions) -> Reply<&Self> {
        extensions.get().ok_or_else(|| Self::unknown("the request has no bearer token"))
    }

    pub(super) fn unknown(message: &str) -> Refusal {
        let hint = "Send `Authorization: Bearer TOKEN`, or open the link that `serve` printed.";
        Refusal::new(StatusCode::UNAUTHORIZED, Problem::denied("unauthorized", message, hint))
    }

    /// The name by which policy and the ledger know it.
    pub(crate) fn actor(&self) -> String {
        format!("http:{}", self.name)
    }

    pub(crate) fn need(&self, role: Role) -> Reply<()> {
        if self.roles.contains(&role) {
            return Ok(());
        }
        let message = format!("the token of {} lacks the {role} role", self.name);
        let hint = "Use a token that has it, or add it under [server.tokens] in config.toml.";
        Err(Problem::denied("missing-role", message, hint).into())
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Client {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Self::of(&parts.extensions).cloned()
    }
}

impl Documented for Client {}
