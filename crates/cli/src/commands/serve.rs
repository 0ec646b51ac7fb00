use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};

use avalanche_ai_runtime::config::Role;
use avalanche_ai_server::http::{
    Server, Settings, TOKEN_LIFETIME, check_token_name, new_token, revoke_token,
};
use avalanche_ai_signer::Passphrase;
use avalanche_ai_types::{Period, Problem, Result, Timestamp};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    keys::LocalKeys,
    render::{Cell, Console, style::FAINT},
    signals,
};

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Serve the dashboard and the HTTP API
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
The token is AVALANCHE_AI_TOKEN, those under [server.tokens], or else a printed random one.

Examples:
  avalanche-ai serve
  avalanche-ai serve token alice --role operator --for 30d
  avalanche-ai serve revoke alice"
)]
pub(crate) struct Serve {
    /// An address and port, or a port on loopback. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7650", value_parser = address)]
    listen: SocketAddr,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token, and print the lines for config.toml that admit it
    Token {
        /// Its tasks are recorded as http:NAME
        name: String,
        /// viewer, operator or approver
        #[arg(long = "role", value_name = "ROLE", default_value = "viewer", value_delimiter = ',')]
        #[arg(value_parser = |name: &str| serde_json::from_value::<Role>(name.into()))]
        roles: Vec<Role>,
        /// How long it lasts
        #[arg(long = "for", value_name = "DURATION", default_value_t = TOKEN_LIFETIME)]
        period: Period,
    },
    /// Stop a token at once, on every server that shares the store
    Revoke {
        /// Its name in config.toml, or `owner` for the one in AVALANCHE_AI_TOKEN
        name: String,
    },
}

impl Serve {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        match self.action {
            Some(Action::Token { name, roles, period }) => {
                return make_token(app.console, &name, &roles, period);
            }
            Some(Action::Revoke { name }) => return revoke(app, &name).await,
            None => {}
        }
        let runtime = app.runtime().await?;
        // A missing key would otherwise fail every task, and not the start.
        runtime.model()?;
        allow_many_files();
        let lender = runtime.clone();
        let keys = Box::new(move |typed| Ok(LocalKeys::lend(&lender, Passphrase::new(typed)?)));
        let settings = Settings { listen: self.listen, keys, quiet: app.console.quiet };
        let server = Server::bind(runtime, settings).await?;
        announce(app.console, server.address(), server.token())?;
        let stop = async {
            signals::shutdown().await;
            tokio::spawn(async {
                signals::shutdown().await;
                std::process::exit(Exit::Interrupted as i32)
            });
        };
        server.run(stop).await;
        Ok(Exit::Completed)
    }
}

fn address(text: &str) -> std::io::Result<SocketAddr> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::new(LOOPBACK, port));
    }
    let first = text.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    first.ok_or_else(|| std::io::ErrorKind::AddrNotAvailable.into())
}

fn announce(console: Console, address: SocketAddr, token: Option<&str>) -> Result<Exit> {
    let ip = if address.ip().is_unspecified() { LOOPBACK } else { address.ip() };
    let url = format!("http://{}", SocketAddr::new(ip, address.port()));
    // A browser never sends the fragment, so the token reaches no log.
    let link = token.map_or_else(|| format!("{url}/"), |token| format!("{url}/#token={token}"));
    console.print(&json!({"address": address, "url": url, "link": link, "token": token}), |page| {
        page.line(format!("Listening on {url}"));
        let token = token.unwrap_or("as in the environment or config.toml");
        let rows =
            [("dashboard", link.as_str()), ("API", &format!("{url}/api/v1")), ("token", token)];
        page.rows(rows.map(|(name, text)| [Cell::new(FAINT, name), text.into()]));
        if !address.ip().is_loopback() {
            page.line("Other machines can connect, without encryption. Put a TLS proxy in front.");
        }
    })
}

fn make_token(console: Console, name: &str, roles: &[Role], period: Period) -> Result<Exit> {
    check_token_name(name)?;
    if period.seconds() == 0 {
        let message = "the token would expire as it is made";
        return Err(Problem::input("bad-period", message, "Give a longer period."));
    }
    let (token, digest) = new_token()?;
    let expires = format!("{:#}", Timestamp::now().plus(period));
    let config = format!(
        "[server.tokens.{name}]\nroles = {}\nsha256 = \"{digest}\"\nexpires = \"{expires}\"",
        json!(roles)
    );
    let made = json!({"name": name, "token": token, "sha256": digest, "expires": expires, "config": config});
    console.print(&made, |page| {
        page.line(format!("The token of {name}, which is not stored: {token}"));
        page.gap();
        page.line("Add this to config.toml. A running server takes it up with no restart:");
        page.gap();
        page.line(&config);
    })
}

async fn revoke(app: &App, name: &str) -> Result<Exit> {
    let digest = revoke_token(&app.runtime().await?, name).await?;
    app.console.print(&json!({"name": name, "sha256": digest, "revoked": true}), |page| {
        page.line(format!("The token of {name} is revoked on every server that uses this store."));
        page.line("Take it out of their settings too, so that no restored backup brings it back.");
    })
}

/// Each running task holds a lock file and sockets, and some systems start with room for 256.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|it| it.max(WANTED.min(maximum.unwrap_or(WANTED))));
        // With fewer, the server still works, up to a smaller load.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
