//! A loopback receiver of webhooks.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, extract::State, http::StatusCode};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::background;

/// Keeps the JSON that is posted to any of its paths. It stops on drop.
pub struct Webhook {
    url: String,
    inbox: Arc<Mutex<Inbox>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Inbox {
    posts: Vec<Value>,
    refuses: bool,
}

impl Webhook {
    /// One that accepts every post.
    pub fn start() -> Self {
        let inbox = Arc::default();
        let (url, stop) =
            background::serve(Router::new().fallback(receive).with_state(Arc::clone(&inbox)));
        Self { url, inbox, _stop: stop }
    }

    /// Its URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether to answer HTTP 503 and keep nothing.
    pub fn refuse(&self, refuses: bool) {
        self.inbox.lock().unwrap().refuses = refuses;
    }

    /// What it has accepted so far.
    pub fn posts(&self) -> Vec<Value> {
        self.inbox.lock().unwrap().posts.clone()
    }
}

async fn receive(State(inbox): State<Arc<Mutex<Inbox>>>, Json(post): Json<Value>) -> StatusCode {
    let mut inbox = inbox.lock().unwrap();
    if inbox.refuses {
        return StatusCode::SERVICE_UNAVAILABLE;
    }
    inbox.posts.push(post);
    StatusCode::OK
}
