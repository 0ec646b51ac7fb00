//! Bearer tokens. Only their digests are kept.

use std::{env, sync::Arc};

use avalanche_ai_runtime::{
    Runtime,
    config::{Role, ServerConfig, TokenConfig},
};
use avalanche_ai_store::{Store, Write};
use avalanche_ai_types::{
    Digest, Period, Problem, Result, Timestamp, random_bytes,
    text::{quoted, suggest},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use super::client::Client;

/// How long a token lasts, unless its maker says otherwise.
pub const TOKEN_LIFETIME: Period = Period::from_days(90);

/// The name of the token that has every role.
const OWNER: &str = "owner";
/// The variable that holds that token.
const OWNER_VARIABLE: &str = "AVALANCHE_AI_TOKEN";
const MAX_NAME_CHARS: usize = 64;
/// The shortest token for a server that other machines can reach.
const MIN_REMOTE_TOKEN_CHARS: usize = 24;
/// The collection that has a document for the digest of each revoked token.
const REVOKED: &str = "revoked-tokens";

/// A new token of 256 random bits, and its digest.
pub fn new_token() -> Result<(String, Digest)> {
    let token = format!("avai_{}", URL_SAFE_NO_PAD.encode(random_bytes::<32>()?));
    let digest = digest_of(&token);
    Ok((token, digest))
}

/// Refuses a name that policy, logs or the ledger could not tell from another.
pub fn check_token_name(name: &str) -> Result<()> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    if name != OWNER && (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(plain) {
        return Ok(());
    }
    let hint = format!("Use up to {MAX_NAME_CHARS} of a-z, 0-9, - and _, other than `{OWNER}`.");
    Err(Problem::input("bad-token", format!("{} cannot name a token", quoted(name)), hint))
}

/// Stops the token that now has this name, for good, on every server that uses the runtime's store.
pub async fn revoke_token(runtime: &Runtime, name: &str) -> Result<Digest> {
    let tables = &runtime.config().server.tokens;
    let token = match tables.get(name) {
        Some(table) => Token::of_table(name, table)?,
        None if name == OWNER => Token::of_owner()?.ok_or_else(|| {
            let hint = "Set it as the server has it. A token that a server printed ends with it.";
            Problem::input("bad-token", format!("{OWNER_VARIABLE} is not set here"), hint)
        })?,
        None => {
            let message = format!("config.toml has no token {}", quoted(name));
            let hint = suggest(name, tables.keys().map(String::as_str).chain([OWNER]));
            return Err(Problem::input("unknown-token", message, hint));
        }
    };
    runtime.ledger().commit(Write::put(REVOKED, token.digest, &Timestamp::now())?.into()).await?;
    Ok(token.digest)
}

pub(super) async fn is_revoked(runtime: &Runtime, digest: Digest) -> Result<bool> {
    Ok(runtime.ledger().get(REVOKED, &digest.to_string()).await?.is_some())
}

pub(super) fn digest_of(token: &str) -> Digest {
    Digest::of(&[token.as_bytes()])
}

/// What a server knows of one token.
#[derive(Clone)]
pub(super) struct Token {
    pub(super) digest: Digest,
    pub(super) client: Client,
    pub(super) expires: Option<Timestamp>,
    /// The variable that it came from, if it is short enough to guess.
    weak: Option<String>,
}

impl Token {
    /// The token in the environment that has every role.
    pub(super) fn of_owner() -> Result<Option<Self>> {
        let owner = |(digest, weak)| Self { weak, ..Self::owner(digest) };
        Ok(read(OWNER_VARIABLE)?.map(owner))
    }

    /// A new token that has every role, and its text to show to the operator.
    pub(super) fn for_this_run() -> Result<(Self, String)> {
        let (text, digest) = new_token()?;
        let expires = Some(Timestamp::now().plus(TOKEN_LIFETIME));
        Ok((Self { expires, ..Self::owner(digest) }, text))
    }

    fn owner(digest: Digest) -> Self {
        let roles = Arc::new([Role::Viewer, Role::Operator, Role::Approver].into());
        Self { digest, client: Client { name: OWNER.into(), roles }, expires: None, weak: None }
    }

    fn of_table(name: &str, table: &TokenConfig) -> Result<Self> {
        check_token_name(name)?;
        let refuse = |fault: &str| bad_token(format!("server.tokens.{name} {fault}"));
        let (digest, weak) = match (table.sha256, &table.env) {
            (Some(digest), None) => (digest, None),
            (None, Some(variable)) => read(variable)?
                .ok_or_else(|| refuse(&format!("names {}, which is not set", quoted(variable))))?,
            _ => return Err(refuse("needs either sha256 or env")),
        };
        if table.roles.is_empty() {
            return Err(refuse("has no role"));
        }
        let roles = Arc::new(table.roles.iter().copied().chain([Role::Viewer]).collect());
        let client = Client { name: name.into(), roles };
        Ok(Self { digest, client, expires: table.expires, weak })
    }

    /// Refuses a token that cannot be told from one of `others`, or that strangers could guess.
    fn check(&self, others: &[Self], is_reachable: bool) -> Result<()> {
        if let Some(twin) = others.iter().find(|it| it.digest == self.digest) {
            let (first, second) = (&twin.client.name, &self.client.name);
            return Err(bad_token(format!("{first} and {second} have the same token")));
        }
        self.weak.as_ref().filter(|_| is_reachable).map_or(Ok(()), |variable| {
            Err(bad_token(format!(
                "other machines can reach this server, and {variable} has under \
                 {MIN_REMOTE_TOKEN_CHARS} characters"
            )))
        })
    }
}

/// The tokens that can be used, of the owner's and the settings', and what is wrong with the rest.
pub(super) fn usable(
    owner: Option<&Token>,
    config: &ServerConfig,
    is_reachable: bool,
) -> (Vec<Token>, Vec<Problem>) {
    let tables = config.tokens.iter().map(|(name, table)| Token::of_table(name, table));
    let (mut tokens, mut faults) = (Vec::new(), Vec::new());
    for token in owner.cloned().map(Ok).into_iter().chain(tables) {
        match token.and_then(|it| it.check(&tokens, is_reachable).map(|()| it)) {
            Ok(token) => tokens.push(token),
            Err(fault) => faults.push(fault),
        }
    }
    (tokens, faults)
}

/// The digest of the token in a variable, and the variable's name if that token is short.
fn read(variable: &str) -> Result<Option<(Digest, Option<String>)>> {
    let value = env::var(variable).unwrap_or_default();
    let token = value.trim();
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(bad_token(format!("{variable} must be ASCII with no spaces")));
    }
    let weak = (token.len() < MIN_REMOTE_TOKEN_CHARS).then(|| variable.to_owned());
    Ok((!token.is_empty()).then(|| (digest_of(token), weak)))
}

fn bad_token(message: String) -> Problem {
    Problem::input("bad-token", message, "`avalanche-ai serve token NAME` makes a token.")
}
