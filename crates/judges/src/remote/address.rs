//! A server's address, however the user wrote it.

use crate::problem::{Fault, Problem};
use std::net::IpAddr;
use ureq::http::Uri;

/// What may follow a server's root in an address that names one of its endpoints.
const ENDPOINTS: [&str; 7] =
    ["/systemone", "/chat/completions", "/completions", "/completion", "/api/generate", "/api/chat", "/v1"];

#[derive(Clone)]
pub struct Address(Uri);

impl Address {
    /// `source` is the setting or variable that holds `url`. The URL is not repeated, since it may hold a password.
    pub fn parse(url: &str, source: &str) -> Result<Address, Problem> {
        let uri = url.trim().parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let invalid = || Fault::Setup.because(format!("{source} is not a URL that starts with http:// or https://"));
        uri.map(Address).ok_or_else(invalid)
    }

    /// The endpoint at `path` under the server's root.
    pub fn join(&self, path: &str) -> String {
        let root = ENDPOINTS.iter().fold(self.path(), |rest, endpoint| rest.strip_suffix(endpoint).unwrap_or(rest));
        self.with_path(&format!("{root}{path}"))
    }

    /// Gateways serve System One under paths of their own, so a full URL stands as it is.
    pub fn system_one(&self) -> String {
        let is_full = self.path().ends_with("/systemone") || self.path().ends_with("/decisions");
        if is_full { self.with_path(self.path()) } else { self.join("/v1/systemone") }
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    pub fn is_same_server(&self, other: &Address) -> bool {
        let same_host = self.host().eq_ignore_ascii_case(other.host()) || self.is_loopback() && other.is_loopback();
        same_host && self.0.port_u16() == other.0.port_u16()
    }

    fn host(&self) -> &str {
        self.0.host().unwrap_or("")
    }

    fn path(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    fn with_path(&self, path: &str) -> String {
        let (scheme, authority) = (self.0.scheme_str().unwrap_or(""), self.0.authority().map_or("", |a| a.as_str()));
        format!("{scheme}://{authority}{path}{}", self.0.query().map(|query| format!("?{query}")).unwrap_or_default())
    }
}

/// A URL without its credentials and query.
pub fn shown(url: &str) -> String {
    let Ok(uri) = url.parse::<Uri>() else { return String::new() };
    let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}{}", uri.scheme_str().unwrap_or(""), uri.host().unwrap_or(""), uri.path())
}
