//! The dashboard's built files, which are part of the binary.

use std::{collections::HashMap, io::Read, sync::LazyLock};

use avalanche_ai_types::Digest;
use axum::{
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use flate2::{Compression, read::GzEncoder};
use include_dir::{Dir, include_dir};

use super::{
    refusal::{Refusal, Reply},
    route::RouteName,
};

const INDEX: &str = "index.html";
/// The name of a file in this folder changes with its content.
const HASHED: &str = "assets/";

static BUILT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/dashboard");
static ASSETS: LazyLock<HashMap<String, Asset>> = LazyLock::new(|| {
    let mut assets = HashMap::new();
    let mut folders = vec![&BUILT];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().to_string_lossy().into_owned();
            assets.insert(path.clone(), Asset::new(&path, file.contents()));
        }
    }
    assets
});

struct Asset {
    plain: &'static [u8],
    /// None unless it is smaller.
    gzip: Option<Vec<u8>>,
    media_type: &'static str,
    caching: &'static str,
    tag: String,
}

impl Asset {
    fn new(path: &str, plain: &'static [u8]) -> Self {
        let mut gzip = Vec::new();
        let size = GzEncoder::new(plain, Compression::best()).read_to_end(&mut gzip);
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("txt") => "text/plain; charset=utf-8",
            Some("json" | "webmanifest") => "application/json",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            Some("woff2") => "font/woff2",
            _ => "application/octet-stream",
        };
        let is_hashed = path.starts_with(HASHED);
        Self {
            plain,
            gzip: size.is_ok_and(|size| size < plain.len()).then_some(gzip),
            media_type,
            caching: if is_hashed { "public, max-age=31536000, immutable" } else { "no-cache" },
            // Weak, since both encodings share it.
            tag: format!("W/\"{:.16}\"", Digest::of(&[plain])),
        }
    }
}

/// A file, or for one of the dashboard's own paths its first page.
pub(super) async fn serve(method: Method, uri: Uri, headers: HeaderMap) -> Reply<Response> {
    let path = uri.path().trim_start_matches('/');
    let is_page = !path.starts_with(HASHED) && !path.contains('.');
    let asset = ASSETS
        .get(if is_page { INDEX } else { path })
        .filter(|_| method == Method::GET || method == Method::HEAD)
        .ok_or_else(Refusal::no_route)?;
    let listed = |name| {
        let values = headers.get_all(name).into_iter().filter_map(|it| it.to_str().ok());
        values.flat_map(|it| it.split(',')).map(str::trim)
    };
    let described = [
        (header::CONTENT_TYPE, asset.media_type),
        (header::CACHE_CONTROL, asset.caching),
        (header::ETAG, &asset.tag),
        (header::VARY, "accept-encoding"),
    ];
    let mut response = match &asset.gzip {
        _ if listed(header::IF_NONE_MATCH).any(|tag| tag == asset.tag) => {
            (StatusCode::NOT_MODIFIED, described).into_response()
        }
        Some(gzip) if listed(header::ACCEPT_ENCODING).any(is_gzip) => {
            let encoding = [(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"))];
            (described, encoding, gzip.as_slice()).into_response()
        }
        _ => (described, asset.plain).into_response(),
    };
    response.extensions_mut().insert(RouteName("dashboard"));
    Ok(response)
}

/// Whether an item of `Accept-Encoding` is gzip with a weight above zero.
fn is_gzip(item: &str) -> bool {
    let (coding, weight) = item.split_once(';').unwrap_or((item, "q=1"));
    coding.trim().eq_ignore_ascii_case("gzip") && weight.contains(|c| matches!(c, '1'..='9'))
}
