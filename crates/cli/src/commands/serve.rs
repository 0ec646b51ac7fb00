use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs},
    sync::Arc,
};

use avalanche_ai_runtime::config::Role;
use avalanche_ai_server::http::{Server, Settings, Tokens, new_token};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    approving::LocalKeys,
    exit::Exit,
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
  avalanche-ai serve token alice --role operator"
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
    },
}

impl Serve {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        if let Some(Action::Token { name, roles }) = self.action {
            return make_token(app.console, &name, &roles);
        }
        let runtime = app.runtime().await?;
        // A missing key would otherwise fail every task, and not the start.
        runtime.model()?;
        allow_many_files();
        let (tokens, token) = Tokens::load(&runtime.config().server, |it| std::env::var(it).ok())?;
        let keys = Arc::new(LocalKeys(runtime.clone()));
        let settings = Settings { listen: self.listen, tokens, keys, quiet: app.console.quiet };
        let server = Server::bind(runtime, settings).await?;
        announce(app.console, server.address(), token.as_deref())?;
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

fn make_token(console: Console, name: &str, roles: &[Role]) -> Result<Exit> {
    Tokens::check_name(name)?;
    let (token, digest) = new_token()?;
    let config = format!("[server.tokens.{name}]\nroles = {}\nsha256 = \"{digest}\"", json!(roles));
    console.print(
        &json!({"name": name, "token": token, "sha256": digest, "config": config}),
        |page| {
            page.line(format!("The token of {name}, which is not stored: {token}"));
            page.gap();
            page.line("Add this to config.toml, and restart the server:");
            page.gap();
            page.line(&config);
        },
    )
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
